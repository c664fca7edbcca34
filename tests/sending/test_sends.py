import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.project.auditing import Audit
from surrogate_core.project.sends import refuse_spoiled, still_running
from tests.sending.shop import HORIZON, Shop

WEEKS, DAYS = (6, 7, 8), ("2025-04-14", "2025-04-21", "2025-04-28")


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*.*") if path.name != "grade.json"}


def test_three_weekly_sends_reach_no_one_twice_and_are_graded_against_their_promises(surrogate):
    shop, earned = Shop(), 0
    money = "--margin 0.5 --cost 8 --budget 1200 --holdout 0.3"
    surrogate(
        f"analyze {shop.export(6)} --horizon {HORIZON} {money} --save-model spring/model.zip --out test"
    )
    score = "score --model spring/model.zip --orders new.csv --sends spring"
    opted_out = pd.Series(shop.ids[::3], name="Email")
    with pd.ExcelWriter("out.xlsx") as book:
        for sheet, part in {"Left": opted_out[::2], "Complained": opted_out[1::2]}.items():
            part.to_excel(book, sheet_name=sheet, index=False)
        pd.DataFrame().to_excel(book, sheet_name="Empty")
    for week, day in zip(WEEKS, DAYS, strict=True):
        shop.export(week, "new.csv")
        before = files_in("spring")
        surrogate(score + " --skip out.xlsx" * (day == DAYS[0]))
        assert before.items() <= files_in("spring").items()
        sent = pd.read_csv(f"spring/{day}/spring-{day}-recipients.csv")["Email"]
        shop.mailings.append((week, sent))
        earned += len(sent) * (20 * shop.effect(sent) - 8)
    assert "on record already" in surrogate(f"{score} --cost 0.5", status=2)
    assert "no folder springg" in surrogate(f"{score}g", status=2)
    shop.export(7, "new.csv")
    assert "before those of the send of 2025-04-28" in surrogate(f"{score} --sent 2025-05-05", status=2)
    sends = sc.read_sends("spring")
    chosen = pd.concat([send.table.query("target == 1")["customer_id"] for send in sends])
    assert [send.day for send in sends] == [*DAYS] and chosen.is_unique and not chosen.isin(opted_out).any()
    assert [send.origin.spent for send in sends] == pytest.approx([1200] * 3, abs=8)
    assert [len(still_running(sends, day)) for day in ("2025-05-25", "2025-05-26", "2025-06-09")] == [3, 2, 0]

    shop.export(12, "later.csv")
    printed = surrogate("audit --sends spring --orders later.csv")
    assert "Interim, after 4 of 6 weeks" in printed and "The 1 with a final grade" in printed
    first = Path(f"spring/{DAYS[0]}/grade.json").read_bytes()
    shop.export(15, "later.csv")
    assert "In all, they promised" in surrogate("audit --sends spring --orders later.csv")
    assert Path(f"spring/{DAYS[0]}/grade.json").read_bytes() == first
    total = sc.running_total(sc.read_sends("spring"))
    assert total.earned.low < earned < total.earned.high
    promises = [json.loads(Path(f"spring/{day}/scoring.json").read_text())["profit"] for day in DAYS]
    assert total.promised == total.promised_by_graded == pytest.approx(sum(promises))

    later = pd.read_csv("later.csv")
    amount = later.select_dtypes("number").columns[-1]
    with pytest.raises(sc.AmbiguityError, match="another currency"):
        sends[0].graded(later.assign(**{amount: later[amount] * 7.46}))
    dearer = sends[0].graded(later, replace(sends[0].origin.economics, cost=9))
    lost = sc.read_sends("spring")[0].grade.earned.estimate - dearer.grade.earned.estimate
    assert lost == pytest.approx(sends[0].recipients) and dearer.origin == sends[0].origin

    longer = sc.Choices(order_rules=sc.OrderRules("2025-03-03", horizon=10))
    with pytest.raises(sc.InputError, match=r"send of 2025-04-14 reached .* End the log on 2025-04-13"):
        refuse_spoiled(sc.read_order_campaign(later, shop.groups, longer), sends)
    ended = sc.Choices(order_rules=sc.OrderRules("2025-03-03", horizon=10, log_end="2025-04-13"))
    refuse_spoiled(sc.read_order_campaign(later, shop.groups, ended), sends)

    next(Path(f"spring/{DAYS[1]}").glob("*targets.csv")).unlink()
    assert "cannot be left out" in surrogate(f"{score} --sent 2025-05-05", status=2)


def test_errors_of_sends_add_in_squares():
    def send(day, gain):
        interval = sc.Interval(gain, gain - 3, gain + 3)
        grade = Audit(9, 0, 1.0, True, interval, None, interval, None, None, recipients=10)
        table = pd.DataFrame({"customer_id": ["a"], "target": [1]})
        return sc.Send(day, table, json.dumps({"format": 1, "audience": RECORD}), grade=grade)

    earned = sc.running_total([send("2025-01-06", 1), send("2025-01-13", 2)]).earned
    assert (earned.estimate, earned.high) == pytest.approx((30, 30 + 30 * np.sqrt(2)))


RECORD = {"horizon": 4, "seed": 0, "early": False, "economics": {}, "choices": {}}
