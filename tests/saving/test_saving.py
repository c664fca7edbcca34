import io
import json
import zipfile
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.linear_model import Ridge

from surrogate_core.analysis.execution import Runner
from surrogate_core.analysis.run import analyze
from surrogate_core.domain.errors import InputError, SurrogateError
from surrogate_core.domain.settings import Settings, Unsaved
from surrogate_core.policy.allocate import with_offer
from surrogate_core.project.formats import tables
from surrogate_core.project.formats.archive import open_project, project_bytes, save_project
from surrogate_core.project.project import Project
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.command import reproducing_command
from surrogate_core.report.summary import summary_json
from tests.presentation.cases import bare_case, clear_case
from tests.saving.example import example_project


@pytest.fixture(scope="module")
def project():
    return example_project()


@pytest.fixture(scope="module")
def saved(project):
    return project_bytes(project)


def reopen(data):
    return open_project(NamedBytes("work.zip", data))


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as file:
        return {name: file.read(name) for name in file.namelist()}


def zipped(contents, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as file:
        for name, data in contents.items():
            file.writestr(name, data)
    return buffer.getvalue()


def with_manifest(data, old, new):
    contents = members(data)
    assert old in contents["project.json"]
    return zipped(contents | {"project.json": contents["project.json"].replace(old, new)})


def with_first_table(data, values, **options):
    pq.write_table(pa.table({"values": values}), sink := io.BytesIO(), **options)
    return zipped(members(data) | {"tables/0.parquet": sink.getvalue()})


def assert_same(one, other):
    if is_dataclass(one):
        assert type(one) is type(other)
        for field in (each for each in fields(one) if each.init):
            assert_same(getattr(one, field.name), getattr(other, field.name))
    elif isinstance(one, dict):
        assert_same(tuple(one.items()), tuple(other.items()))
    elif isinstance(one, tuple):
        for pair in zip(one, other, strict=True):
            assert_same(*pair)
    elif isinstance(one, pd.DataFrame):
        pd.testing.assert_frame_equal(one, other, check_exact=True, check_column_type=bool(one.size))
    else:
        np.testing.assert_array_equal(one, other, strict=isinstance(one, np.ndarray))


def test_a_project_reopens_whole_and_fits_nothing(project, tmp_path, monkeypatch):
    originals = [project, clear_case(), bare_case()]
    monkeypatch.setattr(Runner, "run", lambda *_: pytest.fail("a model was fitted"))
    for original in originals:
        save_project(original, tmp_path / "work.zip")
        reopened = open_project(tmp_path / "work.zip")
        assert_same(original, replace(reopened, exported=None))
        assert summary_json(reopened) == summary_json(original)
        assert reopened.analysis.experiment.outcomes is reopened.campaign.experiment.outcomes
    assert [path.name for path in tmp_path.iterdir()] == ["work.zip"]


def test_data_can_be_saved_before_any_analysis(project):
    assert_same(Project(project.campaign), reopen(project_bytes(Project(project.campaign))))


def test_the_file_is_json_and_parquet_and_says_what_it_holds(saved):
    contents = members(saved)
    manifest = json.loads(contents.pop("project.json"), parse_constant=pytest.fail)
    assert manifest["version"] == 3
    assert "customer's id" in manifest["notice"]
    assert all(data.startswith(b"PAR1") for data in contents.values())


def test_a_custom_imputer_is_kept_by_name_and_never_replaced(project):
    experiment, history = project.campaign.experiment, project.campaign.history
    settings = Settings("single", t0=1, imputer=Ridge())
    fitted = Project(project.campaign, settings, analysis=analyze(experiment, history, settings))
    reopened = reopen(project_bytes(reopen(project_bytes(fitted))))
    assert reopened.settings.imputer == Unsaved("Ridge")
    assert reopened.analysis.autoc() == fitted.analysis.autoc()
    assert reproducing_command(reopened) is None
    with pytest.raises(SurrogateError, match="Ridge was saved by name only"):
        analyze(experiment, history, reopened.settings)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "not a project"),
        (lambda data: b"customer_id,target\n", "not a project"),
        (lambda data: zipped({"sheet.xml": b""}), "not a project"),
        (lambda data: zipped({"project.json": b"[]"}), "not a project"),
        (lambda data: with_manifest(data, b'"version": 3', b'"version": 4'), "format 4 by a newer"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: zipped({"project.json": b"[" * 100_000}), "damaged"),
        (lambda data: zipped({"project.json": members(data)["project.json"]}), "damaged"),
        (lambda data: zipped(members(data), zipfile.ZIP_BZIP2), "damaged"),
        (lambda data: with_manifest(data, b'"pins"', b'"needles"'), "damaged"),
        (lambda data: with_manifest(data, b'"margin": 0.4', b'"margin": 40'), "damaged"),
        (lambda data: with_manifest(data, b'"order_value": 19.9', b'"order_value": "x"'), "damaged"),
        (lambda data: with_first_table(data, ["a"] * 100, compression="zstd"), "damaged"),
        (
            lambda data: with_first_table(data, ["a"] * 99, compression="none", use_dictionary=False),
            "damaged",
        ),
    ],
)
def test_a_bad_file_gets_a_clear_message(saved, spoil, message):
    with pytest.raises(InputError, match=f"work.zip: .*{message}"):
        reopen(spoil(saved))


def test_a_flipped_byte_never_changes_a_result(project, saved):
    for place in np.random.default_rng(0).integers(len(saved), size=25):
        try:
            reopened = reopen(saved[:place] + bytes([saved[place] ^ 0xFF]) + saved[place + 1 :])
        except InputError:
            continue
        assert_same(project, replace(reopened, exported=None))


def test_what_unpacks_too_large_is_neither_opened_nor_saved(project, saved, monkeypatch):
    monkeypatch.setattr(tables, "UNPACKED", replace(tables.UNPACKED, most=2_000_000))
    gaps = with_first_table(saved, pa.nulls(10**6, pa.float64()), compression="none", use_dictionary=False)
    for data in (zipped(members(saved) | {"padding": bytes(3_000_000)}), gaps):
        with pytest.raises(InputError, match="2,000,000 bytes once unpacked"):
            reopen(data)
    monkeypatch.setattr(tables, "UNPACKED", replace(tables.UNPACKED, most=1000))
    with pytest.raises(InputError, match="once unpacked"):
        project_bytes(project)


def test_missing_and_unwritable_paths(project, tmp_path):
    with pytest.raises(InputError, match="cannot be opened"):
        open_project(tmp_path / "absent.zip")
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        save_project(project, tmp_path / "file" / "work.zip")


def test_the_saved_audience_stands_whatever_a_later_release_would_advise(monkeypatch):
    project = replace(clear_case(), holdout=0.3)
    data, sent = project_bytes(project), project.audience()
    everyone = with_offer(0, np.ones(len(sent), bool))
    monkeypatch.setattr("surrogate_core.policy.guarding.allocate", lambda *_: everyone)
    reopened = reopen(project_bytes(reopen(data)))
    pd.testing.assert_frame_equal(reopened.audience(), sent)

    cheaper = replace(reopened, economics=replace(project.economics, cost=1)).audience()
    assert cheaper["target"].sum() > sent["target"].sum()
    assert cheaper["treatment"][sent["target"] == 1].equals(sent["treatment"][sent["target"] == 1])


@pytest.mark.parametrize(("everyone", "action"), [(True, "treat_all"), (False, "treat_none")])
def test_the_verdict_is_on_the_saved_audience_where_todays_advice_differs(everyone, action):
    saved = clear_case().export()
    verdict = replace(
        clear_case(), exported=replace(saved, target=saved.target * False | everyone)
    ).plan.verdict
    assert verdict.best_guess == action and verdict.confidence < 0.01 and verdict.gain.high < 0
