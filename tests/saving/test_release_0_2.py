"""Each kind of file that release 0.2.0 saves, from simulated customers. They are never written again."""

import json
import shutil
import zipfile
from hashlib import sha256
from pathlib import Path

import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.project.formats import format2, model1, model2
from surrogate_core.project.formats.format3 import PROJECT
from surrogate_core.project.formats.origin import origin_of
from surrogate_core.project.formats.tables import TableReader
from surrogate_core.project.store import Store
from surrogate_core.ui.state.projects import whole_project
from surrogate_core.ui.state.stored import WORKSPACE
from tests.saving.test_saving import assert_same

FOLDER = Path(__file__).parent / "release_0_2"


def assert_holds(now, then):
    """A later release may add keys."""
    if isinstance(then, dict):
        for key, part in then.items():
            assert_holds(now[key], part)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert_same(now, then)


def document(name, key):
    with zipfile.ZipFile(FOLDER / name) as archive:
        return TableReader(name, archive).unpack(json.loads(archive.read(f"{key}.json"))[key])


def test_the_files_are_as_they_were_saved():
    files = b"".join(path.read_bytes() for path in sorted(FOLDER.iterdir()))
    assert sha256(files).hexdigest()[:16] == "68ff6b83dde57f44"


@pytest.mark.parametrize("name", ["example.zip", "offers.zip"])
def test_a_project_opens_with_every_value(name):
    project, then = sc.open_project(FOLDER / name), document(name, "project")
    assert_holds(PROJECT.write(project), format2.upgrade(then))
    for result, old in zip(project.analysis.results, then["analysis"]["results"], strict=True):
        assert_same(result.scores, old["scores"][:, 0])
    assert "Reproduce this report" in sc.render_report(project)


def test_a_project_gives_the_audience_that_it_gave():
    then = pd.read_csv(FOLDER / "targets.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(sc.open_project(FOLDER / "offers.zip").audience(), then, check_dtype=False)


def test_a_project_keeps_the_order_value_and_the_holdout_key_that_it_implied():
    then = document("offers.zip", "project")
    for part in (then, then["audience"]):
        part["economics"] = part["economics"] | {"order_value": None}
    project = PROJECT.read(format2.upgrade(then))
    assert project.economics.order_value == project.exported.economics.order_value == 1
    assert project.key == sc.read_description(FOLDER / "campaign.toml").holdout_key
    assert (
        project.audience()["treatment"].tolist() == pd.read_csv(FOLDER / "targets.csv")["treatment"].tolist()
    )


def test_a_model_opens_with_every_value_and_scores_as_it_did():
    model, then = (
        sc.open_model(FOLDER / "model.zip"),
        pd.read_csv(FOLDER / "scored.csv", keep_default_na=False),
    )
    shared, _ = model1.upgrade(document("model.zip", "model"))
    keys = model2.describe.keys(sc.SavedModel, ["evidence"])
    assert_holds({key: keys[key].write(getattr(model, key)) for key in shared}, shared)
    pd.testing.assert_frame_equal(model.score(FOLDER / "test.csv").audience, then, check_dtype=False)


def test_a_description_and_an_audience_keep_their_money():
    said, money = sc.read_description(FOLDER / "campaign.toml"), sc.Economics(30, 0.4, (20, 25), budget=4000)
    assert (said.economics, said.holdout, said.segments) == (money, 0.1, ("x1",))
    origin = origin_of(sc.read_audience(FOLDER / "targets.csv"))
    assert (origin.economics, origin.horizon, origin.offers) == (money, 3, ("mail", "voucher"))


def test_a_campaign_that_the_dashboard_kept_opens_with_every_value(tmp_path):
    slot = Store(tmp_path).slot("owner", "campaign")
    shutil.unpack_archive(FOLDER / "kept.zip", slot.folder)
    workspace = WORKSPACE.read(then := slot.load())
    assert_holds(WORKSPACE.write(workspace), then)
    assert (workspace.pins[0].name, workspace.graded.file_name) == ("Dear", "targets.csv")
    assert len(whole_project(workspace).audience()) == 40
