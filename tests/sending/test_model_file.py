import io
import json
import zipfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.analysis.execution import Runner
from surrogate_core.estimation.programs import trees
from surrogate_core.project.formats.model2 import model_bytes
from surrogate_core.project.steps import model_of
from surrogate_core.readers.files import batches
from surrogate_core.readers.files.source import NamedBytes
from tests.sending.shop import Shop
from tests.sending.terms import compare_terms

DATA = sc.simulate("category", customers=2000, history_customers=600, strength=2, observed_periods=5)
FRESH = sc.simulate_customers("category", 3000, strength=2, seed=1)[0]
FRAME = FRESH.covariates.assign(customer_id=FRESH.ids)
MONEY = sc.Economics(40, 0.3, 5)


@pytest.fixture(scope="module")
def project():
    analysis = sc.analyze(DATA.experiment, DATA.history, checks=False)
    return sc.Project(
        sc.Campaign(DATA.experiment, DATA.history), economics=MONEY, analysis=analysis, holdout=0.2
    )


@pytest.fixture(scope="module")
def saved(project):
    return NamedBytes("model.zip", model_bytes(model_of(project)))


def test_a_saved_model_chooses_as_the_analysis_does_under_any_money(project, saved, monkeypatch):
    scored = replace(project, scored=sc.fit(DATA.experiment, DATA.history).predict(FRESH))
    monkeypatch.setattr(Runner, "run", None)
    model, guesses = sc.open_model(saved), set()
    offers = [{}, {"discount": 0.2}, {"discount": 0.1, "offer_periods": 2}]
    offers += [{"coupon_amount": 3, "coupons_per_customer": 1.5, "order_value": 55}]
    limits = [{}, {"budget": 2000}, {"max_share": 0.3}, {"rule": "positive-effect"}]
    for cost, offer, limit in product([0, 5, 300], offers, limits):
        economics = replace(MONEY, cost=cost, **offer, **limit)
        expected, found = replace(scored, economics=economics), model.score(FRAME, economics=economics)
        assert sc.csv_bytes(found.audience) == sc.csv_bytes(expected.audience()), economics
        assert found.size.cost == pytest.approx(expected.plan.cost)
        assert found.profit == pytest.approx(expected.plan.profit.estimate)
        guesses.add(found.best_guess)
    assert {"target", "treat_none"} <= guesses


def test_batches_of_any_kind_give_the_same_audience(saved, tmp_path, monkeypatch):
    model, economics = sc.open_model(saved), replace(MONEY, budget=2000)
    noted = FRAME.assign(note='two\n"lines"')
    expected = model.score(FRAME, economics=economics).audience
    monkeypatch.setattr(batches, "BATCH_BYTES", 40_000)
    (tmp_path / "a.csv").write_text("Export of today\n" + noted.to_csv(index=False))
    noted.to_csv(tmp_path / "b.csv.gz", index=False)
    (tmp_path / "parts").mkdir()
    for begin in (1000, 0, 2000):
        FRAME[begin : begin + 1000].to_parquet(tmp_path / "parts" / f"{begin}.parquet")
    for name in ("a.csv", "b.csv.gz", "parts"):
        assert len(list(batches.read_batches(tmp_path / name, sc.Formats()))) > 2
        pd.testing.assert_frame_equal(model.score(tmp_path / name, economics=economics).audience, expected)
    pd.concat([FRAME, FRAME[:1]]).to_csv(tmp_path / "twice.csv", index=False)
    with pytest.raises(sc.InputError, match="duplicate ids"):
        model.score(tmp_path / "twice.csv")
    FRAME.assign(x1=FRAME["x1"].astype(str).mask(FRAME.index == 2900, "many")).to_csv(tmp_path / "c.csv")
    with pytest.raises(sc.InputError, match="row 2902"):
        model.score(tmp_path / "c.csv")


def test_drift_names_what_has_moved(saved):
    model = sc.open_model(saved)
    assert max(each.psi for each in model.score(FRAME).drift) < 0.02
    moved = FRAME.assign(
        x2=FRAME["x2"] + FRAME["x2"].std(), region=FRAME["region"].mask(FRAME.index < 7, "moon")
    )
    drift = {each.covariate: each for each in model.score(moved).drift}
    assert [name for name, each in drift.items() if each.is_large] == ["x2"]
    # For normal data, the index is the squared shift in standard deviations.
    assert (drift["x2"].psi, drift["region"].unseen) == (pytest.approx(1, abs=0.2), 7)


def test_the_file_is_plain_and_holds_no_customer(saved, tmp_path):
    (tmp_path / "model.zip").write_bytes(saved.data)
    with zipfile.ZipFile(tmp_path / "model.zip") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert {Path(name).suffix for name in members} <= {".json", ".parquet"}
    assert not any(DATA.experiment.ids[7].encode() in data for data in members.values())
    # Only the marks of this unfinished test have a row for each customer.
    tables = [
        pd.read_parquet(io.BytesIO(data)) for name, data in members.items() if name.endswith(".parquet")
    ]
    (marks,) = [table for table in tables if len(table) == len(DATA.experiment)]
    assert marks.to_numpy().ravel().tolist() == sorted(sc.open_model(saved).running_test.marks)

    def changed(change):
        document = json.loads(members["model.json"])
        change(document)
        with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
            for name, data in (members | {"model.json": json.dumps(document)}).items():
                archive.writestr(name, data)
        return tmp_path / "other.zip"

    with pytest.raises(sc.InputError, match="format 3"):
        sc.open_model(changed(lambda document: document.update(version=3)))
    with pytest.raises(sc.InputError, match="damaged"):
        sc.open_model(changed(lambda document: document["model"]["predictor"]["program"]["steps"].pop(0)))
    with pytest.raises(sc.InputError, match=r"The cost is 1e\+308"):
        sc.open_model(changed(lambda document: document["model"]["economics"].update(cost=1e308)))

    def add_a_cut(document):
        steps = document["model"]["predictor"]["program"]["steps"]
        # Blank customers do not reach it.
        next(step for step in steps if step["operation"] == "search")["arrays"]["cuts"].append(1e9)

    with pytest.raises(sc.InputError, match="damaged"):
        sc.open_model(changed(add_a_cut))
    with pytest.raises(sc.InputError, match="damaged"):
        sc.open_model(NamedBytes("cut.zip", saved.data[:-100]))


def test_trees_give_what_their_library_gives(monkeypatch):
    import lightgbm

    from surrogate_core.estimation.models.boosting import tree_settings, trees_of
    from surrogate_core.estimation.programs import compiling, terms

    values = np.random.default_rng(0).normal(size=(5000, 3))
    data = lightgbm.Dataset(values, np.sin(3 * values[:, 0]) * values[:, 2])
    fitted = lightgbm.train(tree_settings(5000, 0) | {"num_leaves": 16}, data)
    summed = [compiling._forest(trees_of(fitted), [terms.term("number", name) for name in "abc"])]
    for word in (trees.WORD, 1):
        monkeypatch.setattr(trees, "WORD", word)
        found = terms.program(summed, summed, summed).predict(pd.DataFrame(values, columns=[*"abc"]))[0]
        assert found[:, 0] == pytest.approx(fitted.predict(values))


@pytest.mark.parametrize("learner", ["recommended", "t"])
def test_wide_categories_and_boosted_trees_score_as_they_were_fitted(learner, monkeypatch):
    rng, count = np.random.default_rng(0), 12_000
    table = pd.DataFrame({"x": rng.normal(size=count), "shop": rng.integers(0, 60, count)})
    truth = (table["shop"] % 2) * 2 + np.sin(3 * table["x"])
    table["treatment"] = rng.integers(0, 2, count)
    table["outcome"] = rng.normal(10 + table["shop"] % 3 + table["treatment"] * truth)
    table["shop"] = "s" + table["shop"].astype(str)
    table["coupons_used"] = table["treatment"] * rng.poisson(1 + (table["x"] > 0))
    compare_terms(monkeypatch, table)
    model = sc.fit(sc.read_experiment(table, outcomes="outcome"), settings=sc.Settings(learner=learner))
    assert np.corrcoef(model.predict(table).effect, truth)[0, 1] > 0.9


def test_an_order_logs_model_scores_as_it_was_fitted(monkeypatch):
    shop = Shop(800, 800)
    campaign = sc.read_order_campaign(shop.orders(4), shop.groups.assign(start_date="2025-03-03"))
    compare_terms(monkeypatch, campaign.experiment.covariates)
    assert len(sc.fit(campaign.experiment, campaign.history).program.spending) == 4


def test_a_second_week_from_a_fresh_order_log(surrogate):
    shop = Shop(1500, 1000)
    shop.groups["constant"] = "unused"
    options = "--horizon 6 --margin 0.5 --cost 20 --holdout 0.2 --budget 4000 --include running-test"
    surrogate(f"analyze {shop.export(3)} {options} --score-all --save-model model.zip --out first")
    surrogate("score --model model.zip --orders orders.csv --out same")
    for name in ("targets.csv", "recipients.csv"):
        assert Path("same", name).read_bytes() == Path("first", name).read_bytes()

    shop.export(4)
    assert "Drift" in surrogate("score --model model.zip --orders orders.csv --out again")
    surrogate("score --model model.zip --orders orders.csv --skip first/targets.csv --out second")
    first, again, second = (pd.read_csv(f"{name}/targets.csv") for name in ("first", "again", "second"))
    held_out = first.query("target == 1 and treatment == 0")["customer_id"]
    assert len(held_out) > 20 and not again.query("treatment == 1")["customer_id"].isin(held_out).any()
    assert {*second["customer_id"]} == {*again["customer_id"]} - {*first.query("target == 1")["customer_id"]}
    assert json.loads(Path("second/scoring.json").read_text())["audience"]["cost"] == 4000

    shop.mailings.append((4, pd.read_csv("second/recipients.csv")["Email"]))
    shop.export(10)
    assert "over 6 weeks from 2025-03-31" in surrogate(
        "audit --targets second/targets.csv --orders orders.csv"
    )
    shop.orders(4).query("order_date > '2025-03-01'").to_csv("short.csv", index=False)
    assert "covers 29 days" in surrogate("score --model model.zip --orders short.csv --out no", status=2)


def test_traits_of_the_group_list_come_from_the_log_or_a_file(surrogate):
    shop, rng = Shop(600, 600), np.random.default_rng(1)
    shop.groups["tier"], shop.groups["age"] = (
        np.where(shop.frequent, "gold", "plain"),
        rng.integers(20, 70, 600),
    )
    inputs = shop.export(3)
    shop.orders(3).merge(shop.groups[["customer_id", "tier"]]).to_csv("orders.csv", index=False)
    shop.groups[["customer_id", "age"]].to_csv("ages.csv", index=False)
    surrogate(f"analyze {inputs} --horizon 3 --score ages.csv --save-model model.zip --out first")
    score = "score --model model.zip --orders orders.csv --out same"
    assert "The model uses 'age', which" in surrogate(score, status=2)
    assert "without a value" in surrogate(f"{score} --unlisted-customers score")
    surrogate(f"{score} --customers ages.csv")
    assert Path("same/targets.csv").read_bytes() == Path("first/targets.csv").read_bytes()
