"""What to fit. Money is kept apart, in `Economics`, because changing it needs no new fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Literal, Protocol, runtime_checkable

from surrogate_core.domain.errors import InputError

RECOMMENDED = "recommended"
LONG_TERM = "long-term"
IMPUTATIONS = (RECOMMENDED, "separate", "single", "bgnbd", "myopic", LONG_TERM)
LEARNERS = (RECOMMENDED, "s", "t", "x", "causal-forest", "r-lasso", "dr-policy")
MAX_SPLITS = 1000
MAX_SEED = 2**32 - 1


@runtime_checkable
class Regressor(Protocol):
    def fit(self, features: Any, outcome: Any, /) -> Any: ...

    def predict(self, features: Any, /) -> Any: ...


@dataclass(frozen=True)
class Method:
    imputation: str = RECOMMENDED
    learner: str = RECOMMENDED


@dataclass(frozen=True)
class Settings:
    """Every imputation is crossed with every learner, and the first pair gives the verdict."""

    imputation: str | Sequence[str] = RECOMMENDED
    learner: str | Sequence[str] = RECOMMENDED
    t0: int | Literal["auto"] = "auto"
    horizon: int | None = None
    """Periods in the long-term total. By default, the most that history or experiment covers."""
    imputer: Literal["linear", "trees"] | Regressor = "linear"
    """The model inside `separate` and `single`."""
    splits: int | None = None
    """Repeat the paper's 70/30 split this often, in place of five folds."""
    forests: Literal["auto", "honest"] = "auto"
    """`auto` sizes forests to the data, on binned covariates. `honest` is EconML's forests at any size."""
    seed: int = 0
    outliers: Literal["exclude", "count"] = "exclude"
    """Whether the few accounts that dwarf all others are left out of the verdict."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "imputation", _names("imputation", self.imputation, IMPUTATIONS))
        object.__setattr__(self, "learner", _names("learner", self.learner, LEARNERS))
        if self.t0 != "auto":
            self._check_whole("t0", 1, 10_000)
        if self.horizon is not None:
            self._check_whole("horizon", 1, 10_000)
        if self.splits is not None:
            self._check_whole("splits", 4, MAX_SPLITS)
        self._check_whole("seed", 0, MAX_SEED)
        if not isinstance(self.imputer, Regressor) and self.imputer not in ("linear", "trees"):
            raise InputError(f"imputer is {self.imputer!r}; use 'linear', 'trees' or a regressor.")
        if self.outliers not in ("exclude", "count"):
            raise InputError(f"outliers is {self.outliers!r}; use 'exclude' or 'count'.")
        if self.forests not in ("auto", "honest"):
            raise InputError(f"forests is {self.forests!r}; use 'auto' or 'honest'.")

    @property
    def methods(self) -> tuple[Method, ...]:
        return tuple(Method(outcome, learner) for outcome in self.imputation for learner in self.learner)

    def only(self, method: Method) -> "Settings":
        return replace(self, imputation=method.imputation, learner=method.learner)

    def _check_whole(self, name: str, low: int, high: int) -> None:
        value = getattr(self, name)
        if not isinstance(value, Integral) or not low <= int(value) <= high:
            raise InputError(f"{name} is {value!r}; it must be a whole number from {low} to {high:,}.")
        object.__setattr__(self, name, int(value))


def _names(kind: str, chosen: str | Sequence[str], known: tuple[str, ...]) -> tuple[str, ...]:
    names = [chosen] if isinstance(chosen, str) else list(chosen)
    if not names:
        raise InputError(f"Choose at least one {kind}.")
    for name in names:
        if name not in (*known, "all"):
            raise InputError(f"There is no {kind} {name!r}. Choose from: {', '.join(known)}, all.")
    return tuple(dict.fromkeys(each for name in names for each in (known if name == "all" else [name])))
