import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from surrogate_core.domain.choices import Arms, Choices, Formats, HistoryChoices, Roles
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.files.source import NamedBytes, read_table
from surrogate_core.readers.reading import read_campaign, read_experiment

ROWS = 200
TREATED = np.arange(ROWS) % 2
COUNTS = np.random.default_rng(0).poisson(1, (ROWS, 12))
MONTHS = list(pd.date_range("2025-01", periods=12, freq="MS").strftime("%b"))


def table(periods=("period_1", "period_2"), scale=1, **columns):
    base = {
        "customer_id": [f"c{n}" for n in range(ROWS)],
        "treatment": TREATED,
        "age": 20 + np.arange(ROWS) % 47,
    }
    named = {name: values for name, values in (base | columns).items() if values is not None}
    return pd.DataFrame(named | {name: COUNTS[:, place] * scale for place, name in enumerate(periods)})


def asked(*arguments, **options):
    with pytest.raises(AmbiguityError) as raised:
        read_campaign(*arguments, **options)
    return raised.value


@pytest.mark.parametrize(
    "name",
    [
        "Holdout",
        "is_control",
        "control_group",
        "excluded",
        "InHoldOut",
        "Kontrollgruppe",
        "not_treated",
        "suppressed",
    ],
)
@pytest.mark.parametrize(
    "labels", [("yes", "no"), (1, 0), ("TRUE", "FALSE"), ("Y", "N"), ("control", "treatment")]
)
def test_a_flag_for_the_untreated_never_swaps_the_arms(name, labels):
    frame = table(treatment=None, **{name: np.array(labels)[TREATED]})
    campaign = read_campaign(frame, frame, Choices(Roles(treatment=name)))
    assert_array_equal(campaign.experiment.treated, TREATED)
    assert_array_equal(campaign.history.outcomes, COUNTS[TREATED == 0, :2])


@pytest.mark.parametrize("name", ["exclusive_offer", "notified", "controlled_rollout"])
def test_a_name_that_only_resembles_one_for_the_untreated_is_not_turned_round(name):
    assert_array_equal(read_experiment(table(**{name: TREATED}), treatment=name).treated, TREATED)


def test_a_holdout_flag_is_found_and_can_be_overruled():
    frame = table(treatment=None, Holdout=1 - TREATED)
    assert_array_equal(read_experiment(frame).treated, TREATED)
    assert_array_equal(read_experiment(frame, control="0").treated, 1 - TREATED)
    assert_array_equal(
        read_campaign(table(), frame, Choices(arms=Arms("0"))).history.outcomes, COUNTS[::2, :2]
    )
    assert len(read_campaign(frame, frame.assign(Holdout=0)).history) == ROWS


@pytest.mark.parametrize(
    "name", ["test_or_control", "not_holdout", "treatment_control", "NonControl", "no_push", "skipped"]
)
def test_a_flag_that_points_both_ways_is_asked_about(name):
    assert asked(table(**{name: TREATED}), choices=Choices(Roles(treatment=name))).option == "control"


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("CustomerKey", np.arange(ROWS) * 37 + 11),
        ("Kundennummer", np.arange(ROWS) + 10_000),
        ("Kunden-Nr.", np.arange(ROWS) * 91),
        ("uid", np.arange(ROWS)[::-1]),
        ("id_cliente", np.arange(ROWS) * 50),
        ("who", [f"p{n}@example.com" for n in range(ROWS)]),
        ("token", [f"{n * 7919:06x}" for n in range(ROWS)]),
        ("card", np.arange(ROWS) * 100_003 + 4 * 10**11),
    ],
)
def test_an_id_is_known_by_name_or_content(name, ids):
    income = 20_000 + np.arange(ROWS) * 311
    frame = table(customer_id=None, income=income, **{name: ids})
    for shape in (frame, frame.melt([name, "treatment", "age", "income"], var_name="period")):
        if "period" not in shape or name != "card":
            read = read_experiment(shape)
            assert (list(read.ids), list(read.covariates)) == (list(map(str, ids)), ["age", "income"])
    assert list(read_experiment(table(**{name: ids})).covariates) == ["age"]


@pytest.mark.parametrize(
    "names",
    [
        ["Jan", "Feb", "Mar"],
        ["November", "December", "January"],
        ["Mär 2025", "Apr 2025", "Mai 2025"],
        ["orders_Dec-24", "orders_Jan-25", "orders_Feb-25"],
        ["2024-12", "2025-01", "2025-02"],
        ["202412", "202501", "202502"],
        ["12/2024", "01/2025", "02/2025"],
        ["2024-12-30", "2025-01-06", "2025-01-13"],
        ["30.12.2024", "06.01.2025", "13.01.2025"],
        ["2024-W52", "2025-W01", "2025-W02"],
        ["Q4 2024", "Q1 2025", "Q2 2025"],
        ["Woche 9", "Woche 10", "Woche 11"],
        ["txn_1", "txn_2", "txn_3"],
    ],
)
def test_periods_are_found_under_other_names_and_beside_their_total(names):
    frame = table(names).assign(Total=COUNTS[:, :3].sum(axis=1))
    read = read_experiment(frame[sorted(frame.columns)])
    assert_array_equal(read.outcomes, COUNTS[:, :3])
    assert list(read.covariates) == list(read_experiment(frame, outcomes="Total").covariates) == ["age"]
    long = table(names).melt(["customer_id", "treatment", "age"], var_name="period")
    assert_array_equal(read_experiment(long).outcomes, COUNTS[:, :3])


def test_unknown_runs_and_months_beside_a_result_are_offered_whole():
    for frame, run in [
        (table(["k1", "k2", "k3"]), "k*"),
        (table(["one", "two", "three"]).assign(Total=COUNTS[:, :3].sum(axis=1)), "one..three"),
        (table(MONTHS[:3], converted=COUNTS[:, 5] % 2), "Jan..Mar"),
    ]:
        question = asked(frame)
        assert question.choices[0] == run
        assert_array_equal(
            read_campaign(frame, None, Choices().answer(question, run)).experiment.outcomes, COUNTS[:, :3]
        )


def test_a_history_is_never_cut_and_its_columns_can_be_set():
    history = table(MONTHS, treatment=None)
    for picked in (MONTHS[:6], MONTHS[:1]):
        choices = Choices(Roles(outcomes=tuple(picked)))
        assert_array_equal(read_campaign(table(picked), history, choices).history.outcomes, COUNTS)
    choices = Choices(history=HistoryChoices(outcomes=("Mar..May",)))
    assert_array_equal(read_campaign(table(), history, choices).history.outcomes, COUNTS[:, 2:5])
    named = Choices(Roles(outcomes=("one", "two")))
    question = asked(table(["one", "two"]), table(["one", "two", "three"], treatment=None), named)
    assert (question.key, question.choices) == ("history-outcome", ("one..three", "one..two"))


@pytest.mark.parametrize(
    "history",
    [table(["week_1", "week_2"], 40), table(["week_1", "week_2"], 0.2), table(["month_1", "month_2"])],
)
def test_a_history_in_other_units_is_asked_about(history):
    experiment = table(["week_1", "week_2"])
    question = asked(experiment, history)
    assert read_campaign(experiment, history, Choices().answer(question, "other")).history is None
    assert len(read_campaign(experiment, history, Choices().answer(question, "same")).history) == ROWS / 2
    assert read_campaign(experiment, table(["week_1", "week_2"], 2)).history is not None


def test_one_workbook_supplies_two_sheets():
    with pd.ExcelWriter(buffer := io.BytesIO()) as writer:
        table(MONTHS, treatment=None).to_excel(writer, sheet_name="Past", index=False)
        table(MONTHS[:4]).to_excel(writer, sheet_name="Test", index=False)
    book = NamedBytes("book.xlsx", buffer.getvalue())
    answered = Choices().answer(asked(book, book), "Test")
    for choices in (answered, Choices(formats=Formats(sheets=("Test", "Past")))):
        campaign = read_campaign(book, book, choices)
        assert (campaign.experiment.periods, campaign.history.periods, len(campaign.history)) == (4, 12, ROWS)


def test_an_answer_belongs_to_one_file(file):
    test, past = file("treatment;period_1", "1;1.250", "0;2.500"), file("id;period_1", "a;1.750")
    choices = Choices().answer(asked(test, past), "comma")
    question = asked(test, past, choices)
    assert question.key == "history-decimal"
    campaign = read_campaign(test, past, choices.answer(question, "point"))
    assert (campaign.experiment.outcomes[0, 0], campaign.history.outcomes[0, 0]) == (1250, 1.75)


def test_messages_name_the_cause():
    for history in (table(treatment=None), table(treatment=0)):
        with pytest.raises(InputError, match="swapped"):
            read_campaign(history, table())
    with pytest.raises(InputError, match="no control group"):
        read_campaign(table(treatment=None, group="coupon"))


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize(
    "titles",
    [
        ["Spring mailing"],
        ["Spring mailing, March 2025", ""],
        ["Campaign:{}Spring", "Exported:{}2025-03-01", ""],
        ["{}Spring"],
    ],
)
def test_titles_above_a_two_column_list(file, separator, titles):
    rows = [
        *titles,
        "customer_id{}group",
        *(f"c{n}{{}}{'control' if n % 2 else 'coupon'}" for n in range(30)),
    ]
    read = read_table(file(*(row.format(separator) for row in rows)))
    assert (read.columns, len(read)) == (("customer_id", "group"), 30)


@pytest.mark.parametrize("weeks", [(51, 52, 1, 2), (*range(40, 53), *range(1, 40))])
def test_weeks_run_across_the_new_year(weeks):
    periods = {f"KW {week}": [place, 0] * 20 for place, week in enumerate(weeks)}
    table = pd.DataFrame({"Gruppe": ["Test", "Kontrolle"] * 20, **periods})
    experiment = read_experiment(table)
    assert experiment.outcomes[experiment.treated].tolist() == [list(range(len(weeks)))] * 20


@pytest.mark.parametrize("outcome", ["converted", "revenue", "churned"])
def test_orders_beside_one_outcome_are_a_covariate_only_if_the_rows_show_them_to_be_earlier(outcome):
    rng = np.random.default_rng(1)
    pace, treated = rng.gamma(1, 1, 6000), np.arange(6000) % 2
    earlier, during = rng.poisson(2 * pace), rng.poisson(pace + 0.6 * treated)
    result = {"converted": (during > 0) * 1, "revenue": during * 20.0, "churned": (during == 0) * 1}[outcome]
    for orders, kept in [(earlier, ["orders"]), (during, [])]:
        frame = pd.DataFrame({"treatment": treated, "orders": orders, outcome: result})
        assert list(read_experiment(frame, outcomes=outcome).covariates) == kept


@pytest.mark.parametrize("outcome", ["converted", "churned"])
def test_the_campaigns_own_orders_are_left_out_also_where_the_arms_hardly_differ(outcome):
    rng = np.random.default_rng(1)
    during = rng.poisson(1, 2000)
    result = during > 0 if outcome == "converted" else rng.random(2000) < 0.6 / (1 + during)
    frame = pd.DataFrame({"treatment": np.arange(2000) % 2, "orders": during, outcome: result * 1})
    assert read_experiment(frame, outcomes=outcome).covariates.empty


@pytest.mark.parametrize("name", ["store", "Store No", "branch_code"])
def test_numbered_stores_beside_a_word_are_categories(name):
    stores = np.random.default_rng(0).integers(1, 40, ROWS).astype(str).astype(object)
    stores[::25] = "online"
    assert list(read_experiment(table(**{name: stores})).covariates[name]) == list(stores)
    with pytest.raises(InputError, match="not a number"):
        read_experiment(table(store_visits=stores))
