"""What a campaign holds on the way to a test or a send: its plan, its model and the next send's preview."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from surrogate_core.project.description import Description
from surrogate_core.readers.files.source import NamedBytes

if TYPE_CHECKING:
    # It loads the libraries that fit models, for which the first page should not wait.
    from surrogate_core.planning.experiment_plan import ExperimentPlan


@dataclass(frozen=True)
class PlanRequest:
    """The files and fields that a plan was measured from."""

    file: NamedBytes | None
    customers: NamedBytes | None
    fields: str


@dataclass(frozen=True, eq=False)
class Planned:
    request: PlanRequest
    plan: "ExperimentPlan"
    """With the split, size, start and money that the page last showed."""


@dataclass(frozen=True)
class KeptModel:
    file: NamedBytes
    terms: Description
    """The money, holdout and key that it was saved with."""


@dataclass(frozen=True)
class SendRequest:
    """All that the next send's list depends on, beside the campaign's results."""

    model: NamedBytes | None
    """None for the model of the campaign's results."""
    customers: NamedBytes | None
    orders: NamedBytes | None
    opt_outs: tuple[NamedBytes, ...]
    terms: Description
    day: str | None
    earlier: tuple[str, ...]
    """The day and fingerprint of each send on record."""


@dataclass(frozen=True, eq=False)
class Preview:
    """The next send before it is recorded. It is shown only while its request is the page's."""

    request: SendRequest
    table: pd.DataFrame
    record: str
    model: bytes
    sentences: tuple[str, ...]
    warnings: tuple[str, ...]
    details: tuple[str, ...]
    traits: pd.DataFrame | None = None
    """What the send will keep of its customers, so that later tests can learn from it."""

    @property
    def audience(self) -> pd.DataFrame:
        audience = self.table.copy(deep=False)
        audience.attrs = {"origin": self.record}
        return audience
