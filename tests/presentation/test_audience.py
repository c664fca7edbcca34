import csv
import io
import itertools
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from surrogate_core.domain.errors import InputError
from surrogate_core.domain.settings import Method
from surrogate_core.estimation.results import Scored
from surrogate_core.project.audience import read_audience
from surrogate_core.project.audience_table import audience_table
from surrogate_core.project.auditing import audit
from surrogate_core.project.spreadsheet import csv_bytes, unescaped
from surrogate_core.readers.files.source import NamedBytes
from tests.presentation.cases import MONEY, clear_case


def rows_of(data):
    return list(csv.reader(io.StringIO(data.decode(), newline="")))


def scored(rows, effect=50.0):
    ids, effects = np.array([f"N{row}" for row in rows], dtype=object), np.full(len(rows), effect)
    return Scored(effects[:, None], effects[:, None], Method(), ids, None, np.asarray(rows), effects[:, None])


def held_out(rows, effect=50.0, **options):
    table = audience_table(clear_case().analysis, MONEY, scored=scored(rows, effect), holdout=0.2, **options)
    return set(table.query("treatment == 0")["customer_id"])


def test_formulas_stay_text_and_numbers_stay_numbers():
    table = pd.DataFrame({"=head": ["=1+1", " @x", "a;-b", "-5", None], "n": [-1.5, 2, 3, 4, np.nan]})
    table["mixed"] = pd.Series([-2.5, "+x", "\t=x", "+15550100", "plain"], dtype=object)
    assert rows_of(csv_bytes(table)) == [
        ["'=head", "n", "mixed"],
        ["'=1+1", "-1.5", "-2.5"],
        ["' @x", "2.0", "'+x"],
        ["a;'-b", "3.0", "\t'=x"],
        ["-5", "4.0", "+15550100"],
        ["", "", "plain"],
    ]
    assert table["=head"][0] == "=1+1"


def test_any_short_text_is_escaped_and_comes_back():
    texts = [
        "".join(letters) for size in range(1, 5) for letters in itertools.product("'=-;\n\t \"5", repeat=size)
    ]
    cells = [row[0] for row in rows_of(csv_bytes(pd.DataFrame({"id": texts, "n": 1})))[1:]]
    assert unescaped(pd.Series(cells)).tolist() == texts
    assert not [cell for cell in cells if re.search(r"(^|[;\t\n])=", cell)]


def test_the_holdout_records_each_rows_chance():
    table = audience_table(clear_case().analysis, MONEY, holdout=0.3)
    targets, others = table.query("target == 1"), table.query("target == 0")
    assert set(targets["propensity"]) == {0.7}
    assert targets["treatment"].mean() == pytest.approx(0.7, abs=0.07)
    assert len(others) and not others[["treatment", "propensity"]].any(axis=None)
    assert list(audience_table(clear_case().analysis, MONEY)) == [
        "customer_id",
        "score",
        "effect",
        "target",
        "gain",
    ]


def test_the_holdout_depends_on_the_seed_and_key_but_not_on_scores_or_row_order():
    rows = np.arange(5000)
    first = held_out(rows)
    assert len(first) == pytest.approx(1000, abs=100)
    assert held_out(np.random.default_rng(0).permutation(rows), effect=51.0) == first
    for other in (held_out(rows, seed=1), held_out(rows, holdout_key="next")):
        assert len(first & other) == pytest.approx(200, abs=60)


@pytest.mark.parametrize("share", [-0.1, 1, 10, float("nan")])
def test_a_holdout_is_a_fraction(share):
    with pytest.raises(InputError, match="must be a fraction"):
        audience_table(clear_case().analysis, holdout=share)


def test_an_exported_audience_reads_back_and_audits_its_own_rollout():
    analysis = clear_case().analysis
    table = audience_table(analysis, MONEY, holdout=0.5)
    read = read_audience(NamedBytes("targets.csv", csv_bytes(table)))
    pd.testing.assert_frame_equal(read, table[list(read)], check_dtype=False)
    graded = audit(replace(analysis.experiment, treated=read["treatment"].to_numpy() == 1), read, MONEY)
    assert (graded.rollout, graded.unmatched, graded.customers) == (True, 0, table["target"].sum())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("customer_id,score\na,1\n", "no column 'target'"),
        ("customer_id,target\na,1\na,0\n", "duplicate"),
        ("customer_id,target\na,1\nb,2\n", "row 3"),
        ("customer_id,target,propensity\na,1,90\n", "between 0 and 1"),
        ("customer_id,target,effect\na,1,\nb,0,1\n", "blank"),
        ("customer_id,target,treatment\na,1,0\n", "one is missing"),
    ],
)
def test_a_bad_audience_file_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_audience(NamedBytes("targets.csv", text.encode()))
