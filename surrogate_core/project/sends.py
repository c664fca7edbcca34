"""A campaign's sends. Each keeps its day, model, money, audience, holdout and grade as they were."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import Choices
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.design import ONE_BY_ONE
from surrogate_core.domain.display import Brief
from surrogate_core.domain.errors import InputError
from surrogate_core.inference.intervals import Interval
from surrogate_core.policy.economics import Economics
from surrogate_core.project.audience import is_on_hold
from surrogate_core.project.auditing import Audit, audit, has_holdout
from surrogate_core.project.formats.origin import read_origin
from surrogate_core.project.origin import Origin, drawn_rows, sent_rows
from surrogate_core.project.rollout import newer_choices, periods_after, read_rollout, sending_day
from surrogate_core.project.skipping import SkipList
from surrogate_core.readers.cells.ids import places_among
from surrogate_core.readers.files.source import Source

# A send that reached no more of a test's controls than this moves its effect by as little.
FEW_CONTROLS = 0.01


@dataclass(frozen=True, eq=False)
class Send(Brief, shows="day recipients held_out grade"):
    """One audience that went out."""

    day: str
    table: pd.DataFrame
    """The columns of `targets.csv`."""
    record: str
    """The text of `audience.json`."""
    model: bytes | None = None
    """The model file that chose the audience."""
    grade: Audit | None = None
    graded_with: Economics | None = None
    """The money of its grade, if that is not the money that it was chosen with."""
    traits: pd.DataFrame | None = None
    """The ids and covariates, as they were scored, of those whom chance decided on."""
    campaign: Campaign | None = None
    """Those customers with their outcomes, as of its grade. Later tests learn from it."""

    @classmethod
    def of(
        cls,
        audience: pd.DataFrame,
        day: str | None = None,
        model: bytes | None = None,
        traits: pd.DataFrame | None = None,
    ) -> "Send":
        """Record an audience as sent on `day`: by default, the day after its orders end, or else today."""
        if "origin" not in audience.attrs:
            raise InputError("A send needs the audience's record. Keep audience.json beside targets.csv.")
        if is_on_hold(audience) or not sent_rows(audience).any():
            raise InputError("This audience has no recipients, so there is no send to record.")
        record = audience.attrs["origin"]
        made = read_origin(record).made
        return cls(
            sending_day(day or made or str(date.today()), made), audience, record, model, traits=traits
        )

    @cached_property
    def origin(self) -> Origin:
        return read_origin(self.record)

    @property
    def audience(self) -> pd.DataFrame:
        audience = self.table.copy(deep=False)
        audience.attrs = {"origin": self.record}
        return audience

    @cached_property
    def recipients(self) -> int:
        return int(sent_rows(self.table).sum())

    @property
    def held_out(self) -> int:
        return int(self.table["target"][~sent_rows(self.table)].sum())

    @property
    def can_be_graded(self) -> bool:
        return has_holdout(self.table)

    @property
    def ends(self) -> str:
        """The first day after its horizon."""
        return periods_after(self.day, self.origin.horizon, self.origin.choices.order_rules.period_length)

    def file_name(self, campaign: str, file: str) -> str:
        """Return a name such as `spring-2025-03-31-recipients.csv`."""
        return "-".join([*re.findall(r"\w+", campaign.casefold()[:60]), self.day, file])

    def graded(
        self,
        orders: Source,
        economics: Economics | None = None,
        choices: Choices | None = None,
        payments: Source | None = None,
        events: Source | None = None,
    ) -> "Send":
        """Return this send with its grade from newer orders. Other money changes only the grade."""
        read, origin = self.rollout(orders, choices, payments, events), self.origin
        grade = audit(read.experiment, self.audience, economics or origin.economics, seed=origin.seed)
        other = None if economics == origin.economics else economics
        return replace(self, grade=grade, graded_with=other, campaign=self.as_campaign(read))

    def graded_on(self, outcomes: Experiment) -> "Send":
        """Return this send with its grade from a customer table, whose periods count from its day."""
        drawn = self.table[drawn_rows(self.table)].set_index("customer_id")
        own = outcomes.take(np.flatnonzero(pd.Index(outcomes.ids).isin(drawn.index)))
        drawn = drawn.reindex(own.ids)
        arms, chance = drawn["treatment"].to_numpy(bool), drawn["propensity"].to_numpy(float)
        own = replace(own, treated=arms, propensity=chance, design=ONE_BY_ONE, offers=(), offer=None)
        grade = audit(own, self.audience, self.origin.economics, seed=self.origin.seed)
        return replace(self, grade=grade, graded_with=None, campaign=self.as_campaign(Campaign(own)))

    def is_in(self, outcomes: Experiment) -> bool:
        """Return whether a table holds most of the customers whom chance decided on."""
        return bool(self.table["customer_id"][drawn_rows(self.table)].isin(outcomes.ids).mean() > 0.5)

    def rollout(
        self,
        orders: Source,
        choices: Choices | None = None,
        payments: Source | None = None,
        events: Source | None = None,
    ) -> Campaign:
        choices = choices or newer_choices(self.origin.choices)
        return read_rollout(self.audience, orders, self.day, choices, None, payments, events)

    def as_campaign(self, rollout: Campaign) -> Campaign:
        """Return its `rollout` with the traits that were scored, where it kept them, and not the log's."""
        if self.traits is None:
            return rollout
        traits = self.traits.set_index("customer_id").reindex(rollout.experiment.ids).reset_index(drop=True)
        return Campaign(replace(rollout.experiment, covariates=traits))


@dataclass(frozen=True)
class Ledger:
    """The running total of a campaign's sends."""

    sends: int
    recipients: int
    cost: float
    promised: float | None
    graded: int
    """The sends whose horizon has passed and that have a grade in money. The next two are of these alone."""
    promised_by_graded: float | None
    earned: Interval | None


def running_total(sends: Sequence[Send]) -> Ledger:
    """Add up what several sends cost, promised and earned.

    Parameters
    ----------
    sends : list of Send

    Returns
    -------
    Ledger
        Only sends with a final grade count towards what was `earned`.
    """

    def promised(each: Sequence[float | None]) -> float | None:
        return None if not each or None in each else float(sum(filter(None, each)))

    final = [send for send in sends if send.grade and not send.grade.interim and send.grade.per_unit is None]
    earned = None
    if final:
        each = np.array([[*vars(send.grade.earned).values()] for send in final if send.grade])
        # Sends that run at once share no customer, so their errors are independent.
        total, (below, above) = each[:, 0].sum(), np.linalg.norm(each[:, 1:] - each[:, :1], axis=0)
        earned = Interval(float(total), float(total - below), float(total + above))
    recipients, cost = sum(send.recipients for send in sends), sum(send.origin.spent or 0 for send in sends)
    in_all = promised([send.origin.promised for send in sends])
    by_graded = promised([send.grade.promised for send in final if send.grade])
    return Ledger(len(sends), recipients, cost, in_all, len(final), by_graded, earned)


def with_send(sends: Sequence[Send], new: Send) -> tuple[Send, ...]:
    """Return the sends in order of their days. One that is on record is never replaced."""
    if any(send.day == new.day for send in sends):
        raise InputError(
            f"A send of {new.day} is on record already. Choose another day, or delete that send if it never "
            "went out.",
            "sent",
        )
    made = new.origin.made
    if newer := [
        send.day for send in sends if made and send.day < new.day and made < (send.origin.made or "")
    ]:
        raise InputError(
            f"These orders were exported on {made}, before those of the send of {newer[-1]}. Export the "
            "orders again, up to today."
        )
    return tuple(sorted([*sends, new], key=lambda send: send.day))


def still_running(sends: Sequence[Send], day: str | None) -> list[Send]:
    """Return the sends whose recipients and holdouts must be left alone on `day`, or else today."""
    return [send for send in sends if (day or str(date.today())) < send.ends]


def running_lists(sends: Sequence[Send], day: str | None) -> list[SkipList]:
    """Return the recipients and holdouts of each send that is still running."""
    return [
        SkipList.of_audience(f"The send of {each.day}", each.audience) for each in still_running(sends, day)
    ]


def refuse_spoiled(campaign: Campaign, sends: Sequence[Send]) -> None:
    """Refuse a test whose periods go on after a send reached its controls."""
    experiment, enrolment = campaign.experiment, campaign.enrolment
    dates = enrolment or experiment.subscribers
    if not sends or dates is None or not dates.first_start or not dates.last_start:
        return
    end = periods_after(dates.last_start[:10], experiment.periods, experiment.period_length or "week")
    end = min(end, (enrolment and enrolment.exported) or end)
    controls = pa.array(experiment.ids[~experiment.treated], pa.string())
    for send in (send for send in sends if dates.first_start[:10] < send.day < end):
        sent = pa.array(send.table["customer_id"][sent_rows(send.table)], pa.string())
        if (reached := int((places_among(controls, sent) >= 0).sum())) > FEW_CONTROLS * len(controls):
            raise InputError(
                f"The send of {send.day} reached {reached:,} of the test's {len(controls):,} controls, so "
                "later orders no longer show what the offer does. End the log on "
                f"{periods_after(send.day, -1, 'day')}.",
                "log-end",
            )
