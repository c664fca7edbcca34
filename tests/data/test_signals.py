import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import surrogate_core as sc
from surrogate_core.cli import main
from surrogate_core.domain.choices import Choices, Formats, Roles
from surrogate_core.domain.errors import InputError
from surrogate_core.project import keys, steps
from surrogate_core.project.config import description_bytes
from surrogate_core.project.formats.archive import open_project, project_bytes
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.command import options_of
from surrogate_core.report.reading import statements
from surrogate_core.simulation.samples import SAMPLES
from surrogate_core.simulation.trial import trial_frames
from surrogate_core.ui.state.uploads import Upload, attempt_reading

NAN = np.nan
TEST = (
    "customer_id,treatment,age,visits_w1,visits_w2,activated,opens,revenue_week_1,revenue_week_2",
    "a,1,30,2,1,yes,1,5,0",
    "b,1,41,0,0,no,3,0,",
    "c,0,52,4,0,yes,0,0,7",
    "d,0,23,1,3,no,0,2,0",
    "g,1,38,1,1,no,0,0,0",
)
PAST = (
    "customer_id,age,Visits Week 1,Visits Week 2,Visits Week 3,ACTIVATED,opens,"
    "revenue_week_1,revenue_week_2,revenue_week_3",
    "e,35,1,,2,yes,0,0,0,9",
    "f,44,,5,,,0,3,0,0",
)


@pytest.fixture
def read(file):
    def campaign(*signals, test=TEST, past=PAST, blanks=None, **roles):
        choices = Choices(Roles(signals=signals, **roles), formats=Formats(blank_periods=blanks))
        return sc.read_campaign(file(*test), past and file(*past, name="past.csv"), choices)

    return campaign


def told(campaign, words):
    return any(words in note for note in campaign.notes)


def test_named_signals_are_read_on_the_outcomes_periods(read):
    campaign = read("visits_w*", "activated=2", "opens")
    test, past = campaign.experiment, campaign.history
    assert list(test.covariates) == ["age"] and list(test.signals) == list(past.signals) == [
        "visits",
        "activated",
    ]
    # Customer b has not reached week 2, whatever the cells say.
    assert_array_equal(test.signals["visits"], [[2, 1], [0, NAN], [4, 0], [1, 3], [1, 1]])
    assert_array_equal(test.signals["activated"], [[0, 1], [0, NAN], [0, 1], [0, 0], [0, 0]])
    assert_array_equal(past.signals["visits"], [[1, 0, 2], [0, 5, 0]])
    assert_array_equal(past.signals["activated"], [[0, 1], [0, 0]])
    assert told(campaign, "varies only among the treated") and told(
        campaign, "3 blanks of the signal 'visits'"
    )
    said = {each.topic: each.sentence for each in statements(campaign, keys.DEFAULTS)}
    assert said["Signals"].endswith("'visits' in weeks 1 to 2; 'activated' after week 2.")


def test_an_undated_signal_gets_the_last_period_in_both_files(read):
    campaign = read("visits_w1", "visits_w2", "activated")
    assert campaign.experiment.signals["activated"].shape == (5, 2)
    assert_array_equal(campaign.history.signals["activated"], [[0, 1], [0, 0]])
    assert told(campaign, "known only after week 2") and told(campaign, "'activated=1'")


def test_blanks_beside_written_zeros_are_not_yet_observed(read):
    test = (*TEST[:3], "c,0,52,4,,yes,0,0,7", "d,0,23,,3,no,0,2,0")
    assert_array_equal(read("visits_w*", test=test).experiment.signals["visits"][2:], [[4, NAN], [0, 3]])
    zero = read("visits_w*", test=test, blanks="zero")
    assert_array_equal(zero.experiment.signals["visits"][2:], [[4, 0], [0, 3]])


def test_a_shared_run_beside_the_sales_is_found_unasked(read):
    outcome = {"outcomes": ("revenue_week_*",)}
    found = read()
    assert found.choices.roles.outcomes[0] == "revenue_week_1"
    assert list(found.experiment.signals) == ["visits"] and told(found, "used as early signals")
    assert not told(found, "not used as a covariate")
    for other in (
        read("none", **outcome),
        read(past=None, **outcome),
        read(ignore=("visits_w*",), **outcome),
    ):
        assert not other.experiment.signals


@pytest.mark.parametrize(
    ("names", "cell"),
    [
        ("prior_visits_w1,prior_visits_w2", "1"),
        ("visits_week_-1,visits_week_0", "1"),
        ("visits_day_1,visits_day_2", "1"),
        ("visits_w1,visits_w2", "often"),
        ("visits_w1,visits_w3", "1"),
    ],
)
def test_other_runs_are_no_signals_and_raise_nothing(read, names, cell):
    rows = [f"a,1,{cell},0,1,0", "b,1,2,1,0,0", "c,0,0,1,0,2", "d,0,3,0,1,1"]
    test = (f"customer_id,treatment,{names},period_1,period_2".replace("period_", "orders_week_"), *rows)
    past = (f"customer_id,{names},orders_week_1,orders_week_2", "e,1,0,1,1", "f,0,2,0,1")
    campaign = read(test=test, past=past, outcomes=("orders_week_*",))
    assert not campaign.experiment.signals and not campaign.history.signals


@pytest.mark.parametrize("labels", [("w4", "w5", "w6"), ("Nov", "Dec", "Jan")])
def test_periods_before_the_outcomes_are_cut_off(read, labels):
    header = ",".join(f"{what}_{label}" for what in ("visits", "orders") for label in labels)
    test = (f"treatment,{header}", "1,9,1,2,0,0,1", "1,9,0,0,0,1,0", "0,9,3,4,1,0,0", "0,8,0,1,0,0,0")
    campaign = read("visits_*", test=test, past=None, outcomes=(f"orders_{labels[1]}..orders_{labels[2]}",))
    assert_array_equal(campaign.experiment.signals["visits"], [[1, 2], [0, 0], [3, 4], [0, 1]])


def test_a_long_test_goes_with_a_wide_history(read):
    test = (
        "customer_id,treatment,week,revenue,visits,activated",
        *(
            "a,1,2,0,1,Y",
            "a,1,1,5,2,Y",
            "b,1,1,0,0,N",
            "c,0,1,0,4,x",
            "c,0,2,7,0,x",
            "d,0,1,2,1,N",
            "d,0,2,0,3,N",
        ),
    )
    campaign = read("visits", "activated=1", test=test)
    assert_array_equal(campaign.experiment.signals["visits"], [[2, 1], [0, NAN], [4, 0], [1, 3]])
    assert_array_equal(campaign.experiment.signals["activated"], [[1], [0], [1], [0]])
    assert_array_equal(campaign.history.signals["activated"], [[1], [0]])
    assert list(read(test=test, past=test, outcomes=("revenue",)).history.signals) == ["visits"]


@pytest.mark.parametrize(
    ("signals", "message"),
    [
        (["clicks_*"], "no column fits the signal 'clicks_\\*'"),
        (["visits_w*", "activated=0"], "must be from 1"),
        (["visits_w*", "age"], "past.csv lacks the signal 'age'"),
        (["visits_w*", "revenue_week_*"], "two roles"),
    ],
)
def test_unusable_signals_name_the_option(read, signals, message):
    past = [PAST[0].replace("age", "height"), *PAST[1:]]
    with pytest.raises(InputError, match=message) as refused:
        read(*signals, past=past, outcomes=("revenue_week_*",))
    assert "signals" in refused.value.options


def test_the_api_reads_a_history_like_the_test(file):
    test = sc.read_experiment(file(*TEST), signals="visits_w*", ignore=["activated", "opens"])
    assert_array_equal(sc.read_history(file(*PAST), test).signals["visits"], [[1, 0, 2], [0, 5, 0]])


def test_signals_are_saved_and_repeated(tmp_path):
    for name, lines in {"test": TEST, "past": PAST}.items():
        (tmp_path / f"{name}.csv").write_text("\n".join(lines))
    files = {"experiment": str(tmp_path / "test.csv"), "history": str(tmp_path / "past.csv")}
    said = keys.with_entries(keys.DEFAULTS, files | {"signals": ["visits_w*", "activated=2", "opens"]})
    project = steps.load(said)
    opened = open_project(NamedBytes("saved.zip", project_bytes(project)))
    assert opened.campaign.experiment.fingerprint == project.campaign.experiment.fingerprint
    assert_array_equal(opened.campaign.history.signals["visits"], [[1, 0, 2], [0, 5, 0]])
    assert [*options_of(opened.description)][-4:] == ["--signals", "visits_w*", "activated=2", "opens"]
    assert sc.read_description(NamedBytes("campaign.toml", description_bytes(said))) == said


def test_new_files_drop_the_signals_that_they_lack(file):
    choices = Choices(Roles(signals=("visits_w*", "activated=2")))
    first = attempt_reading(Upload(file(*TEST), choices=choices), lambda *_: None)
    renamed = file(TEST[0].replace("activated", "member"), *TEST[1:])
    second = attempt_reading(Upload(renamed, choices=choices), lambda *_: None, first)
    assert list(second.campaign.experiment.signals) == ["visits"] and "'activated=2'" in second.notices[0]


def test_an_audit_needs_no_signals(tmp_path, capsys):
    test = trial_frames(300, 10)[0].filter(regex="^(?!visits)").assign(revenue_week_3=np.arange(300) % 7)
    test.to_csv(tmp_path / "test.csv", index=False)
    pd.DataFrame({"customer_id": test["customer_id"], "target": np.arange(300) % 2, "score": 1.0}).to_csv(
        tmp_path / "targets.csv", index=False
    )
    files = ["--targets", str(tmp_path / "targets.csv"), "--experiment", str(tmp_path / "test.csv")]
    assert main(["audit", *files, "--signals", "visits_week_*"]) == 0, capsys.readouterr().err


def test_the_trial_sample_is_running_and_its_true_effect_is_what_the_arms_show():
    campaign = SAMPLES["trial"].load()
    test, past = campaign.experiment, campaign.history
    assert (test.periods, past.periods, test.outcomes.any()) == (3, 26, False)
    # The history's revenue by total visits, applied to each arm's visits, recovers most of the effect.
    visits, earlier = (each.signals["visits"].sum(axis=1).clip(max=12) for each in (test, past))
    worth = pd.Series(past.outcomes.sum(axis=1)).groupby(earlier).mean()[visits].to_numpy()
    gap = worth[test.treated].mean() - worth[~test.treated].mean()
    assert 0.6 < gap / test.true_effect.mean() < 1.1
