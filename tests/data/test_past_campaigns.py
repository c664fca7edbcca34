from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.checks.past import admitted, controls_as_history
from surrogate_core.project import steps
from surrogate_core.readers.files.source import NamedBytes
from tests.cli.conftest import surrogate  # noqa: F401
from tests.sending.shop import START, Shop

HORIZON = 8


def table(seed, weeks=HORIZON, size=600, arms=("control", "mail")):
    rng = np.random.default_rng(seed)
    visits, arm = rng.gamma(2, 1, size).round(2), rng.choice(arms, size)
    rate = 0.3 * visits**2 + (arm != "control") * (visits > 2)
    traits = {"visits": visits, "region": rng.choice(["North", "South"], size)}
    periods = {f"week_{week}": rng.poisson(rate) for week in range(1, weeks + 1)}
    return pd.DataFrame({"member": [f"{seed}-{row}" for row in range(size)], "arm": arm} | traits | periods)


def read(frame, name="spring.csv", **options):
    return replace(sc.read_experiment(frame, customer="member", treatment="arm", **options), source=name)


TEST, SPRING = read(table(0, 2), "test.csv"), read(table(1))


def test_past_campaigns_are_made_to_match_the_test_and_stay_so():
    lacking = read(table(2, 6).drop(columns="visits").assign(region="north", age=range(600)))
    offers = read(table(3, 10, 900, ("control", "a", "b")), "offers.csv", treated=["a", "b"])
    late = SPRING.outcomes.astype(float)
    late[:100, 5:] = np.nan
    past = admitted(TEST, [replace(SPRING, outcomes=late), lacking, offers], HORIZON)
    assert [(each.source, each.outcomes.shape[1]) for each in past] == [
        *[("spring.csv", 8), ("spring.csv (2)", 6), ("offers.csv (a)", 8), ("offers.csv (b)", 8)]
    ]
    assert np.array_equal(past[0].outcomes, SPRING.outcomes[100:])
    assert (
        past[1].levels == {"visits": None, "region": ("North",)} and not past[1].covariates["visits"].count()
    )
    assert [each.fingerprint for each in admitted(TEST, past, None)] == [each.fingerprint for each in past]
    history = controls_as_history(past, HORIZON)
    assert history.outcomes.shape == (past[0].n_control + offers.n_control, HORIZON)


@pytest.mark.parametrize(
    ("past", "words"),
    [
        (read(table(2, 3)), "covers 3 weeks, and 4 are needed"),
        (read(table(2)).after(6, False), "0% have an outcome for week 8"),
        (read(table(2).assign(week_8=0)), "0% have an outcome for week 8"),
        (read(table(2, size=80)), "too small an arm"),
        (replace(read(table(2)), design=sc.Design(planned_share=0.7)), "the plan was 70.0%"),
        (replace(read(table(2)), treated=table(2)["visits"].rank().to_numpy() > 300), "covariates predict"),
        (replace(read(table(2)), outcomes=100 * read(table(2)).outcomes), "other units: its controls"),
        (replace(read(table(2)), in_money=True), "counts money"),
        (replace(read(table(2)), period_length="month"), "is by month"),
        (replace(read(table(2)), lower_is_better=True), "better when lower"),
        (read(table(2).eval("visits = 7 * visits")), "other units: its 'visits' is typically"),
        (read(table(2).drop(columns=["visits", "region"])), "none of the test's covariates"),
        (read(table(0)), "the running test itself"),
        (read(table(1).sample(500, random_state=0)), "the same as autumn.csv"),
        (replace(SPRING, ids=SPRING.ids + "x"), "the same as autumn.csv"),
    ],
)
def test_a_campaign_that_would_mislead_is_refused_by_name(past, words):
    with pytest.raises(sc.InputError, match=f"spring.csv .*{words}.*leave it out"):
        admitted(TEST, [replace(SPRING, source="autumn.csv"), past], HORIZON)


def test_neither_a_season_nor_better_customers_are_other_units():
    best = read(table(2, size=6000).query("visits > 4"))
    assert best.outcomes[~best.treated].mean() > 4 * TEST.outcomes[~TEST.treated].mean()
    assert len(admitted(TEST, [best, replace(SPRING, outcomes=2 * SPRING.outcomes)], HORIZON)) == 2


def test_no_period_after_the_tests_start_is_used_unless_the_test_had_finished():
    test = replace(TEST, launch="2025-03-03")
    [cut] = admitted(test, [replace(SPRING, launch="2025-01-24")], HORIZON)
    assert np.array_equal(cut.outcomes, SPRING.outcomes[:, :5])
    later, finished = replace(SPRING, launch="2025-04-28"), replace(read(table(0)), launch="2025-03-03")
    assert admitted(finished, [later], HORIZON)[0].periods == HORIZON
    for running, past in [(test, later), (finished, replace(later, launch="2025-04-27"))]:
        with pytest.raises(sc.InputError, match="0 weeks before the test began on 2025-03-03"):
            admitted(running, [past], HORIZON)


def uploaded(frame, name, **options):
    return NamedBytes(name, frame.to_csv(index=False, **options).encode())


def test_a_table_is_read_with_the_tests_roles_and_every_error_names_it():
    roles = sc.Roles("member", "arm", ("week_1", "week_2"))
    project = sc.Project(sc.read_campaign(table(0, 2), choices=sc.Choices(roles)))
    other = table(1).rename(columns=str.upper).assign(ARM=SPRING.treated * 1, NOTE="x")
    found = sc.with_past(project, [uploaded(other, "a.csv", sep=";", decimal=",")])
    assert found.past[0].fingerprint == SPRING.fingerprint
    assert np.array_equal(found.campaign.history.outcomes, SPRING.outcomes[~SPRING.treated])
    assert sc.with_past(found, []).campaign.history is None
    for frame, words in [
        (table(1).assign(week_8=None), "b.csv is unfinished"),
        (table(1).assign(arm="mail"), "b.csv.*only one arm"),
        (table(1).assign(arm=np.resize(["x", "y"], 600)), "b.csv.*Which is the control.*on its own"),
    ]:
        with pytest.raises(sc.InputError, match=words):
            sc.with_past(project, [uploaded(frame, "b.csv")])
    with pytest.raises(sc.AmbiguityError, match=r"c\.csv") as asked:
        sc.with_past(project, [gaps := uploaded(table(1).assign(week_3=[None, 1] * 300), "c.csv")])
    answered = replace(project, choices=project.choices.answer(asked.value, "zero"))
    assert asked.value.key == "past-blank-periods"
    assert sc.with_past(answered, [gaps]).past[0].outcomes[:, 2].sum() == 300


def test_group_lists_are_counted_in_the_log_up_to_the_tests_start(surrogate):  # noqa: F811
    shop, rng = Shop(1200, 600), np.random.default_rng(1)
    options = shop.export(2)
    groups = pd.DataFrame({"customer_id": shop.ids[400:], "group": rng.choice(["control", "treatment"], 800)})
    weeks_before = np.resize([10, 5, 5, 2], 800)
    groups.assign(start_date=START - pd.to_timedelta(7 * weeks_before, "D")).to_csv("winter.csv", index=False)
    groups.to_csv("undated.csv", index=False)
    rules = sc.OrderRules(start=str(START.date()), horizon=6)
    files = sc.Files(orders="orders.csv", assignments="groups.csv", past=("winter.csv",))
    [winter] = steps.load(sc.Description(files, sc.Choices(order_rules=rules))).past
    orders = shop.orders(2).merge(pd.read_csv("winter.csv", parse_dates=["start_date"])[weeks_before > 2])
    counted = (orders["order_date"] - orders["start_date"]).dt.days.between(0, 34)
    assert winter.outcomes.shape == (600, 5) and winter.outcomes.sum() == counted.sum()
    assert "undated.csv: when did" in surrogate(f"analyze {options} --past undated.csv --out o", status=2)


def test_what_was_learned_is_saved_and_needs_no_past_file(surrogate):  # noqa: F811
    Path("old").mkdir()
    for seed, name in enumerate(["test.csv", "old/a.csv", "old/b.csv", "old/c.csv", "new.csv"]):
        table(seed, HORIZON if seed else 2).rename(columns={"member": "customer_id"}).to_csv(
            name, index=False
        )
    sc.save_project(steps.load(sc.Description(sc.Files("old/c.csv"))), "old/c.zip")
    printed = surrogate(
        "analyze --experiment test.csv --past old/a.csv old/b.csv old/c.zip --order-value 1 --cost 3 "
        "--decide-now --score new.csv --include running-test --save p.zip --save-model m.zip "
        "--out first --details"
    )
    assert "of the advice rests on the past campaigns" in printed and " of 8." in printed
    assert sc.read_description("first/campaign.toml").files.past == ("old/a.csv", "old/b.csv", "old/c.zip")
    Path("old").rename("gone")
    project = sc.open_project("p.zip")
    assert project.past.names == project.analysis.library.names == ("a.csv", "b.csv", "c.zip")
    surrogate("analyze --data-from p.zip --order-value 1 --cost 3 --decide-now --out refit")
    surrogate("score --model m.zip --customers new.csv --out scored")
    first = pd.read_csv("first/targets.csv")
    assert 0 < first["target"].mean() < 1
    for again in (project.audience(), pd.read_csv("refit/targets.csv"), pd.read_csv("scored/targets.csv")):
        assert np.allclose(again["effect"], first["effect"], atol=1e-4)
    [point] = sc.sweep_t0(project.analysis, [1])
    assert point.library.names == project.past.names

    library = project.past
    kind = replace(library.lessons.kinds[0], mean=library.lessons.kinds[0].mean[1:])
    for damage in ({"mixing": library.mixing[1:]}, {"lessons": replace(library.lessons, kinds=(kind,))}):
        sc.save_project(replace(project, past=replace(library, **damage)), "damaged.zip")
        with pytest.raises(sc.InputError, match="damaged"):
            sc.open_project("damaged.zip")
