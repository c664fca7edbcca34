"""Files that earlier code saved. They are never written again."""

from dataclasses import MISSING, fields, replace
from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc

FOLDER = Path(__file__).parent
DIGESTS = {
    "model_1.zip": "2321160c40fbcaf9",
    "version_1.zip": "01ec5714ce3590e3",
    "released/projected.zip": "09f5598b342f7623",
    "released/scored.zip": "1972492de174e936",
}


@pytest.mark.parametrize("name", DIGESTS)
def test_a_fixture_is_as_it_was_saved(name):
    assert sha256((FOLDER / name).read_bytes()).hexdigest()[:16] == DIGESTS[name]


@pytest.mark.parametrize("name", ["projected", "scored"])
def test_a_released_project_gives_the_audience_that_it_gave(name, tmp_path):
    project = sc.open_project(FOLDER / "released" / f"{name}.zip")
    sc.save_project(project, tmp_path / "again.zip")
    for each in (project, sc.open_project(tmp_path / "again.zip")):
        assert sc.csv_bytes(each.audience()) == (FOLDER / "released" / f"{name}_targets.csv").read_bytes()
    assert "may differ from the list that was sent" in sc.render_report(project)


@pytest.mark.parametrize("name", ["projected", "scored"])
def test_a_released_target_keeps_its_draw_under_other_advice(name):
    project = sc.open_project(FOLDER / "released" / f"{name}.zip")
    sent = pd.read_csv(FOLDER / "released" / f"{name}_targets.csv")
    wider = replace(
        project, economics=sc.Economics(max_share=0.1, rule="positive-effect", decide_now=True)
    ).audience()
    both = (sent["target"] == 1) & (wider["target"] == 1)
    assert both.any() and not wider["target"].equals(sent["target"])
    assert wider["treatment"][both].tolist() == sent["treatment"][both].tolist()


def test_a_model_in_format_1_scores_as_it_did():
    then = pd.read_csv(FOLDER / "model_1_targets.csv")
    now = (
        sc.open_model(FOLDER / "model_1.zip").score(then.drop(columns=["score", "effect", "target"])).audience
    )
    pd.testing.assert_frame_equal(now, then[list(now)], check_dtype=False)


def test_a_format_1_file_that_fills_every_part_opens_whole():
    old = sc.open_project(FOLDER / "version_1.zip")
    for part in (old, old.campaign, old.analysis, old.scored):
        values = (
            getattr(part, field.name)
            for field in fields(part)
            if (field.default in (MISSING, ()) or part is old)
            and field.name
            not in ("lists", "holdout_key", "segments", "offers", "sends", "skipped", "contacts", "past")
            and field.name != "guardrails"
        )
        assert all(np.size(value) and value is not None for value in values)
    experiment = old.campaign.experiment
    assert (len(experiment), old.settings.seed, experiment.order_value) == (100, 3, 19.9)
    assert old.economics == sc.Economics(20, 0.4, 1, 0.1, 1, budget=50, decide_now=True)
    assert (old.pins[0].name, old.pins[0].economics.cost, old.holdout) == ("Dearer", 2, 0.1)
    assert (old.files.experiment, old.choices.roles.ignore) == ("my campaign.csv", ("name",))
    assert experiment.covariates["region"].isna().sum() == 5
    assert len(old.audience()) == 10
    assert "Left out: refunded" in sc.render_report(old)
