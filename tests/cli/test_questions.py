"""All open questions are asked together, with what each answer would give."""

import argparse

import numpy as np
import pandas as pd
import pytest

from surrogate_core.cli import main
from surrogate_core.cli.options import description_from
from surrogate_core.domain.choices import Choices
from surrogate_core.domain.errors import AmbiguityError
from surrogate_core.project import questions
from surrogate_core.readers.files import source
from surrogate_core.readers.reading import read_campaign

ROWS = np.arange(120)
RED = ROWS % 2
TEST = pd.DataFrame(
    {
        "customer_id": ROWS + 1,
        "treatment": np.where(RED, "red", "blue"),
        "returned": ROWS % 3 // 2,
        "orders": ROWS % 5 + 2 * RED,
    }
)


@pytest.fixture
def file(tmp_path):
    TEST.to_csv(tmp_path / "test.csv", index=False)
    return tmp_path / "test.csv"


def found_in(file, readings):
    def read(choices):
        readings.append(choices)
        return read_campaign(file, choices=choices)

    with pytest.raises(AmbiguityError) as first:
        read_campaign(file)
    return questions.open_questions(first.value, Choices(), read)


def test_later_questions_are_found_with_their_totals_from_one_opening(file, monkeypatch):
    opened, load = [], source.load_file
    monkeypatch.setattr(source, "load_file", lambda path: opened.append(path) or load(path))
    outcome, control, aim = found_in(file, [])
    assert [each.asked.key for each in (outcome, control, aim)] == ["outcome", "control", "lower-is-better"]
    assert [(each.overview.total, each.overview.gap) for each in outcome.previews] == [(40, 0), (360, 2)]
    assert control.applies({0: "orders"}) and aim.applies({0: "returned"}) and not aim.applies({0: "orders"})
    assert len(opened) == 2


def test_a_large_file_is_read_again_only_once(file, monkeypatch):
    monkeypatch.setattr(questions, "MOST_CELLS", TEST.size - 1)
    assert found_in(file, readings := [])[0].asked.key == "outcome"
    assert len(readings) == 1


def test_the_command_asks_them_together(file, capsys):
    assert main(["analyze", "--experiment", str(file), "--out", str(file.parent / "out")]) == 2
    said = capsys.readouterr().err
    assert "There are 3 questions" in said and "3. If you answer --outcome returned:" in said
    assert "--outcome orders: 120 customers. Total orders: 360. The treated had 2.00 more" in said


@pytest.mark.parametrize(
    ("outcome", "aim", "ignored"), [("orders_*", None, ("returned_*",)), ("returned_1..returned_4", True, ())]
)
def test_a_configurations_aim_lapses_with_its_outcome(tmp_path, outcome, aim, ignored):
    (config := tmp_path / "campaign.toml").write_text('outcome = ["returned_*"]\nlower-is-better = true\n')
    choices = description_from(argparse.Namespace(config=str(config), outcome=[outcome])).choices
    assert (choices.design.lower_is_better, choices.roles.ignore) == (aim, ignored)
