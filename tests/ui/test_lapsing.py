"""An answer lasts as long as the column or file that it was about."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from surrogate_core.domain.choices import Choices, DesignChoices, OrderRules, RowChoices
from surrogate_core.domain.settings import Settings
from surrogate_core.policy.economics import Economics
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.ui.state.loading import (
    apply_changes,
    start_change,
    start_reading,
    start_swapped,
    start_upload,
)
from surrogate_core.ui.state.uploads import Upload
from surrogate_core.ui.state.workspace import Workspace
from tests.ui.test_keeping import ARMS, IDS, csv, customers, orders

ROWS = np.arange(80)
RESULTS = {"treatment": ARMS, "age": ROWS % 7, "returned": ROWS % 3 // 2, "orders": ROWS % 5}
START = "2025-03-03"


@pytest.fixture
def workspace():
    return Workspace()


@pytest.fixture
def do(workspace, finish):
    def act(action, *arguments):
        action(workspace, *arguments)
        finish(workspace.jobs)
        assert workspace.jobs.endings == {}
        return workspace.stalled or workspace.dataset.campaign

    return act


def fewer_returns(do):
    asked = do(start_reading, Upload(csv("test.csv", **RESULTS)))
    choices = Choices(design=DesignChoices(lower_is_better=True)).answer(asked.question, "returned")
    assert do(start_upload, replace(asked.upload, choices=choices)).experiment.lower_is_better


@pytest.mark.parametrize("through", ["the confirmation", "the form"])
def test_the_aim_and_the_value_lapse_with_the_outcome_which_becomes_no_trait(workspace, do, through):
    fewer_returns(do)
    workspace.edit(economics=Economics(12, 0.5))
    if through == "the form":
        reading = workspace.dataset.reading
        said = reading.upload.choices
        said = replace(said, roles=replace(said.roles, outcomes=("orders",)))
        experiment = do(start_change, reading, replace(reading.upload, choices=said)).experiment
    else:
        experiment = do(apply_changes, {"outcome": ("orders",)}).experiment
    assert (experiment.lower_is_better, list(experiment.covariates)) == (False, ["age"])
    assert workspace.description.economics == Economics(margin=0.5)
    assert "the aim no longer applies" in workspace.notices[0]


def test_the_aim_outlasts_a_correction_but_not_another_file(do):
    fewer_returns(do)
    corrected = csv("test 2.csv", **RESULTS | {"age": ROWS % 9})
    assert do(start_reading, Upload(corrected)).experiment.lower_is_better
    assert not do(start_reading, customers()).experiment.lower_is_better


def test_cents_outlast_a_later_export_but_not_other_amounts(do):
    said = Choices(order_rules=OrderRules(amount_unit="cents"))
    assert (
        do(start_upload, replace(orders(1999, start_date=START), choices=said)).experiment.order_value
        == 19.99
    )
    later = orders(np.where(ROWS == 79, 2500, 1999), start_date=START)
    assert do(start_reading, later).experiment.order_value == 19.99
    assert do(start_reading, orders(20.5, start_date=START)).experiment.order_value == 20.5


def test_answers_that_name_a_column_lapse_with_it(workspace, do):
    said = Choices(design=DesignChoices(timing=("shop=before",)), rows=RowChoices(drop=("shop=c",)))
    first = do(start_upload, replace(customers(shop=np.array([*"abc"])[ROWS % 3]), choices=said))
    assert len(first.experiment) == 54
    assert len(do(start_reading, customers(shop=np.array([*"xyz"])[ROWS % 3])).experiment) == 80
    assert workspace.description.choices == Choices()


def test_spans_of_time_follow_their_unit(workspace, do):
    do(start_reading, orders(start_date=START))
    workspace.edit(settings=Settings(horizon=8, t0=2), economics=Economics(offer_periods=4))
    do(apply_changes, {"period-length": "month"})
    assert (workspace.settings, workspace.economics.offer_periods) == (Settings(horizon=2), 1)
    assert "Your horizon of 8 weeks is now 2 months." in workspace.notices


def test_a_sheet_and_an_encoding_lapse_with_their_file(workspace, do):
    frame = pd.read_csv(io.BytesIO(customers().customers.data))
    with pd.ExcelWriter(book := io.BytesIO()) as writer:
        for sheet in ("Spring", "Autumn"):
            frame.to_excel(writer, sheet_name=sheet, index=False)

    def answered(file, choice):
        asked = do(start_reading, Upload(file))
        choices = asked.upload.choices.answer(asked.question, choice)
        return do(start_upload, replace(asked.upload, choices=choices), asked.earlier)

    answered(NamedBytes("test", book.getvalue()), "Autumn")
    assert do(start_reading, Upload(replace(customers().customers, name="test"))).choices.file_formats == (
        Choices().file_formats
    )
    for prefix, page in [("Иванов", "windows-1251"), ("Paweł", "windows-1250")]:
        text = frame.assign(customer_id=[prefix + each for each in IDS]).to_csv(index=False)
        assert answered(NamedBytes(f"{page}.csv", text.encode(page)), page).experiment.ids[0] == f"{prefix}c0"


def test_swapped_files_are_exchanged_in_one_step(workspace, do):
    right = orders(start_date=START)
    workspace.entered = {"file-orders": right.customers, "file-assignments": right.orders}
    stalled = do(start_reading, Upload(right.orders, None, right.customers))
    assert len(do(start_swapped, stalled).experiment) == 80
    assert workspace.entered == {"file-orders": right.orders, "file-assignments": right.customers}
