"""Who may not be sent to, and why. A project and a saved model both ask here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.checks.holes import holes_in
from surrogate_core.checks.scope import Hole, Likeness, Scope, drifts, scopes_of
from surrogate_core.domain.arrays import Flags, Ints, Texts
from surrogate_core.domain.campaign import Enrolment
from surrogate_core.domain.choices import Choices
from surrogate_core.domain.cohorts import Experiment, observed_mean, periods_observed
from surrogate_core.domain.delivery import BY_ID, Delivery
from surrogate_core.domain.errors import InputError
from surrogate_core.project.crm import contact_of
from surrogate_core.project.running_test import RunningTest
from surrogate_core.project.skipping import SkipList, find_listed
from surrogate_core.readers.contacts import read_contacts
from surrogate_core.readers.files.source import Source
from surrogate_core.readers.orders.scoring import days_before_test
from surrogate_core.readers.table import flags

# A customer counts under the first that applies. Saved projects know a reason by its place.
REASONS = ("skipped", "earlier_send", "running_test", "cancelled", "unlike", "no_contact")
# The first two are the user's own doing.
BY_NAME = 2
LEFT_OUT = "left_out"


@dataclass(frozen=True)
class LeftOut:
    """How many customers are left out for each reason."""

    skipped: int = 0
    """On a list, or in an earlier audience that was given as one."""
    earlier_send: int = 0
    """Recipients and holdouts of sends whose horizon has not passed."""
    running_test: int = 0
    cancelled: int = 0
    unlike: int = 0
    """Beyond the range of the test's customers."""
    no_contact: int = 0
    unlike_in: dict[str, int] = field(default_factory=dict)
    """By trait. A customer may be beyond the range of several, and be left out for another reason too."""

    @property
    def total(self) -> int:
        return sum(getattr(self, reason) for reason in REASONS)


@dataclass(frozen=True, eq=False)
class Exclusions:
    """The outcome of screening some customers."""

    reasons: Ints
    """For each customer 0, or else their place in `REASONS`, counted from 1."""
    notes: tuple[str, ...] = ()
    unlike_in: dict[str, int] = field(default_factory=dict)
    contact: pd.Series | None = None
    refusal: InputError | None = None
    """Why it cannot be told who may be sent to. No one may, then."""

    @cached_property
    def allowed(self) -> Flags | None:
        """None if everyone is."""
        if self.refusal is not None:
            return np.zeros(len(self.reasons), bool)
        return self.reasons == 0 if self.reasons.any() else None

    @property
    def by_name(self) -> Flags:
        """Those on a list or in an earlier send."""
        return (self.reasons > 0) & (self.reasons <= BY_NAME)

    @cached_property
    def counts(self) -> LeftOut:
        counts = np.bincount(self.reasons, minlength=len(REASONS) + 1)[1:].tolist()
        return LeftOut(**dict(zip(REASONS, counts, strict=True)), unlike_in=self.unlike_in)

    def check(self) -> None:
        if self.refusal is not None:
            raise self.refusal

    def marked(self, audience: pd.DataFrame, ids: Texts | pd.Series, for_others: bool) -> pd.DataFrame:
        """Return the audience with contacts and reasons. Of other customers, the skipped get no row.

        `ids` are those screened. The audience may also list a test's outliers.
        """
        self.check()
        dropped = self.by_name & for_others
        added = [] if self.contact is None else [self.contact]
        if self.reasons[~dropped].any():
            added.append(pd.Series(pa.array(["", *REASONS]).take(self.reasons), dtype="str", name=LEFT_OUT))
        for column in added:
            if len(column) != len(audience):
                column = column.set_axis(ids).reindex(audience["customer_id"], fill_value="")
            audience[str(column.name)] = column.array
        return audience[~dropped].reset_index(drop=True) if dropped.any() else audience


def screen(
    customers: Texts | pd.Series,
    delivery: Delivery = BY_ID,
    *,
    skipped: Sequence[SkipList] = (),
    sends: Sequence[SkipList] = (),
    contacts: pd.DataFrame | None = None,
    test: RunningTest | None = None,
    cancelled: Flags | None = None,
    likeness: Likeness | None = None,
    whole_log: bool = False,
    numbered: bool = False,
) -> Exclusions:
    """Return who among the customers with these ids may not be sent to."""
    ids, reasons = pa.array(pd.Series(customers, dtype="str")), np.zeros(len(customers), np.int8)
    found: dict[str, Flags | None] = {"cancelled": cancelled}
    likeness = None if "unlike" in delivery.include else likeness
    try:
        if numbered and (skipped or sends or delivery.crm or delivery.contact):
            raise InputError("The test has no ids, so no list or CRM can be matched to its rows.", "customer")
        found["skipped"], notes = find_listed(skipped, ids, contacts, whole_log)
        found["earlier_send"], _ = find_listed(sends, ids, None, whole_log)
        found["unlike"] = likeness.unlike() if likeness else None
        contact = contact_of(ids, contacts, delivery)
    except InputError as refusal:
        return Exclusions(reasons, refusal=refusal)
    if test is not None and "running-test" not in delivery.include:
        found["running_test"] = test.holds(ids)
        if not len(test.marks):
            notes.append("The test is still running and has no ids, so its customers cannot be left out.")
    if contact is not None:
        found["no_contact"] = (contact == "").to_numpy()
        # A second account must not reach the address of someone who is to be left alone.
        address = contact.str.lower()
        for reason in REASONS[:BY_NAME]:
            if (named := found[reason]) is not None and named.any():
                shared = pc.is_in(pa.array(address), pa.array(address[named & (contact != "")]))
                found[reason] = named | flags(shared)
    for place, reason in reversed([*enumerate(REASONS, 1)]):
        if (rows := found.get(reason)) is not None:
            reasons[rows] = place
    return Exclusions(reasons, tuple(notes), likeness.by_trait if likeness else {}, contact)


def contacts_for(
    delivery: Delivery, skipped: Sequence[SkipList], choices: Choices, **files: Source | None
) -> pd.DataFrame | None:
    """Read what else the customers are known by from the `files`, by role, if anything depends on that."""
    given = [(role, source) for role, source in files.items() if source is not None]
    needed = delivery.needs_contacts or any(each.kind == "list" for each in skipped)
    return read_contacts(given, choices, delivery.contact) if given and needed else None


def have_cancelled(experiment: Experiment) -> Flags | None:
    """Return the test's subscribers who have left, unless the offer was meant for non-subscribers."""
    test, lifetime = experiment.subscribers, experiment.lifetime
    if lifetime is None or (test is not None and test.audience not in ("new", "existing")):
        return None
    # A table may give those who stayed the number of periods so far.
    return ~np.isnan(lifetime) if test else lifetime < periods_observed(experiment.outcomes)


def holes_of(analysis: Analysis) -> tuple[Hole, ...]:
    """Return the holes of a table that records chances. It may be a send, which randomized only its list."""
    experiment, covariates = analysis.experiment, analysis.covariates
    if experiment.propensity is None or experiment.launch:
        return ()
    return holes_in(
        covariates[[name for name in covariates.columns if not (name in experiment.dates or drifts(name))]]
    )


def scopes_in(analysis: Analysis, enrolment: Enrolment | None) -> tuple[Scope, ...]:
    """Return the range of the test's customers, in the traits that matter to its verdict's method."""
    experiment, effects = analysis.experiment, analysis.decide().effects
    seen = days_before_test(enrolment) if enrolment and enrolment.log_begin else None
    return scopes_of(analysis.covariates, effects, observed_mean(experiment.outcomes), experiment.dates, seen)
