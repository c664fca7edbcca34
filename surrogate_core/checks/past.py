"""Which past campaigns a test may learn from. Each is made to match the test, or is refused by name."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object
from scipy.special import chdtrc

from surrogate_core.checks.arm_sizes import arm_sizes
from surrogate_core.domain import limits
from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.cohorts import Experiment, History, observed_mean, periods_observed
from surrogate_core.domain.errors import InputError
from surrogate_core.estimation.models.features import Encoder
from surrogate_core.readers.covariates import match_frame
from surrogate_core.readers.design.split import worst_split
from surrogate_core.readers.history import other_level
from surrogate_core.readers.table import listed, name_key

# Users bring twenty campaigns, so each check may refuse far fewer sound ones than it may for one test.
LEVEL = 1e-4
CONTROLS = "the controls of past campaigns"
SMALLEST_ARM, FEWEST_ROWS, MOST_CONTROLS, SAMPLE = 50, 20, 100_000, 20_000
# A covariate is in other units if all its quantiles are this far apart, in logs, and about equally so.
RESCALED, SAME_SHAPE, FEWEST_VALUES = np.log(3.5), np.log(1.5), 8


def admitted(
    experiment: Experiment, past: Sequence[Experiment], horizon: int | None
) -> tuple[Experiment, ...]:
    """Return the past campaigns as complete two-arm tests with the test's covariates and signals."""
    return admitted_with_notes(experiment, past, horizon)[0]


def admitted_with_notes(
    test: Experiment, past: Sequence[Experiment], horizon: int | None
) -> tuple[tuple[Experiment, ...], tuple[str, ...]]:
    """Return the admitted campaigns, and notes on what each lacks or lost."""
    limits.PAST.check(sum(len(each.offers) or 1 for each in past), "Past campaigns")
    limits.PAST_CUSTOMERS.check(sum(map(len, past)), "Past campaigns")
    given: dict[str, Experiment] = {}
    for whole in past:
        for each in [whole.with_offer(place) for place in range(len(whole.offers))] or [whole]:
            names = (each.source + f" ({count})" * (count > 1) for count in range(1, len(given) + 2))
            name = next(name for name in names if name not in given)
            given[name] = _like(test, replace(each, source=name))
    _refuse_repeats(test, [*given.values()])
    horizon = horizon or max([test.periods, *(periods_before(test, each) for each in given.values())])
    kept, notes = [], []
    for name, each in given.items():
        _refuse_other_units(test, each)
        kept.append(done := _finished(test, each, horizon))
        _refuse_unrandomized(done)
        if done.periods < horizon:
            cut = " before the test's start" * (done.periods < each.periods)
            notes.append(f"{name} covers {done.periods} of the {horizon} {test.period_noun}s{cut}.")
        if len(done) < len(each):
            notes.append(f"{name}: left out {len(each) - len(done):,} customers who had not finished.")
        if lacking := _blank(test, done.covariates):
            notes.append(f"{name} has no values for {listed(lacking)}.")
    return tuple(kept), tuple(notes)


def controls_as_history(past: Sequence[Experiment], horizon: int | None) -> History | None:
    """Return the controls of the admitted campaigns that cover the horizon, each customer once."""
    horizon = horizon or max((each.periods for each in past), default=0)
    if not (long := [each for each in past if each.periods >= horizon]):
        return None
    # Row numbers name no one, but the offers of one campaign still share its controls.
    who = [_hashed(each, each.numbered, horizon * each.numbered)[~each.treated] for each in long]
    first = np.unique(np.concatenate(who), return_index=True)[1][:MOST_CONTROLS]
    used = np.split(np.isin(np.arange(sum(map(len, who))), first), np.cumsum([*map(len, who)])[:-1])
    parts = [(each, np.flatnonzero(~each.treated)[own]) for each, own in zip(long, used, strict=True)]
    widths = {
        name: min(each.signals[name].shape[1] for each in long)
        for name in long[0].signals
        if all(name in each.signals for each in long)
    }
    lifetimes = [each.lifetime[rows] for each, rows in parts if each.lifetime is not None]
    return History(
        pd.concat([each.covariates.iloc[rows] for each, rows in parts], ignore_index=True),
        np.vstack([each.outcomes[rows, :horizon] for each, rows in parts]),
        np.concatenate(lifetimes) if len(lifetimes) == len(long) else None,
        CONTROLS,
        signals={
            name: np.vstack([each.signals[name][rows, :width] for each, rows in parts])
            for name, width in widths.items()
        },
    )


def periods_before(test: Experiment, past: Experiment, start: str | None = None) -> int:
    """Return how many of a campaign's periods, from `start` or its launch, end before the test began."""
    width, start = past.outcomes.shape[1], start or past.launch
    if not (start and test.launch):
        return width
    return min(width, _periods_between(start, test.launch, past.period_length or test.period_length))


def follows(test: Experiment, start: str | None, horizon: int | None) -> bool:
    """Return whether a campaign began after the test had finished, so that neither holds the other's days."""
    if not (start and test.launch) or test.periods < (horizon or 0):
        return False
    return _periods_between(test.launch, start, test.period_length) >= (horizon or test.periods)


def _periods_between(start: str, end: str, length: str | None) -> int:
    first, last = pd.Timestamp(start).normalize(), pd.Timestamp(end).normalize()
    if months := {"month": 1, "quarter": 3, "year": 12}.get(length or ""):
        whole = 12 * (last.year - first.year) + last.month - first.month - (last.day < first.day)
        return max(whole // months, 0)
    return max((last - first).days // (1 if length == "day" else 7), 0)


def _refusal(past: Experiment, problem: str, remedy: str) -> InputError:
    return InputError(f"The past campaign {past.source} {problem}. {remedy}, or leave it out.", "past")


def _like(test: Experiment, past: Experiment) -> Experiment:
    # Another cohort's calendar says nothing of this one's.
    own = {name_key(name): past.covariates[name] for name in past.covariates.columns}
    columns = {
        name: own[name_key(name)]
        if name_key(name) in own and name not in test.dates
        else pd.Series(np.nan, past.covariates.index, test.covariates[name].dtype)
        for name in test.covariates.columns
    }
    frame = pd.DataFrame(columns, past.covariates.index, copy=False)
    frame = match_frame(past.source, frame, test.levels)[[*columns]]
    if (blank := _blank(test, frame)) and blank == _blank(test, frame[:0]):
        raise _refusal(past, f"has none of the test's covariates, {listed(blank)}", "Add them by these names")
    signals = {name: past.signals[name] for name in test.signals if name in past.signals}
    return replace(past, covariates=frame, dates=test.dates, signals=signals)


def _blank(test: Experiment, covariates: pd.DataFrame) -> list[str]:
    """Return the covariates that the test can use, and that have no value here."""
    empty = covariates.columns[covariates.count() == 0]
    return [name for name in empty if name not in test.dates and test.covariates[name].count()]


def _hashed(campaign: Experiment, traits: bool, periods: int, ids: bool = True) -> Ints:
    """Return one number a customer, from any of their id, covariates and first outcomes."""
    parts = [pd.DataFrame(campaign.outcomes[:, :periods].astype(float))]
    parts += [campaign.covariates] * traits + [pd.DataFrame(campaign.ids, dtype=object)] * ids
    table = pd.concat(parts, axis=1, ignore_index=True)
    return hash_pandas_object(table, index=False, categorize=False).to_numpy()


def _refuse_repeats(test: Experiment, past: Sequence[Experiment]) -> None:
    """Refuse two whose treated did the same at first, under the same ids or with the same traits."""
    periods = min(int(periods_observed(each.outcomes).min()) for each in [test, *past])
    usual = np.median(test.outcomes[:, :periods].sum(axis=1))
    seen: list[tuple[Experiment, Ints, Ints]] = []
    for each in [test, *past]:
        # Most customers buy nothing in any campaign, so only the others can tell two apart.
        rows = each.treated & (each.outcomes[:, :periods].sum(axis=1) != usual)
        by_id = np.sort(_hashed(each, False, periods)[rows])
        by_traits = np.sort(_hashed(each, True, periods, ids=False)[rows])
        for other, ids, traits in seen:
            fewer, more = sorted([by_id, ids], key=len)
            few = fewer[:500]
            if len(few) >= FEWEST_ROWS and (
                (more[np.searchsorted(more, few) % len(more)] == few).mean() > 0.9
                or (np.array_equal(by_traits, traits) and len(np.unique(traits)) >= FEWEST_ROWS)
            ):
                what = "the running test itself" if other is test else f"the same as {other.source}"
                raise _refusal(each, f"is {what}", "Give another campaign in its place")
        seen.append((each, by_id, by_traits))


def _refuse_other_units(test: Experiment, past: Experiment) -> None:
    def facts(each: Experiment) -> list[str | None]:
        currency = each.money.currency if each.in_money else None
        # A sign and a code may name the same currency.
        comparable = len(test.money.currency or "") == len(past.money.currency or "")
        return [
            "counts money" if each.in_money else "counts orders or events",
            "is better when lower" if each.lower_is_better else "is better when higher",
            each.period_length and f"is by {each.period_length}",
            f"is in {currency}" if currency and comparable else None,
        ]

    remedy = "Export it as the test was exported"
    for theirs, ours in zip(facts(past), facts(test), strict=True):
        if theirs and ours and theirs != ours:
            raise _refusal(past, f"is in other units: its outcome {theirs}, and the test's {ours}", remedy)
    # The covariates of two dated campaigns were counted from orders, in the same way.
    for name in () if past.launch and test.launch else test.covariates.select_dtypes("number"):
        if medians := _rescaled(past.covariates[name], test.covariates[name]):
            found = f"its {name!r} is typically {medians[0]:,.4g}, and the test's {medians[1]:,.4g}"
            raise _refusal(past, f"seems to be in other units: {found}", "Convert or remove that column")
    then, now = (each.outcomes[~each.treated] for each in (past, test))
    if other_level(then, now) and (means := other_level(then, now, expected=_ratio_by_traits(test, past))):
        found = f"its controls average {means[0]:,.2f} a {test.period_noun}, and the test's {means[1]:,.2f}"
        raise _refusal(past, f"seems to be in other units: {found}", remedy)


def _rescaled(then: pd.Series, now: pd.Series) -> tuple[float, float] | None:
    """Return both medians if one column is a large multiple of the other. Other customers differ in shape."""
    sizes = [(own := each[:SAMPLE].abs())[own > 0] for each in (then, now)]
    if min(each.nunique() for each in sizes) < FEWEST_VALUES:
        return None
    theirs, ours = (each.quantile([0.25, 0.5, 0.75, 0.9]).to_numpy(float) for each in sizes)
    gaps = np.log(theirs / ours)
    return (theirs[1], ours[1]) if np.abs(gaps).min() > RESCALED and np.ptp(gaps) < SAME_SHAPE else None


def _ratio_by_traits(test: Experiment, past: Experiment) -> float:
    """Return how much more than the test's controls a campaign's should buy, as when it was for the best."""
    encoder, rate = Encoder(test.covariates), observed_mean(test.outcomes[~test.treated])
    now, then = (encoder.encode(each.covariates[~each.treated]).ranks for each in (test, past))
    slopes = np.linalg.solve(now.T @ now + np.eye(now.shape[1]), now.T @ (rate - rate.mean()))
    cuts = np.quantile(now @ slopes, np.arange(1, 20) / 20)
    bands = pd.Series(rate).groupby(np.searchsorted(cuts, now @ slopes)).mean()
    expected = np.interp(np.searchsorted(cuts, then @ slopes), bands.index, bands).mean()
    return float(expected / rate.mean()) if expected > 0 and rate.mean() > 0 else 1.0


def _finished(test: Experiment, past: Experiment, horizon: int) -> Experiment:
    width, noun = min(past.outcomes.shape[1], horizon), test.period_noun
    periods = width if follows(test, past.launch, horizon) else min(width, periods_before(test, past))
    if 2 * periods < horizon or periods <= test.periods < horizon:
        dated = bool(past.launch and test.launch) and not follows(test, past.launch, horizon)
        covers = f"covers {periods} {noun}s" + f" before the test began on {test.launch}" * dated
        least = max(-(-horizon // 2), (test.periods + 1) * (test.periods < horizon))
        problem = f"is unfinished: it {covers}, and {least} are needed for a horizon of {horizon}"
        raise _refusal(past, problem, "Give a campaign that ran for longer before the test")
    outcomes = past.outcomes[:, :periods]
    complete, active = ~np.isnan(outcomes[:, -1]), np.count_nonzero(np.nan_to_num(outcomes), axis=0)
    # Zeros may stand for the periods to come.
    stops = not active[-1] and (np.trim_zeros(active, "b")[-1:] >= FEWEST_ROWS).any()
    if stops or min(complete[past.treated].mean(), complete[~past.treated].mean()) < 0.4:
        problem = f"is unfinished: {0 if stops else complete.mean():.0%} have an outcome for {noun} {periods}"
        raise _refusal(past, problem, f"Export it once it has ended, remove the {noun}s that it lacks")
    signals = {name: values[:, :periods] for name, values in past.signals.items()}
    # A known effect is the total over all of a campaign's periods.
    truth = past.true_effect if periods == past.outcomes.shape[1] else None
    past = replace(past, outcomes=outcomes, signals=signals, true_effect=truth)
    return past if complete.all() else past.take(np.flatnonzero(complete))


def _refuse_unrandomized(past: Experiment) -> None:
    if (sizes := arm_sizes(past)).withholds or min(past.n_treated, past.n_control) < SMALLEST_ARM:
        raise _refusal(past, f"has too small an arm: {sizes.message[:-1]}", "Export all who were assigned")
    remedy = "Export all who were assigned, give each one's chance of treatment in a column 'propensity'"
    if (split := worst_split(past)) and split.p_value < LEVEL:
        plan = "the nearest usual split is" if split.guessed else "the plan was"
        found = f"{split.treated.mean():.1%} were treated, and {plan} {split.planned:.1%}"
        raise _refusal(past, f"does not look randomized: {found}", remedy)
    if past.propensity is None and past.design.cluster is None:
        rows = slice(None, None, 1 + len(past) // SAMPLE)
        wave = np.zeros(len(past)) if past.design.stratum is None else past.design.stratum
        surprise: Floats = (
            past.treated - pd.Series(past.treated).groupby(wave).transform("mean").to_numpy()
        )[rows]
        # Rare categories in a small arm make this test too eager.
        if _chance_of_imbalance(past.covariates[rows], surprise) < LEVEL / 10:
            raise _refusal(past, "does not look randomized: its covariates predict who was treated", remedy)


def _chance_of_imbalance(covariates: pd.DataFrame, surprise: Floats) -> float:
    ranks = Encoder(covariates).encode(covariates).ranks.astype(float)
    slopes, _, count, _ = np.linalg.lstsq(ranks.T @ ranks, pull := ranks.T @ surprise, 1e-6)
    return float(chdtrc(count, pull @ slopes / surprise.var())) if count and surprise.any() else 1.0
