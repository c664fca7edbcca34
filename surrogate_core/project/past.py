"""Past campaigns as they come: tables, group lists beside a log, saved projects and sends."""

import os
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa

from surrogate_core.checks.past import admitted, follows, periods_before
from surrogate_core.domain import limits
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.design import ONE_BY_ONE
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.project.audience import read_audience
from surrogate_core.project.formats.archive import MANIFEST, open_project
from surrogate_core.project.formats.send_folder import read_send, send_folders
from surrogate_core.project.project import Project
from surrogate_core.project.sends import Send
from surrogate_core.project.skipping import AUDIENCE_COLUMNS
from surrogate_core.readers.files.memory import release_memory
from surrogate_core.readers.files.pairs import open_file
from surrogate_core.readers.files.source import NamedBytes, Source, read_table
from surrogate_core.readers.orders.log import OrderLog, read_order_log
from surrogate_core.readers.past import about, is_group_list, read_past_list, read_past_table

PastSource: TypeAlias = Source | Experiment | Project | Send


@dataclass(eq=False)
class PastReader:
    """Reads past campaigns for one test, and gathers notes on them."""

    test: Campaign
    horizon: int | None
    orders: Source | None
    events: Source | None
    notes: tuple[str, ...] = ()

    def read(self, sources: Sequence[PastSource]) -> Iterator[Experiment]:
        limits.PAST.check(len(sources), "Past campaigns")
        customers = 0
        for source in sources:
            with about(name := _name(source), self.test.choices):
                found = self._campaigns(source, name)
            limits.PAST_CUSTOMERS.check(customers := customers + sum(map(len, found)), "Past campaigns")
            release_memory()
            yield from found

    def _campaigns(self, source: PastSource, name: str) -> list[Experiment]:
        if isinstance(source, Experiment):
            return [source]
        if isinstance(source, Send):
            return self._sent(source)
        if isinstance(source, Project):
            return [self._aligned(source.campaign, name)]
        if isinstance(source, str | os.PathLike) and (folders := send_folders(Path(source))):
            return self._sends([read_send(folder, whole=True) for folder in folders])
        if isinstance(source, str | os.PathLike | NamedBytes) and _is_project(source):
            return [self._aligned(open_project(source).campaign, name)]
        table = open_file("past", source, self.test.choices)
        if {*AUDIENCE_COLUMNS} <= {*table.columns} and not any(
            map(table.find, self.test.choices.roles.outcomes)
        ):
            return self._sent(Send.of(read_audience(source, self.test.choices.formats)))
        if self.orders is None or not is_group_list(table, self.test):
            read = read_past_table(table, self.test)
        elif self.test.enrolment is None:
            read = read_past_list(table, self.test, self.orders, None)
        else:
            read = read_past_list(table, self.test, self._log, self._events)
            if self._overlaps(read):
                # Each customer keeps the periods that ended before the test's start.
                log = replace(self._log, end=int(pd.Timestamp(self.test.experiment.launch or "").timestamp()))
                read = read_past_list(table, self.test, log, self._events)
            read = replace(read, enrolment=read.enrolment and replace(read.enrolment, last_start=None))
        own = self.test.experiment.source
        self.notes += tuple(
            note
            for note in read.notes
            if table.name in note and note.replace(name, own) not in self.test.notes
        )
        return [self._aligned(read, table.name)]

    def _sends(self, sends: Sequence[Send]) -> list[Experiment]:
        """A folder's latest sends are always still running, so those that cannot teach are only named."""
        found, refusals = list[Experiment](), []
        for send in sends:
            try:
                admitted(self.test.experiment, own := self._sent(send), self.horizon)
                found += own
            except AmbiguityError:
                raise
            except InputError as refusal:
                refusals.append(refusal)
        if not found:
            raise refusals[0]
        self.notes += tuple(f"Not learned from: {each.message}" for each in refusals)
        return found

    def _sent(self, send: Send) -> list[Experiment]:
        name = _name(send)
        if not send.can_be_graded:
            raise InputError(
                f"The {name} had no holdout and explored no one, so nothing in it was randomized."
            )
        campaign = send.campaign
        if self.orders is not None and (not campaign or not send.grade or send.grade.interim):
            campaign = send.as_campaign(send.rollout(self.orders))
        if campaign is None:
            raise InputError(f"The {name} has no outcomes yet. Grade it, or give the order log.", "orders")
        whole = self._aligned(campaign, name)
        if not send.origin.offers:
            return [whole]
        # Each customer was drawn for one offer, so each offer has controls of its own.
        offers = send.table.set_index("customer_id")["offer"].reindex(whole.ids).reset_index(drop=True)
        return [
            replace(whole, design=ONE_BY_ONE, source=f"{name} ({label})").take(rows.to_numpy())
            for label, rows in offers.groupby(offers).groups.items()
        ]

    def _overlaps(self, past: Campaign) -> bool:
        """Return whether a campaign began in time, and some of its customers ran on into the test."""
        test, experiment = self.test.experiment, past.experiment
        last = periods_before(test, experiment, past.enrolment.last_start if past.enrolment else None)
        return periods_before(test, experiment) > 0 and last < experiment.outcomes.shape[1]

    def _aligned(self, past: Campaign, name: str) -> Experiment:
        """Return a campaign's test as it stood at this test's start, with prior orders over the same span."""
        test, experiment = self.test.experiment, replace(past.experiment, source=name)
        dates = past.enrolment or experiment.subscribers
        if dates and dates.last_start and not follows(test, experiment.launch, self.horizon):
            periods = max(periods_before(test, experiment, dates.last_start), 1)
            experiment = replace(experiment, outcomes=experiment.outcomes[:, :periods])
        if (then := _days_seen(past)) and (now := _days_seen(self.test)) and then != now:
            covariates = experiment.covariates.copy(deep=False)
            covariates[covariates.columns.intersection(["prior_orders", "prior_spend"])] *= now / then
            experiment = replace(experiment, covariates=covariates)
            self.notes += (f"{name}: prior orders and spend cover {then:,} days, and are scaled to {now:,}.",)
        return experiment

    @cached_property
    def _log(self) -> OrderLog:
        assert self.orders is not None
        ids, enrolment = pa.array(self.test.experiment.ids, pa.string()), self.test.enrolment
        return read_order_log(
            self.orders, self.test.choices, ids, habits=enrolment.habits if enrolment else ()
        )

    @cached_property
    def _events(self) -> Source | None:
        return (
            None if self.events is None else read_table(self.events, self.test.choices.formats_of("events"))
        )


def _days_seen(campaign: Campaign) -> int | None:
    """Return the span of existing customers' prior orders and spend, if a log gave them."""
    dates, days = campaign.enrolment, campaign.choices.order_rules.lookback_days
    if dates is None or dates.new_customers or not (days and dates.log_begin and dates.first_start):
        return None
    return min(days, (pd.Timestamp(dates.first_start) - pd.Timestamp(dates.log_begin)).days)


def _name(source: PastSource) -> str:
    if isinstance(source, Project | Experiment):
        return (source.campaign.experiment if isinstance(source, Project) else source).source
    if isinstance(source, Send):
        return f"send of {source.day}"
    if isinstance(source, str | os.PathLike):
        return Path(source).resolve().name if Path(source).is_dir() else Path(source).name
    return "data frame" if isinstance(source, pd.DataFrame) else getattr(source, "name", "a past campaign")


def _is_project(source: str | os.PathLike[str] | NamedBytes) -> bool:
    with (
        suppress(OSError, zipfile.BadZipFile),
        zipfile.ZipFile(BytesIO(source.data) if isinstance(source, NamedBytes) else source) as archive,
    ):
        return MANIFEST in archive.namelist()
    return False
