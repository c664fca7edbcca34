"""Find covariates that were measured after the start. Adjusting for one erases or reverses the effect.

Leaving a covariate out never biases a randomized test, so one that visibly holds the outcome just goes.
One that differs between the arms may instead have decided who was treated, and only the user can tell.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy

from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.cohorts import Experiment, observed_mean, observed_total
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.design.clusters import group_means
from surrogate_core.readers.design.names import says
from surrogate_core.readers.design.split import worst_split

MAX_ROWS = 200_000
# This many coincidences without an exception are no chance.
COINCIDENCES = 10
# The share of mismatches that rounding and refunds explain.
SLACK = 0.01
# Of clean tests, the share that is asked about some column; and for each column that gives another hint.
LEVEL, LEVEL_WITH_HINT = 0.004, 0.02
# A smaller move, in standard errors of the effect, changes no verdict. Job Corps stays below it.
MATERIAL_MOVE = 1.0
# A covariate that correlates with the outcome beyond this must leave some effect standing.
COPIES = 0.95
# Bins are tenths with a finer upper tail, as far as each holds this many customers.
LEAST_BIN, UPPER_TAIL = 40, (0.05, 0.02, 0.005)
MAX_LEVELS = 30
# Twice the log odds by which the arms must favour one timing of a column over the other.
EVIDENCE = 4.0
# For a column from before the start, that evidence is at most twice its correlation with the outcome times
# a product of two standard normals. Such a product exceeds this once in a hundred.
RARE_PRODUCT = 3.0
# Of clean tests, the share in which such a column also leans the effect's way by enough to be asked about.
LEVEL_THROUGH_OUTCOME = 0.01
# A column less correlated with the outcome than this cannot move the effect much, so it spends no level.
STRONG = 0.3
# Keeping a running total does harm and losing a cap does little, so a cap needs three standard errors.
EVIDENCE_FOR_CAP = 9.0
# The share of each tail that is clipped, so that a few large accounts do not set a regression.
CLIPPED = 0.002
EARLIER = (
    r"pre\b|prior|prev|past\b|before|baseline|hist|lag|initial|first|last (year|quarter)|age\b|gender|sex\b|"
    r"(fe)?male|birth|sign ?up|acqui|tenure|country|region|city|state\b|zip|language|educ"
)
LATER = (
    r"post\b|after|life ?time|ltv|clv|total|cumul|to date|ytd|current|latest|redeem|open|click|"
    r"conver|used\b|took"
)


@dataclass(frozen=True, eq=False)
class _Sample:
    total: Floats
    outcome: Floats
    """The total, less its stratum's mean."""
    treatment_residual: Floats
    cluster: Ints | None

    def error(self, terms: Floats) -> float:
        """Of an effect estimate with these terms."""
        sums = terms if self.cluster is None else np.bincount(self.cluster, terms)
        return float(np.linalg.norm(sums) / (self.treatment_residual @ self.treatment_residual)) + 1e-300

    def gap(self, values: Floats) -> tuple[float, float]:
        """Between the arms, with its standard error."""
        residual = self.treatment_residual
        terms = residual * (values - values.mean())
        return float(terms.sum() / (residual @ residual)), self.error(terms)

    def z(self, values: Floats) -> float:
        gap, error = self.gap(values)
        return gap / error


def named_as_earlier(name: str) -> bool:
    """A total "since sign-up" runs until the export, whereas the days since then do not follow the offer."""
    return says(name, EARLIER) and not (says(name, "since") and not says(name, "day|week|month|year|time"))


def holding_the_outcome(experiment: Experiment, columns: list[str]) -> dict[str, str]:
    """Each such column, with what gives it away."""
    total, found = observed_total(experiment.outcomes), {}
    for name in (name for name in columns if not named_as_earlier(name)):
        column = experiment.covariates[name]
        if _marks_the_same(column, total):
            found[name] = "it is filled only for customers who have an outcome"
        elif (
            pd.api.types.is_numeric_dtype(column)
            and _contains(column.to_numpy(), total)
            and not _only_caps(column.to_numpy(), total, _sample(experiment))
        ):
            found[name] = "it includes the outcome"
    return found


def ask_about_movers(experiment: Experiment, columns: list[str]) -> None:
    """Raise for the column that moves the effect most, if it does by more than chance allows."""
    experiment = experiment if len(experiment) <= MAX_ROWS else experiment.take(_spread(len(experiment)))
    sample, asked = _sample(experiment), []
    residual = sample.treatment_residual
    plain = float(residual @ sample.outcome / (residual @ residual))
    error = sample.error(residual * (sample.outcome - plain * residual))
    # An odd split that the user vouches for may still stem from lost rows, which leave this faint trace too.
    usual = worst_split(replace(experiment, design=replace(experiment.design, planned_share=None)))
    own = _own_parts(experiment.covariates, sample) if columns and not (usual and usual.misses_plan) else {}
    strong = [name for name in columns if name in own and _correlation(*own[name]) > STRONG]
    least_z = float(scipy.special.ndtri(1 - LEVEL_THROUGH_OUTCOME / max(len(strong), 1)))
    for name in (name for name in columns if not named_as_earlier(name)):
        column = experiment.covariates[name]
        adjusted, z = _adjusted(sample, _bins(column))
        level = LEVEL_WITH_HINT if says(name, LATER) else LEVEL / len(columns)
        if abs(adjusted - plain) > MATERIAL_MOVE * error and abs(z) > scipy.special.ndtri(1 - level / 2):
            cause = (
                f"differs between the arms by more than chance, and moves the effect from {plain:+.3g} "
                f"to {adjusted:+.3g}"
            )
            asked.append((abs(adjusted - plain), name, cause))
        elif pd.api.types.is_numeric_dtype(column) and _absorbs(column.to_numpy(), sample):
            asked.append((0.0, name, "is nearly a copy of the outcome, and leaves no effect standing"))
        elif name in strong and (move := _move_through_outcome(*own[name], sample, least_z)):
            cause = f"follows the outcome from arm to arm, and moves the effect by {move:+.3g}"
            asked.append((abs(move), name, cause))
    if asked:
        _, name, cause = max(asked)
        raise _question(f"{experiment.source}: {name!r} {cause}.", name)


def ask_about_signal_movers(experiment: Experiment, columns: list[str]) -> None:
    """Raise for a column that differs between the arms and explains a signal's move. No outcome need have."""
    experiment = experiment if len(experiment) <= MAX_ROWS else experiment.take(_spread(len(experiment)))
    for signal, values in experiment.signals.items():
        sample = _sample(replace(experiment, outcomes=np.nansum(values, axis=1, dtype=float)[:, None]))
        plain, error = sample.gap(sample.outcome)
        for name in (name for name in columns if not named_as_earlier(name)):
            adjusted, z = _adjusted(sample, _bins(experiment.covariates[name]))
            level = LEVEL / len(columns) / len(experiment.signals)
            if abs(adjusted - plain) > MATERIAL_MOVE * error and abs(z) > scipy.special.ndtri(1 - level / 2):
                raise _question(
                    f"{experiment.source}: {name!r} differs between the arms, and moves with the signal "
                    f"{signal!r}. If it is an early result too, name it among the signals.",
                    name,
                )


def sign_of_lateness(experiment: Experiment, name: str, column: pd.Series) -> str | None:
    """For a column that customers are selected by. Any trace of the arm in it biases what they show."""
    if held := holding_the_outcome(replace(experiment, covariates=column.to_frame(name)), [name]):
        return held[name]
    sample, bins = _sample(experiment), _bins(column)
    traces = [(bins == each) * 1.0 for each in np.unique(bins)] + [bins * 1.0]
    uneven = max(abs(sample.z(trace)) for trace in traces) > scipy.special.ndtri(1 - LEVEL / 2 / len(traces))
    return "it differs between the arms by more than chance" if uneven else None


def require_earlier(source: str, name: str, before: bool | None, sign: str | None) -> None:
    """`before` is what the user said, and `sign` what speaks against it."""
    if before is False:
        raise InputError(
            f"{source}: {name!r} was measured after the start, so the customers that it picks cannot be "
            "compared between the arms. Use a column from before the start."
        )
    if before is None and sign:
        raise _question(f"{source}: {name!r} may follow the campaign, since {sign}.", name)


def _question(cause: str, name: str) -> AmbiguityError:
    question = f"{cause} Was it known before the start, or measured after it?"
    return AmbiguityError(question, "timing", name, (f"{name}=after", f"{name}=before"))


def _spread(count: int) -> Ints:
    return np.sort(np.random.default_rng(0).choice(count, MAX_ROWS, replace=False))


def _sample(experiment: Experiment) -> _Sample:
    design, total = experiment.design, observed_mean(experiment.outcomes) * experiment.periods
    stratum = np.zeros(len(total), dtype=int) if design.stratum is None else design.stratum
    # One huge account would hide what a column does to all the others.
    total = total.clip(*np.sort(total)[[min(3, len(total) // 100), -1 - min(3, len(total) // 100)]])
    chance = (
        group_means(stratum, experiment.treated) if experiment.propensity is None else experiment.propensity
    )
    return _Sample(total, total - group_means(stratum, total), experiment.treated - chance, design.cluster)


def _bins(column: pd.Series) -> Ints:
    if not pd.api.types.is_numeric_dtype(column):
        codes, words = pd.factorize(column)
        common = column.value_counts().sort_index().nlargest(MAX_LEVELS).index
        return np.asarray(np.r_[common.get_indexer(words) + 1, MAX_LEVELS + 1][codes])
    values = column.to_numpy()
    known = values[~np.isnan(values)]
    count = int(np.clip(len(known) // LEAST_BIN, 2, 10))
    cuts = [*np.arange(1, count) / count, *(1 - top for top in UPPER_TAIL if top * len(known) >= LEAST_BIN)]
    edges = np.unique(np.r_[np.quantile(known, cuts, method="lower"), known.min()]) if len(known) else known
    return np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))


def _adjusted(sample: _Sample, bins: Ints) -> tuple[float, float]:
    """The effect within bins, and the z-score of the arms' gap in the outcome that the bins predict."""
    residual = sample.treatment_residual
    within = residual - group_means(bins, residual)
    effect = within @ sample.outcome / (within @ within + 1e-9)
    terms = residual * group_means(bins, sample.outcome - effect * residual)
    return float(effect), float(terms.sum() / (residual @ residual) / sample.error(terms))


def _own_parts(covariates: pd.DataFrame, sample: _Sample) -> dict[str, tuple[Floats, Floats]]:
    """Of each column and of the outcome, what the other columns leave unexplained.

    A lifetime total is mostly earlier spend. Its share of the outcome shows once that is taken out.
    """
    lines = {name: _as_line(covariates[name], sample.outcome) for name in covariates.columns}
    lines = {name: (line - line.mean()) / line.std() for name, line in lines.items() if np.ptp(line)}
    if not lines:
        return {}
    design, outcome = np.column_stack(list(lines.values())), _clipped(sample.outcome)
    # A trace of ridge, since columns may repeat each other.
    inverse = np.linalg.inv(design.T @ design + 1e-6 * len(design) * np.eye(len(lines)))
    slopes = inverse @ (design.T @ outcome)
    left, parts = outcome - outcome.mean() - design @ slopes, design @ (inverse / inverse.diagonal())
    # Earlier spend, beside such a total, seems to follow the outcome too, but with its sign turned.
    turned = slopes * (design.T @ outcome) <= 0
    return {
        name: (parts[:, at], left + slopes[at] * parts[:, at])
        for at, name in enumerate(lines)
        if not turned[at]
    }


def _as_line(column: pd.Series, outcome: Floats) -> Floats:
    if not pd.api.types.is_numeric_dtype(column):
        return group_means(_bins(column), outcome)
    return _clipped(column.fillna(column.median() if column.notna().any() else 0).to_numpy(dtype=float))


def _clipped(values: Floats) -> Floats:
    return values.clip(*np.quantile(values, [CLIPPED, 1 - CLIPPED]))


def _correlation(column: Floats, outcome: Floats) -> float:
    return float(abs(column @ outcome) / (np.linalg.norm(column) * np.linalg.norm(outcome) + 1e-300))


def _move_through_outcome(column: Floats, outcome: Floats, sample: _Sample, least_z: float) -> float:
    """How far the column moves the effect, if it looks like a result; otherwise 0.

    An earlier column is alike in both arms. A result is alike only among customers with the same outcome.
    """
    if abs(z := sample.z(column)) < least_z:
        return 0.0
    shared, correlation = float(column @ outcome), _correlation(column, outcome)
    given_outcome = column - outcome * shared / (outcome @ outcome)
    evidence = z**2 - sample.z(given_outcome) ** 2
    move = -sample.gap(column)[0] * shared / float(column @ column)
    material = abs(move) > MATERIAL_MOVE * sample.gap(outcome)[1]
    return move if material and evidence > max(EVIDENCE, 2 * correlation * RARE_PRODUCT) else 0.0


def _only_caps(values: Floats, total: Floats, sample: _Sample) -> bool:
    """Seats bound the renewals as a running total would, but they, not the rest, are alike in both arms."""
    rest = np.nan_to_num(values - total)
    return sample.z(rest) ** 2 - sample.z(np.nan_to_num(values)) ** 2 > EVIDENCE_FOR_CAP


def _absorbs(values: Floats, sample: _Sample) -> bool:
    if np.isnan(values).any() or not np.ptp(values) or not np.ptp(sample.total) or len(values) < 100:
        return False
    if abs(np.corrcoef(values, sample.total)[0, 1]) < COPIES:
        return False
    # In ranks, so that a few large accounts neither make the likeness nor hide the effect.
    ranks, outcome = (pd.Series(each).rank().to_numpy() for each in (values, sample.total))
    terms = sample.treatment_residual * (outcome - np.polyval(np.polyfit(ranks, outcome, 1), ranks))
    absorbed = abs(terms.sum()) <= 2 * np.linalg.norm(terms) + 1e-6
    return bool(absorbed and abs(np.corrcoef(ranks, outcome)[0, 1]) >= COPIES)


def _marks_the_same(column: pd.Series, total: Floats) -> bool:
    """As the size of a gift marks those who gave."""
    has = total != 0
    if min(has.sum(), (~has).sum()) < COINCIDENCES:
        return False
    usual = column.iloc[np.flatnonzero(~has)[:1000]].mode(dropna=False).iloc[0]
    marked = (column.notna() if pd.isna(usual) else column != usual).to_numpy()
    if np.count_nonzero(marked != has) <= SLACK * min(has.sum(), (~has).sum()):
        return True
    # It may also mark just some of them, as a second gift does.
    return bool(has.mean() < 0.5 and marked.sum() >= 3 * COINCIDENCES and has[marked].all())


def _contains(values: Floats, total: Floats) -> bool:
    """A running total never falls below its floor plus the outcome, and often just reaches that."""
    known = ~np.isnan(values)
    if not len(counted := np.flatnonzero(known & (total > 0))):
        return False
    everyone, own, bought = values[known], values[counted], total[counted]
    for floor in {0.0, float(everyone.min())}:
        least = floor + bought
        room = (own - least) / bought
        reached, below = np.count_nonzero(np.abs(room) < 1e-6), np.count_nonzero(room < -1e-6)
        # A price is reached too, but by everyone who buys at all.
        if reached < COINCIDENCES or not below <= SLACK * reached < SLACK * len(counted):
            continue
        if np.searchsorted(np.sort(everyone), least - 1e-6).sum() / len(everyone) >= COINCIDENCES:
            return True
    return False
