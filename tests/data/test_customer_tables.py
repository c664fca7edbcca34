import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from surrogate_core.domain.choices import Choices, Formats
from surrogate_core.domain.cohorts import levels_of
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.covariates import Unfamiliar, count_unfamiliar, match_frame
from surrogate_core.readers.files.source import read_table
from surrogate_core.readers.reading import read_campaign, read_customers, read_experiment, read_history
from surrogate_core.readers.roles import suggest_roles
from surrogate_core.readers.unsuited import left_out
from surrogate_core.simulation.campaigns import simulate
from surrogate_core.simulation.frames import experiment_frame

nan = np.nan
HEADER = "customer_id,treatment,age,region,period_1,period_2"


@pytest.fixture
def experiment(file):
    return read_experiment(file(HEADER, "a,1,30,North,1,0", "b,0,40,south,0,2", "c,0,,NORTH,0,0"))


@pytest.fixture
def frame():
    return experiment_frame(simulate(customers=200, history_customers=100, horizon=3).experiment)


@pytest.mark.parametrize("names", [["week 10", "week 9"], ["W10", "W09"], ["orders_wk10", "orders_wk9"]])
def test_periods_are_found_in_numeric_order(file, names):
    read = read_experiment(file(f"Customer ID,Arm,q1,q2,{','.join(names)}", "a,yes,1,0,5,4", "b,no,0,1,7,6"))
    assert read.outcomes.tolist() == [[4, 5], [6, 7]]
    assert list(read.covariates) == ["q1", "q2"]


@pytest.mark.parametrize(
    ("values", "used"),
    [
        (["3-1-3", "5-5-4"], True),
        (["4.12.1", "4.9.0"], True),
        (["Age 18-24", "Age 25-34"], True),
        (["Store North 12", "Store South 3"], True),
        ([45730, 45741], False),
        (["3/1/25", "3/13/25"], False),
        (["3 Mar 25", "4 Mar 25"], False),
        (["3 mai 2025", "4 mai 2025"], False),
    ],
)
def test_a_code_or_label_is_a_covariate_unless_it_is_a_date(frame, values, used):
    read = read_experiment(frame.assign(latest=np.random.default_rng(0).choice(values, 200)))
    assert ("latest" in read.covariates) == used


def test_ids_results_and_role_columns_are_not_covariates(frame):
    rng = np.random.default_rng(0)
    frame = frame.assign(
        email=frame["customer_id"] + "@example.com",
        first_name=rng.choice(["A", "B", "C"], 200),
        token=[f"t{number}" for number in range(200)],
        signup="2025-01-31",
        signup_date=45000 + np.arange(200),
        code=np.where(frame["treatment"], "SAVE10", ""),
        everything=frame[["period_1", "period_2", "period_3"]].sum(axis=1),
        revenue_week_1=rng.random(200),
        revenue_week_2=rng.random(200),
        pre_week_1=rng.random(200),
        pre_week_2=rng.random(200),
        email_opens=rng.poisson(3, 200),
        Propensity=0.5,
        coupons_used=frame["treatment"] * 2,
        current_rule=np.where(frame["x1"] > 0, "yes", "no"),
        lifetime=3,
    )
    read = read_experiment(frame)
    assert list(read.covariates) == ["x1", "x2", "signup_date", "pre_week_1", "pre_week_2", "email_opens"]
    assert_array_equal(read.current_rule, frame["x1"] > 0)
    assert (read.propensity[0], read.coupons_used.sum(), read.lifetime[0]) == (0.5, 200, 3)
    table = read_table(frame)
    reasons = {entry.column: entry.reason for entry in left_out(table, suggest_roles(table))}
    assert reasons["code"] == "each of its values lies in one arm"
    assert list(read_experiment(frame, covariates=["signup"]).covariates["signup"].unique()) == [20119]


def test_codes_are_categories(file):
    table = file("treatment,zip,store,period_1", "1,01067,7,1", "0,10115,9,0")
    read = read_experiment(table, categorical="store")
    assert read.covariates.to_numpy().tolist() == [["01067", "7"], ["10115", "9"]]
    assert read.ids.tolist() == ["1", "2"]


@pytest.mark.parametrize("labels", [("0", "1"), ("0.0", "1.0"), ("FALSE", "True"), ("Control", "treatment")])
def test_usual_labels_need_no_options(file, labels):
    read = read_experiment(file("treatment,period_1", f"{labels[1]},3", f"{labels[0]},4"))
    assert read.treated.tolist() == [True, False]


def test_other_labels_are_asked_about(file):
    table = file("treatment,period_1", "coupon,1", "usual,2", "gift,3")
    choices = Choices()
    for option, answer in [("control", "usual"), ("treated", "gift")]:
        with pytest.raises(AmbiguityError, match=f"Set {option}") as asked:
            read_campaign(table, choices=choices)
        choices = choices.answer(pickle.loads(pickle.dumps(asked.value)), answer)
    read = read_campaign(table, choices=choices).experiment
    assert (read.ids.tolist(), read.treated.tolist()) == (["2", "3"], [False, True])


@pytest.mark.parametrize(
    ("third", "asked"), [("gift", "treated"), ("none", "control"), ("0", "control"), ("Holdout", "control")]
)
def test_of_three_arms_the_control_is_asked_for_unless_one_alone_can_be_it(file, third, asked):
    with pytest.raises(AmbiguityError, match=f"Set {asked}"):
        read_campaign(file("group,period_1", "coupon,1", "No coupon,2", f"{third},3"))


def test_the_outcome_is_asked_about_where_several_could_be(file):
    table = file("treatment,orders_w1,orders_w2,revenue_w1,revenue_w2", "1,1,0,9.5,0", "0,0,2,0,30")
    with pytest.raises(AmbiguityError) as asked:
        read_experiment(table)
    assert asked.value.choices == ("orders_w*", "revenue_w*")
    read = read_experiment(table, outcomes="revenue_w*")
    assert (read.outcomes.tolist(), read.in_money, list(read.covariates)) == ([[9.5, 0], [0, 30]], True, [])
    with pytest.raises(AmbiguityError, match="Set outcome"):
        read_experiment(file("treatment,spend,jan,feb", "1,20,1,0", "0,30,0,2"))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("zero", [[1, 0, 2], [3, 0, 0]]),
        ("zero-between", [[1, 0, 2], [3, nan, nan]]),
        ("unobserved", [[1, nan, nan], [3, nan, nan]]),
    ],
)
def test_a_blank_before_a_filled_period_is_asked_about(file, answer, expected):
    table = file("treatment,period_1,period_2,period_3,period_4", "1,1,,2,", "0,3,,,")
    with pytest.raises(AmbiguityError, match=r"column 'period_2', row 2: blank.*Set blank-periods"):
        read_experiment(table)
    assert_array_equal(read_experiment(table, formats=Formats(blank_periods=answer)).outcomes, expected)


def test_trailing_blanks_are_unobserved(file):
    campaign = read_campaign(file(HEADER, "a,1,1,n,1,", "b,0,2,s,0,2", "c,0,3,s,,"))
    assert_array_equal(campaign.experiment.outcomes, [[1, nan], [0, 2]])
    assert "left out 1 customers with no observed period" in " ".join(campaign.notes)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["a,1,1,n,1,1", "b,1,2,s,0,0"], "column 'treatment': only one arm"),
        (["a,1,1,n,1,1", "a,0,2,s,0,0"], r"column 'customer_id', rows 2 \('a'\), 3 \('a'\): duplicate"),
        (["a,1,1,n,1,1", "b,0,2,s,two,0"], r"column 'period_1', row 3 \('two'\): not a number"),
        (["a,1,1,n,1,1", "b,,2,s,0,0"], "column 'treatment', row 3: the arm is blank"),
        (["a,1,1,n,1,1", ",0,2,s,0,0"], "column 'customer_id', row 3: the customer id is blank"),
        (["1.23457E+18,1,1,n,1,1", "b,0,2,s,0,0"], "row 2 .*a spreadsheet has rounded this id"),
    ],
)
def test_bad_input_names_file_column_and_rows(file, rows, message):
    with pytest.raises(InputError, match=f"^table.csv.*{message}"):
        read_experiment(file(HEADER, *rows))


def test_bad_columns_are_named(file, frame):
    with pytest.raises(InputError, match="'period_1' is followed by 'period_3'"):
        read_experiment(frame.drop(columns="period_2"))
    with pytest.raises(InputError, match="no column 'coupon'"):
        read_experiment(frame, treatment="coupon")
    with pytest.raises(InputError, match="'period_1' is given two roles"):
        read_experiment(frame, outcomes="period_*", covariates="period_1")
    with pytest.raises(InputError, match=r"column 'x1', row 1 \('unknown'\)"):
        read_experiment(frame.assign(x1=["unknown", *frame["x1"][1:]]))


def test_a_history_is_matched_by_name(file, experiment):
    table = file("period_1,period_2,period_3, REGION ,extra,Age", "1,2,3,north,x,50")
    alone, levels = read_history(table), levels_of(experiment.covariates)
    matched = replace(alone, covariates=match_frame("past", alone.covariates, levels)[list(levels)])
    for history in (read_history(table, experiment), matched):
        assert history.covariates.to_dict("list") == {"age": [50], "region": ["NORTH"]}
        assert history.covariates.dtypes.equals(experiment.covariates.dtypes)
        assert history.outcomes.tolist() == [[1, 2, 3]]
    with pytest.raises(InputError, match="missing: 'age', 'region'"):
        read_history(file("customer_id,period_1", "a,1"), experiment)


def test_treated_customers_stay_out_of_a_history(file):
    table = file(HEADER, "a,1,30,n,9,9", "b,0,40,s,0,2")
    assert read_campaign(table, table).history.outcomes.tolist() == [[0, 2]]


def test_unseen_categories_and_gaps_are_kept_and_counted(file, experiment):
    customers = read_customers(
        file("region,customer_id,age", "west,007,", "South,008,20", ",009,"), experiment
    )
    assert customers.ids.tolist() == ["007", "008", "009"]
    assert count_unfamiliar(customers, experiment) == (Unfamiliar("age", 2, 0), Unfamiliar("region", 1, 1))


def test_a_long_table_gives_the_same_as_a_wide_one(frame):
    frame = frame.rename(columns={"x1": "spend"})
    long = frame.melt(["customer_id", "treatment", "spend", "x2", "true_effect"], var_name="week")
    long["sessions"] = np.random.default_rng(0).poisson(3, len(long))
    long["gift"] = np.where((long["week"] == "period_2") & (long["value"] > 1), "mug", "")
    wide = read_experiment(frame)
    days = long["week"].map({"period_1": "2025-01-06", "period_2": "2025-01-13", "period_3": "2025-01-20"})
    for periods in (long["week"], long["week"].str[-1], days):
        assert read_experiment(long.assign(week=periods)).fingerprint == wide.fingerprint
    sparse = long[(long["value"] > 0) | (long["week"] == "period_1")]
    with pytest.raises(AmbiguityError, match="Set blank-periods"):
        read_experiment(sparse)
    assert read_experiment(sparse, formats=Formats(blank_periods="zero")).fingerprint == wide.fingerprint
    with pytest.raises(InputError, match="duplicate rows for one customer and period"):
        read_experiment(pd.concat([long, long[:1]]))
    with pytest.raises(InputError, match=r"'treatment'.*differs from this customer's other rows"):
        read_experiment(long.assign(treatment=(long["week"] == "period_1").astype(int)))


def test_one_odd_cell_in_a_long_table_does_not_drop_its_covariate(frame):
    wide = frame[["customer_id", "treatment", "period_1", "period_2", "period_3"]].assign(town="Köln")
    long = wide.melt(["customer_id", "treatment", "town"], var_name="period")

    def with_first_town(town):
        return read_experiment(long.assign(town=long["town"].where(long.index > 0, town)))

    for town in ("", "KÖLN", "Ko\u0308ln"):
        assert with_first_town(town).covariates["town"].value_counts().tolist() == [len(wide)]
    with pytest.raises(InputError, match=r"'town'.*differs from this customer's other rows"):
        with_first_town("Bonn")


@pytest.mark.parametrize(
    ("name", "options", "shape", "treated", "difference"),
    [
        ("penn_bonus.csv", {}, (13_913, 19, 52), 10_559, -0.557),
        ("jobcorps_yearly.csv", {}, (9240, 28, 4), 5577, -5.77),
        (
            "hillstrom.csv",
            {"outcomes": "visit", "control": "No E-Mail", "treated": "Womens E-Mail"},
            (42_693, 8, 1),
            21_387,
            0.0452,
        ),
    ],
)
def test_public_experiments(public_data, name, options, shape, treated, difference):
    read = read_experiment(public_data / name, **options)
    totals = read.outcomes.sum(axis=1)
    assert (*read.covariates.shape, read.periods, read.n_treated) == (*shape, treated)
    assert totals[read.treated].mean() - totals[~read.treated].mean() == pytest.approx(difference, rel=1e-3)
    assert not {"conversion", "spend"} & set(read.covariates)
