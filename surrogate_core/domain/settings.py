"""What to fit. Money is kept apart, in `Economics`, because changing it needs no new fit."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import chain, count
from numbers import Integral
from typing import Any, Literal, NoReturn, Protocol, TypeAlias, cast, runtime_checkable

from surrogate_core.domain.errors import InputError

RECOMMENDED = "recommended"
LONG_TERM = "long-term"
IMPUTATIONS = (RECOMMENDED, "separate", "single", "bgnbd", "myopic", LONG_TERM)
LEARNERS = (RECOMMENDED, "s", "t", "x", "causal-forest", "r-lasso", "dr-policy")
# The imputations that predict with the imputer.
IMPUTED = (RECOMMENDED, "separate", "single")
MAX_SPLITS = 1000
MAX_SEED = 2**32 - 1


@runtime_checkable
class Regressor(Protocol):
    def fit(self, features: Any, outcome: Any, /) -> Any: ...

    def predict(self, features: Any, /) -> Any: ...


@runtime_checkable
class EffectEstimator(Protocol):
    """An estimator of treatment effects with EconML's interface."""

    def fit(self, outcome: Any, treatment: Any, /, *, X: Any) -> Any: ...

    def effect(self, features: Any, /) -> Any: ...


@dataclass(frozen=True)
class Unsaved:
    """A custom learner or imputer that a saved project holds by name only. It refuses to fit."""

    name: str

    def fit(self, features: Any = None, outcome: Any = None, /) -> NoReturn:
        raise InputError(f"{self.name} was saved by name only. Pass the object again, or choose another.")

    def predict(self, features: Any, /) -> NoReturn:
        self.fit()


@dataclass(frozen=True)
class CustomLearner:
    """A user's estimator as `Settings` holds it: a copy, compared by its name and content."""

    name: str
    fingerprint: str = field(repr=False)
    estimator: object = field(compare=False, repr=False)


Learner: TypeAlias = str | Regressor | EffectEstimator | CustomLearner


@dataclass(frozen=True)
class Method:
    imputation: str = RECOMMENDED
    learner: str = RECOMMENDED


@dataclass(frozen=True)
class Settings:
    """Every imputation is crossed with every learner, and the first pair gives the verdict."""

    imputation: str | Sequence[str] = RECOMMENDED
    learner: Learner | Sequence[Learner] = RECOMMENDED
    """Names, regressors or EconML estimators. It is kept as a tuple of names and `CustomLearner`s."""
    t0: int | Literal["auto"] = "auto"
    horizon: int | None = None
    """Periods in the long-term total. By default, the most that history or experiment covers."""
    imputer: Literal["linear", "trees"] | Regressor = "linear"
    """The model that predicts later periods in the `recommended`, `separate` and `single` imputations."""
    splits: int | None = None
    """Repeat the paper's 70/30 split this often, in place of five folds."""
    forests: Literal["auto", "honest"] = "auto"
    """`auto` sizes forests to the data, on binned covariates. `honest` is EconML's forests at any size."""
    seed: int = 0
    outliers: Literal["exclude", "count"] = "exclude"
    """Whether the few accounts that dwarf all others are left out of the verdict."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "imputation", _names("imputation", self.imputation, IMPUTATIONS))
        object.__setattr__(self, "learner", _learners(self.learner))
        if self.t0 != "auto":
            self._check_whole("t0", 1, 10_000)
        if self.horizon is not None:
            self._check_whole("horizon", 1, 10_000)
        if self.splits is not None:
            self._check_whole("splits", 4, MAX_SPLITS)
        self._check_whole("seed", 0, MAX_SEED)
        self._check_imputer()
        if self.outliers not in ("exclude", "count"):
            raise InputError(f"outliers is {self.outliers!r}; use 'exclude' or 'count'.")
        if self.forests not in ("auto", "honest"):
            raise InputError(f"forests is {self.forests!r}; use 'auto' or 'honest'.")

    def __hash__(self) -> int:
        # A custom imputer need not be hashable.
        return hash((self.imputation, self.learner, self.t0, self.horizon, self.splits, self.seed))

    @property
    def learner_names(self) -> tuple[str, ...]:
        """Each learner's name. A custom one is named after its class, and numbered from the second on."""
        return tuple(self._by_name)

    @property
    def custom_learners(self) -> dict[str, object]:
        """The estimators among the learners, by name."""
        return {
            name: each.estimator for name, each in self._by_name.items() if isinstance(each, CustomLearner)
        }

    @property
    def is_custom(self) -> bool:
        """Whether a learner or the imputer is an object, which only Python code can pass."""
        return bool(self.custom_learners) or not isinstance(self.imputer, str)

    @property
    def forecast_imputer(self) -> str | Regressor:
        """The imputer of the forecasts in the recommended blend; linear if the blend only picks T0."""
        return self.imputer if RECOMMENDED in self.imputation else "linear"

    @property
    def methods(self) -> tuple[Method, ...]:
        return tuple(Method(outcome, learner) for outcome in self.imputation for learner in self._by_name)

    def only(self, method: Method) -> "Settings":
        """Return these settings for one method alone."""
        learner = self._by_name.get(method.learner, method.learner)
        return replace(self.with_imputations([method.imputation]), learner=learner)

    def with_imputations(self, names: Sequence[str]) -> "Settings":
        """Return these settings for other imputations, without a custom imputer that none of them uses."""
        kept = isinstance(self.imputer, str) or {*IMPUTED, "all"} & {*names}
        return replace(self, imputation=names, imputer=self.imputer if kept else "linear")

    def refuse_unsaved(self) -> None:
        """Raise an InputError if a fit would need a learner or imputer that was saved by name only."""
        imputers = [self.imputer] if {*IMPUTED} & {*self.imputation} else []
        for each in [*self.custom_learners.values(), *imputers]:
            if isinstance(each, Unsaved):
                each.fit()

    @property
    def _by_name(self) -> dict[str, str | CustomLearner]:
        learners = cast(tuple[str | CustomLearner, ...], self.learner)
        return {each if isinstance(each, str) else each.name: each for each in learners}

    def _check_imputer(self) -> None:
        imputer = self.imputer
        if isinstance(imputer, Unsaved) or (isinstance(imputer, str) and imputer in ("linear", "trees")):
            return
        if not isinstance(imputer, Regressor) or isinstance(imputer, type):
            raise InputError(
                f"imputer is {imputer!r}; use 'linear', 'trees' or a regressor, such as Ridge()."
            )
        if not {*IMPUTED} & {*self.imputation}:
            raise InputError(
                f"The imputer {type(imputer).__name__} would not be used by {' or '.join(self.imputation)}. "
                f"Leave it out, or choose one of these imputations: {', '.join(IMPUTED)}."
            )

    def _check_whole(self, name: str, low: int, high: int) -> None:
        value = getattr(self, name)
        if not isinstance(value, Integral) or not low <= int(value) <= high:
            raise InputError(f"{name} is {value!r}; it must be a whole number from {low} to {high:,}.")
        object.__setattr__(self, name, int(value))


def fingerprint(model: object) -> str:
    """Return a digest of an estimator's class and parameters, for use in cache keys. A name is its own."""
    if isinstance(model, str):
        return model
    import cloudpickle

    try:
        return sha256(cloudpickle.dumps(model)).hexdigest()
    except Exception as error:
        raise InputError(f"{type(model).__name__} cannot be copied for each fit: {error}.") from error


def _learners(chosen: Any) -> tuple[str | CustomLearner, ...]:
    # A Pipeline and a forest can be iterated too, so `fit` marks a single learner.
    several = isinstance(chosen, Iterable) and not isinstance(chosen, str) and not hasattr(chosen, "fit")
    found: dict[str, str | CustomLearner] = {}
    for each in chosen if several else [chosen]:
        if isinstance(each, str):
            found |= {name: name for name in _names("learner", each, LEARNERS)}
            continue
        custom = each if isinstance(each, CustomLearner) else _custom(each)
        numbered = (f"{custom.name} {number}" for number in count(2))
        name = next(name for name in chain([custom.name], numbered) if name not in (*found, *LEARNERS))
        found[name] = replace(custom, name=name)
    if not found:
        raise InputError("Choose at least one learner.")
    return tuple(found.values())


def _custom(estimator: object) -> CustomLearner:
    if not isinstance(estimator, Regressor | EffectEstimator) or isinstance(estimator, type):
        raise InputError(
            f"learner is {estimator!r}; use a name, a regressor such as Ridge(), or an EconML estimator."
        )
    return CustomLearner(name_of(estimator), fingerprint(estimator), deepcopy(estimator))


def _names(kind: str, chosen: str | Sequence[str], known: tuple[str, ...]) -> tuple[str, ...]:
    names = [chosen] if isinstance(chosen, str) else list(chosen)
    if not names:
        raise InputError(f"Choose at least one {kind}.")
    for name in names:
        if name not in (*known, "all"):
            raise InputError(f"There is no {kind} {name!r}. Choose from: {', '.join(known)}, all.")
    return tuple(dict.fromkeys(each for name in names for each in (known if name == "all" else [name])))


def name_of(model: object) -> str:
    """Return what a learner or an imputer is called: its own name, or else that of its class."""
    if isinstance(model, str):
        return model
    return model.name if isinstance(model, Unsaved | CustomLearner) else type(model).__name__
