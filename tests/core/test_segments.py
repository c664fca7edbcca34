import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.inference.scores import EffectScores
from surrogate_core.inference.segments import SegmentMeans, segments_of
from surrogate_core.report.charts.segments import segment_charts

SHARES = np.array([30, 25, 15, 10, 8, 5, 3, 2, 1, 1]) / 100


def draw(market, rng, count=4000):
    """Segments, arms, clusters, outcomes and each segment's true effect."""
    codes, cluster, chance = rng.choice(10, count, p=SHARES), None, 0.9 if market == "uneven" else 0.5
    treated, effect = rng.random(count) < chance, np.linspace(0, 1, 10)
    if market == "rare spend":
        outcome = (rng.random(count) < 0.02 + 0.01 * treated) * rng.lognormal(-0.5, 1, count) * 100
        effect = np.ones(10)
    elif market.endswith("stores"):
        cluster = rng.choice(60, count, p=rng.dirichlet(np.full(60, 3)))
        codes = cluster % 5 if market == "whole stores" else codes
        treated = (rng.random(60) < chance)[cluster]
        outcome = rng.normal(size=60)[cluster] + rng.normal(size=count) + treated * effect[codes]
    else:
        outcome = rng.poisson(rng.gamma(0.5, 2, count) * (1 + codes) + treated * effect[codes])
    scores = (outcome - outcome.mean()) * (treated - chance) / chance / (1 - chance)
    return SegmentMeans(codes, 10, treated, cluster), EffectScores(scores, cluster=cluster), effect


@pytest.mark.parametrize("market", ["counts", "uneven", "rare spend", "stores", "whole stores"])
def test_all_segments_are_covered_together(market):
    rng, missed, differing = np.random.default_rng(0), [], []
    for _ in range(300):
        means, scores, effect = draw(market, rng)
        band, gap = means.band(scores), means.band(scores, less_the_rest=True)
        rest = (means.sizes @ effect - means.sizes * effect) / (means.sizes.sum() - means.sizes)
        missed.append(((band.low > effect) | (band.high < effect)).any())
        differing.append(((gap.low > effect - rest) | (gap.high < effect - rest)).any())
    # 5%, and two standard errors of this simulation.
    assert max(np.mean(missed), np.mean(differing)) <= 0.075


def test_large_segments_get_the_textbook_interval():
    rng = np.random.default_rng(0)
    codes, scores = np.arange(20_000) % 2, rng.normal(size=20_000)
    band = SegmentMeans(codes, 2, rng.random(20_000) < 0.5, None).band(EffectScores(scores))
    assert band.estimate == pytest.approx([scores[::2].mean(), scores[1::2].mean()])
    assert band.high - band.estimate == pytest.approx(2.2414 / 100, rel=0.02)


def test_values_become_few_segments_and_rare_ones_are_pooled():
    row = np.arange(1000)

    def labels(values, is_date=False):
        return segments_of("x", pd.Series(values), is_date, row % 2 == 0).labels

    assert labels(row * 1.0)[::4] == ("0 to 200", "800 to 999")
    assert labels(np.minimum(row, 100.0)) == ("0 to 99", "100")
    assert labels(np.where(row < 100, np.nan, row // 500 + 0.5), True) == (
        "1970-01-01",
        "1970-01-02",
        "missing",
    )
    assert labels([f"{at}@example.com" if at < 90 else "shop" for at in row]) == ("shop", "all others")
    for useless in ([f"{at}@example.com" for at in row], (row % 4 == 0) * 1.0):
        with pytest.raises(sc.InputError, match="does not split"):
            labels(useless)


@pytest.fixture(scope="module")
def table():
    """The offer prevents complaints in the app alone. One account dwarfs the others."""
    rng, count = np.random.default_rng(0), 3000
    treated, app = rng.random(count) < 0.5, rng.random(count) < 0.4
    complaints = rng.poisson(2 - treated * app)
    complaints[7] = 100_000
    return pd.DataFrame(
        {
            "customer_id": [f"C{at}" for at in range(count)],
            "treatment": treated * 1,
            "age": rng.integers(18, 80, count),
            "channel": np.where(app, "app", "web"),
            "status": np.where(rng.random(count) < 0.3 + 0.2 * treated, "active", "idle"),
            "current_plan": rng.choice(["a", "b"], count),
            "seen": pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(0, 99, count), "D"),
            "complaints": complaints,
        }
    )


def read(table, *timing):
    roles = sc.Roles(outcomes=("complaints",), ignore=("channel", "status", "current_plan"))
    return sc.read_campaign(table, choices=sc.Choices(roles, design=sc.DesignChoices(timing=timing)))


def test_a_column_left_out_of_the_model_shows_where_less_is_better(table):
    campaign = sc.with_segments(read(table), ["Channel"], table[::-1])
    analysis, money = sc.analyze(campaign.experiment), sc.Economics(order_value=10, cost=4)
    assert analysis.outliers is not None and analysis.covariates_used == ("age",)
    rows = sc.segment_effects(analysis, campaign.segments[0], money)
    for name, truth in [("effect", [-1, 0]), ("profit", [6, -4]), ("versus_rest", [-1, 1])]:
        assert ((rows[f"{name}_low"] < truth) & (truth < rows[f"{name}_high"])).all()
    effect, profit = segment_charts(analysis, campaign.segments[0], money)
    assert "more good than elsewhere in 'app'" in effect.sentence
    assert "pays in 'app', and loses money in 'web'" in profit.sentence


@pytest.mark.parametrize("column", ["status", "current_plan", "seen"])
def test_a_column_that_may_follow_the_campaign_is_asked_about(table, column):
    with pytest.raises(sc.AmbiguityError, match="known before the start"):
        sc.with_segments(read(table), [column], table)
    with pytest.raises(sc.InputError, match="was measured after the start"):
        sc.with_segments(read(table, f"{column}=after"), [column], table)
    assert sc.with_segments(read(table, f"{column}=before"), [column], table).segments[0].column == column


@pytest.mark.parametrize("column", ["complaints", "treatment"])
def test_the_outcome_and_the_arm_are_refused(table, column):
    with pytest.raises(sc.InputError, match="the arm or a result"):
        sc.with_segments(read(table, f"{column}=before"), [column], table)


def test_a_group_list_gives_the_segments_and_the_score_beside_an_order_log():
    rng, row = np.random.default_rng(0), np.arange(400)
    listed = pd.DataFrame({"customer_id": [f"C{at}" for at in row], "treatment": rng.permutation(row % 2)})
    listed = listed.assign(
        start_date="2025-03-03", club=np.where(row < 100, "in", "out"), score=rng.random(400)
    )
    days = pd.Timestamp("2025-01-01") + pd.to_timedelta(rng.integers(0, 120, 3000), "D")
    orders = pd.DataFrame({"customer_id": rng.choice(listed["customer_id"], 3000), "order_date": days})
    choices = sc.Choices(sc.Roles(current_rule="score", ignore=("club",)))
    campaign = sc.with_segments(sc.read_order_campaign(orders, listed, choices), ["club"], listed)
    own, club = listed.set_index("customer_id").loc[campaign.experiment.ids], campaign.segments[0]
    assert [club.labels[code] for code in club.codes] == own["club"].tolist()
    assert campaign.experiment.current_rule.argsort().tolist() == own["score"].argsort().tolist()
