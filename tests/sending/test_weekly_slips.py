import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from benchmarks.shops import draw_shop
from surrogate_core.project.formats.model2 import open_model
from surrogate_core.project.formats.origin import origin_of
from surrogate_core.report.scoring import holdout_warning
from tests.sending.shop import Shop

SHOP = Shop(800, 800)
SHOP.groups["customer_id"] = SHOP.ids = pd.Series(range(700, 1500)).astype(str).str.zfill(4).to_numpy(str)
SHOP.mailings = [(0, SHOP.ids[SHOP.groups["group"] == "treatment"])]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    from surrogate_core.cli import main

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("slips"))
        options = "--horizon 6 --margin 0.5 --cost 20 --holdout 0.2 --save-model model.zip --out first"
        assert main(f"analyze {SHOP.export(6)} {options}".split()) == 0
        return open_model("model.zip")


def test_an_earlier_audience_is_left_out_or_its_ids_are_refused(model):
    orders = SHOP.orders(7)
    first = model.score(orders=orders)
    assert "may get it again" in first.notes[-1]
    targets = first.audience.query("target == 1")[["customer_id"]]
    second = model.score(orders=orders, skip=[pd.concat([targets, pd.DataFrame({"customer_id": ["x"]})])])
    assert second.size.customers == first.size.customers - len(targets)
    assert f"1 of its {len(targets) + 1} are not among" in second.notes[-1]
    assert model.score(orders=orders, skip=[targets.astype(int)]).size == second.size
    with pytest.raises(sc.InputError, match="no customer in common"):
        model.score(orders=orders, skip=[targets, targets + "@example.com"])


def test_an_export_that_lost_the_zeros_of_an_earlier_send_is_refused(model):
    orders = SHOP.orders(7)
    send = sc.Send.of(model.score(orders=orders).audience)
    with pytest.raises(sc.InputError, match="lost the leading zeros"):
        model.score(orders=orders.astype({"customer_id": int}), sends=[send])


def test_long_ids_that_a_spreadsheet_cut_are_refused(model):
    orders = SHOP.orders(7)
    whole = orders.assign(customer_id=(7 * 10**18 + orders["customer_id"].astype(int) * 98_765).astype(str))
    cut = whole.assign(customer_id=whole["customer_id"].str[:15] + "0000")
    for log, skip in [(cut, []), (whole, [cut[["customer_id"]]])]:
        with pytest.raises(sc.InputError, match="spreadsheet has rounded"):
            model.score(orders=log, skip=skip)
    for log in (whole, orders.assign(customer_id="9" + orders["customer_id"] + "0" * 14)):
        assert model.score(orders=log).size.customers == orders["customer_id"].nunique()


def test_a_longer_log_does_not_make_customers_look_longer_standing():
    shop = draw_shop(np.random.default_rng(0), lift=0)
    campaign = sc.read_order_campaign(shop.orders, shop.groups)
    then = campaign.experiment.covariates["tenure_days"]
    now = sc.read_order_customers(shop.orders, campaign).covariates["tenure_days"]
    assert now.median() == pytest.approx(then.median(), abs=7) and now.max() <= 140


def test_an_export_is_dated_and_an_old_one_refused(model):
    assert model.score(orders=SHOP.orders(7)).notes[0].endswith("ends on 2025-04-20.")
    assert "no newer than" in model.score(orders=SHOP.orders(6)).notes[0]
    later = model.score(orders=SHOP.orders(7).query("order_date >= '2024-10-28'"))
    assert "begins on 2024-10-28, and the test's orders on 2024-10-14" in later.notes[1]
    with pytest.raises(sc.InputError, match=r"ends on 2025-04-06, but .* up to 2025-04-13"):
        model.score(orders=SHOP.orders(5))


def test_growing_older_is_no_drift_but_a_wave_of_newcomers_is(model):
    orders = SHOP.orders(8)
    newcomers = orders.query("order_date > '2025-04-01'").assign(
        customer_id=lambda new: "n" + new.index.astype(str)
    )
    same, mixed = (
        next(each for each in model.score(orders=log).drift if each.covariate == "tenure_days")
        for log in (orders, pd.concat([orders, newcomers]))
    )
    assert not same.is_large and mixed.is_large


@pytest.mark.parametrize(
    ("sent", "held_out", "words"), [(121, 14, "larger holdout"), (20, 5, "Wait"), (20, 20, None)]
)
def test_a_holdout_too_small_to_audit_is_said_before_sending(sent, held_out, words):
    audience = pd.DataFrame({"target": 1, "treatment": [1] * sent + [0] * held_out, "propensity": 0.9})
    warning = holdout_warning(audience)
    assert warning is None if words is None else words in warning


@pytest.mark.parametrize("timed", [True, False])
def test_an_audience_exported_and_sent_on_one_day_is_graded_from_that_day(model, timed):
    orders = SHOP.orders(14)
    times = orders["order_date"] + pd.to_timedelta(orders.index * 7919 % 86_400, "s")
    if timed:
        orders["order_date"] = times
    for export in ("2025-04-21 00:00", "2025-04-21 08:00"):
        audience = model.score(orders=orders[times < export]).audience
        assert origin_of(audience).made == "2025-04-21"
    assert sc.audit_rollout(audience, orders).start == "2025-04-21"
    late = model.score(orders=orders[times < "2025-04-21 23:30"]).audience
    assert sc.audit_rollout(late, orders, "2025-04-21").start == "2025-04-21"
