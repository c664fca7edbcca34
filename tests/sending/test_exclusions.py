import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.project import steps
from surrogate_core.project.exclusions import screen
from surrogate_core.project.formats.archive import project_bytes
from surrogate_core.project.formats.model2 import model_bytes
from surrogate_core.project.skipping import read_skip_list
from surrogate_core.readers.contacts import read_contacts
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.report.scoring import sending_advice
from tests.sending.shop import Shop

MONEY = sc.Economics(20, 0.5, 3)


def people(prefix, count, seed):
    """The offer adds 1.6 orders for those under 45."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"customer_id": [f"{prefix}{place:04}" for place in range(count)]})
    table["Email"] = table["customer_id"] + "@example.com"
    table["phone"] = [f"+44 7700 9{seed}{place:04}" for place in range(count)]
    table["age"], table["plan"] = rng.integers(30, 70, count), rng.choice(["basic", "plus"], count)
    table["treatment"] = rng.permutation(count) % 2
    return table.assign(outcome=rng.poisson(2 + 1.6 * table["treatment"] * (table["age"] < 45)))


TEST, NEW = people("c", 1500, 0), people("n", 400, 1).drop(columns=["treatment", "outcome"])


@pytest.fixture(scope="module")
def project():
    campaign = sc.read_campaign(TEST.drop(columns="phone"))
    return sc.Project(campaign, economics=MONEY, analysis=sc.analyze(campaign.experiment, checks=False))


@pytest.fixture(scope="module")
def model(project):
    return sc.open_model(NamedBytes("model.zip", model_bytes(steps.model_of(project))))


def scoring(project, model, table):
    customers = steps.read_others(project.campaign, None, table)
    return replace(project, customers=customers, scored=model.predict(customers))


def listed(text):
    skipped, _ = read_skip_list(NamedBytes("out.csv", text.encode()), sc.Formats())
    contacts = read_contacts([("score", NEW)], sc.Choices(), None)
    found = screen(NEW["customer_id"], skipped=[skipped], contacts=contacts)
    found.check()
    return np.flatnonzero(found.reasons).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "n0001\nn0002",
        "n0001,n0002",
        "\ufeff N0001 \r\n\r\n\u00a0N0002\r\n",
        "customer_id,target\nn0001,0\nn0002,0",
        "n0001,,\nn0002,moved,2025-01-01",
        "n0001;email\nn0002;phone",
        "Opt-outs, March\n\nid,Customer ID,reason\n7,n0001,n0003\n8,n0002,spam",
        "Email Address,reason\nN0001@Example.com,spam\nAnn <n0002@example.com>,moved",
        "customer_id,email\nn0001,\n,n0002@example.com",
        "Mobile\n07700 910001\n(0)7700-910002",
    ],
)
def test_everyone_on_a_list_of_any_shape_is_left_out(text):
    assert listed(text) == [1, 2]


@pytest.mark.parametrize("text", ["x1\nx2", "customer_id\n", '"n0001\nn0002\nn0003', "a@b.co"])
def test_a_list_that_would_leave_out_no_one_stops_the_run(text):
    with pytest.raises(sc.InputError):
        listed(text)


def test_those_left_out_use_no_budget_and_a_project_agrees_with_its_model(project, model):
    money, table = replace(MONEY, budget=150), NEW.copy()
    table.loc[:19, "age"], table.loc[20:29, "plan"], table.loc[30:34, "age"] = 12, "trial", np.nan
    opted_out = table[35:100][["Email"]]
    week = model.score(table, economics=money, skip=[opted_out])
    assert (week.left_out.skipped, week.left_out.unlike) == (65, 35)
    assert week.left_out.unlike_in == {"age": 25, "plan": 10}
    assert len(week.recipients) == 50 and week.recipients["customer_id"].isin(NEW["customer_id"][100:]).all()
    assert week.profit == pytest.approx(model.score(table[100:], economics=money).profit, rel=0.02)

    own = steps.with_skipped(replace(scoring(project, model, table), economics=money), [opted_out])
    own = steps.with_contacts(own, table, None, None)
    reopened = sc.open_project(NamedBytes("project.zip", project_bytes(own)))
    for each in (own, reopened):
        pd.testing.assert_frame_equal(each.audience(), week.audience)
        assert each.left_out == week.left_out
    assert replace(reopened, skipped=()).left_out.skipped == 0
    with pytest.raises(sc.InputError, match="only by e-mail"):
        model.score(table.drop(columns="Email"), skip=[NamedBytes("out", b"n0001\nn0002@example.com")])


def test_the_tests_own_list_is_judged_on_those_who_are_left(project):
    left = steps.with_skipped(project, [TEST.query("age < 48")[["customer_id"]]])
    assert project.plan.recipients.any() and not left.plan.recipients.any()
    assert len(left.audience()) == len(TEST)


def test_ids_and_traits_are_never_made_up(project, model):
    bare = NEW[["age", "plan"]]
    member = bare.assign(member=np.arange(400) * 1999 + 10**6)
    for score in (model.score, lambda table: scoring(project, model, table).audience()):
        with pytest.raises(sc.InputError, match="Add a column 'customer_id'"):
            score(bare)
        with pytest.raises(sc.InputError, match="rests on 'age'"):
            score(NEW.assign(age=NEW["age"][:150]))
        with pytest.raises(sc.AmbiguityError, match="'member'") as asked:
            score(member)
    answered = model.score(member, choices=model.choices.answer(asked.value, "member"))
    assert answered.audience["customer_id"][0] == "1000000"
    with pytest.raises(sc.InputError, match="have no ids"):
        project.analysis.targets(MONEY, scored=model.predict(bare))
    rows = replace(project.campaign, experiment=replace(project.campaign.experiment, numbered=True))
    numbered = replace(project, campaign=rows)
    assert [*numbered.recipients()] == ["row_number"]
    assert "Send to" not in sending_advice(numbered.audience(), "recipients.csv")


@pytest.mark.parametrize(
    ("crm", "contact", "headers"),
    [
        (None, "email", ["customer_id", "Email"]),
        ("klaviyo", None, ["Email"]),
        ("klaviyo", "phone", ["Phone Number"]),
        ("google", "phone", ["Phone"]),
        ("braze", None, ["external_id"]),
        ("braze", "Email", ["external_id", "email"]),
    ],
)
def test_recipients_have_the_headers_of_their_crm_and_none_vanishes(model, crm, contact, headers):
    table = NEW.assign(Email=NEW["Email"][40:], phone=NEW["phone"][40:])
    week = model.score(table, delivery=sc.Delivery(crm, contact))
    assert [*week.recipients] == headers and len(week.recipients) == week.size.targeted > 0
    assert week.left_out.no_contact == (0 if headers == ["external_id"] else 40)
    assert contact != "phone" or sc.csv_bytes(week.recipients).split()[-1].startswith(b"+44770091")


def test_a_running_test_and_lapsed_customers_are_left_out_of_a_promise_that_is_kept(surrogate):
    shop = Shop(3000, 1500)
    inputs, orders = shop.export(4), shop.orders(4)
    lapsed = orders.query("order_date < '2025-03-03'").assign(
        customer_id=lambda old: "old" + old["customer_id"],
        order_date=lambda old: old["order_date"] - pd.Timedelta(days=400),
    )
    log = pd.concat([lapsed, orders])
    log.assign(mobile="+1555" + log["customer_id"].str.extract(r"(\d+)")[0].str.zfill(7)).to_csv(
        "orders.csv", index=False
    )
    Path("out.txt").write_text("C2000@example.com")
    options = "--horizon 6 --margin 0.5 --cost 8 --decide-now --skip out.txt --contact mobile"
    surrogate(f"analyze {inputs} {options} --score-all --save-model model.zip --save project.zip --out first")
    summary, targets = json.loads(Path("first/summary.json").read_text()), pd.read_csv("first/targets.csv")
    sent, untested = targets.query("target == 1")["customer_id"], shop.ids[1500:]
    assert sent.isin(untested).all() and [*pd.read_csv("first/recipients.csv")] == ["customer_id", "Phone"]
    # The lapsed twin of the one who opted out has the same phone.
    assert summary["left_out"]["skipped"] == 2 and summary["left_out"]["running_test"] > 1300
    assert (targets[targets["customer_id"].isin(untested)]["left_out"] == "unlike").mean() < 0.02
    assert summary["profit"]["low"] < len(sent) * (20 * shop.effect(sent) - 8) < summary["profit"]["high"]
    assert sc.read_description("first/campaign.toml").files.skip == ("out.txt",)

    model, saved = sc.open_model("model.zip"), sc.open_project("project.zip")
    running = [model.score(orders=log, day=day, delivery=sc.Delivery()) for day in (None, "2025-04-14")]
    assert [each.left_out.running_test for each in running] == [summary["left_out"]["running_test"], 0]
    own = replace(saved, scored=None, customers=None, delivery=sc.Delivery(), skipped=())
    assert own.spoils_test and own.plan.profit.estimate > 0
    assert "not for sending until the test ends on 2025-04-14" in sending_advice(own.audience(), "it")
    first = sc.Send.of(saved.audience())
    assert replace(saved, sends=(first,)).left_out.earlier_send >= first.recipients
