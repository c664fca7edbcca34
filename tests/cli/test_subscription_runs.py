import json
from pathlib import Path

import pandas as pd

import surrogate_core as sc
from surrogate_core.project.steps import load
from tests.subscribers import EXPORTED, base_and_groups


def test_an_export_is_analyzed_repeated_saved_scored_and_audited(surrogate):
    base, groups = base_and_groups(3000)
    base.rename(columns={"cancel_date": "left"}).to_csv("export.csv", index=False)
    groups.drop(columns="start_date").to_csv("groups.csv", index=False)
    printed = surrogate(
        "analyze --orders export.csv --assignments groups.csv --start 2025-01-15 --subscription-end left "
        "--horizon 5 --score export.csv --margin 0.8 --cost 1 --holdout 0.3 "
        "--save-model model.zip --save project.zip --out first --details"
    )
    for text in (printed, Path("first/report.html").read_text()):
        assert "Existing subscribers entered the test on 2025-01-15" in text
    targets = pd.read_csv("first/targets.csv")
    assert targets["customer_id"].tolist() == base.loc[base["cancel_date"].isna(), "customer_id"].tolist()

    surrogate("score --model model.zip --customers export.csv --out scored")
    pd.testing.assert_series_equal(pd.read_csv("scored/targets.csv")["effect"], targets["effect"])
    repeated = load(sc.read_description("first/campaign.toml"))
    reopened = load(sc.Description(sc.Files(data_from="project.zip", score="export.csv")))
    assert repeated.campaign.experiment.fingerprint == reopened.campaign.experiment.fingerprint
    pd.testing.assert_frame_equal(repeated.customers.covariates, reopened.customers.covariates)

    # Everyone who was not sent the offer cancels on the next day.
    unsent = base["customer_id"].isin(targets.loc[targets["treatment"] == 0, "customer_id"])
    later = base.assign(cancel_date=base["cancel_date"].mask(unsent, EXPORTED + pd.Timedelta(days=1)))
    later.rename(columns={"cancel_date": "left"}).to_csv("later.csv", index=False)
    command = "audit --targets first/targets.csv --orders later.csv --sent 2025-07-01 --out graded --log-end"
    assert "interim reading" in surrogate(f"{command} 2025-09-01")
    surrogate(f"{command} 2025-12-01")
    effect = json.loads(Path("graded/audit.json").read_text())["actual_effect"]
    chosen = base["customer_id"].isin(targets.loc[targets["target"] == 1, "customer_id"])
    assert 0 < effect["low"] < 5 * base.loc[chosen, "monthly_price"].mean() < effect["high"]
