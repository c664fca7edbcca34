import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.project import spreadsheet
from surrogate_core.project.holdout import campaign_key, holdout_draws
from tests.sending.shop import Shop

RELEASED = Path(__file__).parents[1] / "saving" / "released"


def test_recipients_are_those_to_treat_and_a_workbook_never_goes_stale(surrogate, campaign):
    for options in ("--xlsx --max-share 0.5", "--max-share 0.2"):
        surrogate(f"analyze {campaign} --holdout 0.3 {options} --out out")
        targets = pd.read_csv("out/targets.csv")
        expected = targets.query("treatment == 1")[["customer_id"]].reset_index(drop=True)
        assert 0 < len(expected) < targets["target"].sum()
        pd.testing.assert_frame_equal(pd.read_csv("out/recipients.csv"), expected)
        pd.testing.assert_frame_equal(pd.read_excel("out/recipients.xlsx", engine="openpyxl"), expected)
    assert "holdout-key" in Path("out/campaign.toml").read_text()


@pytest.mark.parametrize(("ids", "header"), [(["a@b.co", "C@d.org"], "Email"), (["@a", "@b"], "customer_id")])
def test_addresses_are_headed_email(ids, header):
    listed = sc.recipients(pd.DataFrame({"customer_id": ids, "target": [0, 1]}))
    assert listed.to_dict("list") == {header: ids[1:]}


def test_a_workbook_keeps_ids_as_text_on_as_many_sheets_as_it_takes(monkeypatch):
    monkeypatch.setattr(spreadsheet, "SHEET_ROWS", 3)
    ids = ["12345678901234567890", "00123", "=1+1", "#N/A", "1e5"]
    book = openpyxl.load_workbook(io.BytesIO(sc.xlsx_bytes(pd.DataFrame({"id": ids}))))
    cells = [row[0] for sheet in book for row in sheet.iter_rows(min_row=2)]
    assert [cell.value for cell in cells] == ids and {cell.data_type for cell in cells} == {"s"}


def test_csv_is_what_pandas_writes():
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=3000) * 10.0 ** rng.integers(-12, 24, 3000)
    numbers[:1000] = numbers[:1000].round()
    table = pd.DataFrame({"x": [*numbers, 0.0, -0.0, np.nan, np.inf, 1e-4, 1e16], "n": -3, "flag": True})
    table["text"] = rng.choice(["plain", 'a "b"', "c,d", "e\nf", "", "é"], len(table))
    for part in (table, table[["text"]], table[:0]):
        assert sc.csv_bytes(part) == part.to_csv(index=False, lineterminator="\r\n").encode()


def test_another_week_of_orders_and_a_changed_group_list_move_no_one_out_of_the_holdout(surrogate):
    shop, lists = Shop(1500, 1000), []
    for weeks in (3, 4):
        surrogate(f"analyze {shop.export(weeks)} --horizon 6 --score-all --holdout 0.2 --out out")
        lists.append(pd.read_csv("out/targets.csv").query("target == 1"))
        shop.groups = shop.groups[100:]
    both = pd.merge(*lists, on="customer_id")
    assert (both["treatment_x"] == 0).sum() > 50 and (both["effect_x"] != both["effect_y"]).all()
    assert both["treatment_x"].equals(both["treatment_y"])


def test_a_table_keeps_its_key_as_it_changes_and_a_later_start_brings_another():
    whole = sc.simulate(customers=500, history_customers=100).experiment
    for rows in (np.arange(250), np.arange(500)[::-3]):
        earlier = replace(whole, outcomes=whole.outcomes[:, :2]).take(rows)
        assert campaign_key(earlier, 0) == campaign_key(whole, 0)
    dated = (campaign_key(replace(whole, launch=day), 0) for day in ("2025-03-03", "2025-09-01"))
    assert len({campaign_key(whole, 0), campaign_key(whole, 1), *dated}) == 4


def test_draws_never_change_and_ignore_the_case_of_addresses():
    draws = holdout_draws(np.array(["17", "a@b.co", "A@B.co"], dtype=object), "spring")
    assert draws.round(6).tolist() == [0.893344, 0.434458, 0.434458]


def test_a_released_projects_targets_keep_their_draws_when_scores_change(tmp_path):
    project = sc.open_project(RELEASED / "scored.zip")
    sent = pd.read_csv(RELEASED / "scored_targets.csv")
    sc.save_project(replace(project, scored=None, customers=None), tmp_path / "again.zip")
    moved = replace(project.scored, effects=project.scored.effects * 1.1)
    later = replace(sc.open_project(tmp_path / "again.zip"), scored=moved).audience()
    both = (sent["target"] == 1) & (later["target"] == 1)
    assert (sent["treatment"][both] == 0).any()
    assert later["treatment"][both].tolist() == sent["treatment"][both].tolist()
