"""Early signals from a customer table, wide or long, on the periods of its outcomes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from surrogate_core.domain import limits
from surrogate_core.domain.arrays import Flags, Floats
from surrogate_core.domain.choices import NONE, Formats, Roles
from surrogate_core.domain.cohorts import Experiment, Signals
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.cells.numbers import GAPS, NO, YES, is_one_of, read_numbers
from surrogate_core.readers.covariates import column_kind
from surrogate_core.readers.outcomes import blank_between, long_places, period_length
from surrogate_core.readers.period_names import PeriodRun, period_runs, whole_run
from surrogate_core.readers.role_names import taken_columns
from surrogate_core.readers.signal_names import SignalColumns, named_signals, possible_signals
from surrogate_core.readers.table import Table, distinct, listed, name_key
from surrogate_core.readers.unsuited import changing

NOT_IN_THE_PAST = "it does not vary among past customers, so they cannot show what it is worth"
_TICKS = (*YES, "x", "✓", "✔")


@dataclass(frozen=True, eq=False)
class SignalTable:
    """A table whose outcomes have been read."""

    whole: Table
    each: Table
    """With one row a customer."""
    roles: Roles
    outcomes: Floats
    kept: Flags
    formats: Formats

    def is_dated(self, signal: SignalColumns) -> bool:
        """Whether the table itself says to which periods the values belong."""
        if signal.run is not None:
            return len(signal.columns) > 1 or self.shares_unit(signal.run)
        customer = self.roles.customer
        return bool(self.roles.period and customer and changing(self.whole, signal.columns, customer))

    def shares_unit(self, run: PeriodRun) -> bool:
        own = period_length(self.whole, self.roles, self.formats)
        return own is None or run.unit in (None, "period", own)

    def read(self, signal: SignalColumns, period: int) -> tuple[Floats, int]:
        """The values, and how many blanks were taken for 0. `period` is for a signal that states none."""
        first, columns = signal.period or period, signal.columns
        if signal.run is not None and self.is_dated(signal):
            first = self._first_period(signal, signal.run)
            columns, first = columns[max(1 - first, 0) :], max(first, 1)
        if signal.run is None and self.is_dated(signal):
            customers, periods = long_places(self.whole, self.roles, self.formats)
            values, first = np.full((len(self.each), periods.max() + 1), np.nan), 1
            values[customers, periods] = _numbers(self.whole, columns[0], self.formats)
        else:
            values = np.column_stack([_numbers(self.each, column, self.formats) for column in columns])
        limits.PERIODS.check(first - 1 + values.shape[1], self.whole.name)
        limits.CELLS.check(len(values) * (first - 1 + values.shape[1]), self.whole.name)
        return self._settled(values[self.kept], first)

    def _first_period(self, signal: SignalColumns, run: PeriodRun) -> int:
        """Below 1 for a run that begins before the outcomes."""
        problem, own = None, whole_run(self.roles.outcomes)
        first = run.numbers[0] - (own.numbers[0] - 1 if own and not own.calendar_unit else 0)
        if not self.shares_unit(run):
            problem = f"counts {run.unit}s, unlike the outcome. Add it up over the outcome's periods."
        elif (np.diff(run.numbers) != 1).any():
            problem = "skips a period. Add what is missing."
        elif signal.period is not None:
            first = signal.period
        elif (
            run.calendar_unit
            and own
            and own.label(0) in (labels := [*map(run.label, range(len(run.columns)))])
        ):
            first = 1 - labels.index(own.label(0))
        elif run.calendar_unit or first + len(run.columns) <= 1:
            problem = (
                "does not hold the outcome's first period. If it was measured after the start, "
                f"give the period of its first column, as in {signal.entry + '=1'!r}."
            )
        if problem:
            raise InputError(f"{self.whole.name}: the signal {signal.entry!r} {problem}", "signals")
        return first

    def _settled(self, values: Floats, first: int) -> tuple[Floats, int]:
        blank = np.isnan(values)
        reached = int(np.flatnonzero(~blank.all(axis=0)).max(initial=0)) + 1
        values, blank = values[:, :reached], blank[:, :reached]
        # A pivot table or a column of ticks writes no zeros.
        all_zero = self.formats.blank_periods == "zero" or not (values == 0).any()
        zero = blank if all_zero else blank_between(values)
        values = np.pad(np.where(zero, 0.0, values), [(0, 0), (first - 1, 0)])
        # A formula also writes 0 for a week that a late starter has not reached.
        places = np.arange(values.shape[1]).clip(max=self.outcomes.shape[1] - 1)
        unseen = np.isnan(self.outcomes[:, places])[self.kept]
        values[unseen] = np.nan
        return values, int((zero & ~unseen[:, first - 1 :]).sum())


def shared_signals(test: SignalTable, past: Table, vouched: set[str | None]) -> list[SignalColumns]:
    """Further runs of the campaign's periods, or changing columns of a long table, that `past` has too."""
    table, roles = test.whole, test.roles
    taken = taken_columns(roles) | vouched
    theirs = {name_key(each.name): each.run for each in possible_signals(past.columns)}
    if roles.period and roles.customer:
        spare = [name for name in table.columns if name not in taken and name not in roles.covariates]
        numbers = [
            name for name in spare if name_key(name) in theirs and column_kind(table, name) == "number"
        ]
        found = [SignalColumns(name, (name,)) for name in changing(table, tuple(numbers), roles.customer)]
    elif own := whole_run(roles.outcomes):

        def is_periods(run: PeriodRun) -> bool:
            # After one period, only the history shows that a column begins a run.
            other = theirs[name_key(run.subject)] if len(run.columns) == len(own.columns) == 1 else None
            rank = (other or run).rank
            return (rank > 2 or (rank > 0 and run.unit == own.unit)) and test.shares_unit(run)

        runs = [run for run in period_runs(table.columns) if name_key(run.subject) in theirs]
        found = [SignalColumns.of(run) for run in runs if not taken & {*run.columns} and is_periods(run)]
    else:
        return []
    return list({name_key(each.name): each for each in found}.values())[: limits.SIGNALS.most]


def with_signals(
    experiment: Experiment, test: SignalTable, signals: list[SignalColumns], asked: bool
) -> tuple[Experiment, tuple[str, ...]]:
    """A signal that was not `asked` for is no reason to refuse a file, or to ask about it."""
    read, notes, noun = {}, [], experiment.period_noun
    for signal in signals:
        try:
            values, zeros = test.read(signal, experiment.periods)
        except InputError as error:
            if asked:
                raise
            notes.append(f"{signal.entry!r} is not used as a signal. {error.message}")
            continue
        reason = untaught(varies(values[~experiment.treated]), varies(values[experiment.treated]))
        if not asked and _is_clock(values):
            reason = "it only counts time"
        if reason:
            notes += unused_signals(experiment.source, {signal.name: reason})
            continue
        read[signal.name] = values
        notes += _blank_notes(experiment.source, signal.name, zeros)
        if signal.period is None and not test.is_dated(signal):
            notes.append(
                f"{experiment.source}: the signal {signal.name!r} has no date, so it counts as known only "
                f"after {noun} {experiment.periods}, the last observed. No earlier T0 uses it, and neither "
                f"does a finished test. If it was known sooner, give its {noun}, "
                f"as in {signal.name + '=1'!r}."
            )
    return replace(experiment, signals=read), tuple(notes)


def signals_like(table: Table, like: Experiment, entries: tuple[str, ...]) -> dict[str, SignalColumns]:
    """A history's columns for the test's signals: as the user named them, or else by their name."""
    traits = set(map(table.find, like.levels))
    found = possible_signals([column for column in table.columns if column not in traits])
    by_name = {name_key(each.name): each for each in (*found, *named_signals(table, entries))}
    return {name: by_name[name_key(name)] for name in like.signals if name_key(name) in by_name}


def past_signals(
    past: SignalTable, like: Experiment, found: Mapping[str, SignalColumns], asked: bool
) -> tuple[Signals, tuple[str, ...]]:
    """Those of the test's signals that a history can teach."""
    read, notes, source = {}, [], past.whole.name
    for name, theirs in like.signals.items():
        signal = found.get(name)
        try:
            if signal is None or {*signal.columns} & {*past.roles.outcomes}:
                raise _lacking(source, name, "")
            if not past.is_dated(signal) and np.nan_to_num(theirs[:, :-1]).any():
                raise _lacking(source, name, " period by period")
            values, zeros = past.read(signal, theirs.shape[1])
        except InputError as error:
            if asked:
                raise
            notes.append(f"{name!r} is not used as a signal. {error.message}")
            continue
        if varies(values[:, : theirs.shape[1]]):
            read[name] = values
            notes += _blank_notes(source, name, zeros)
        else:
            notes += unused_signals(source, {name: NOT_IN_THE_PAST})
    return read, tuple(notes)


def asked_for(roles: Roles) -> tuple[str, ...]:
    return () if NONE in roles.signals else roles.signals


def untaught(in_control: bool, in_treated: bool) -> str | None:
    """Why a signal's worth cannot be learned, given the arms in which it varies."""
    if in_control:
        return None if in_treated else "it varies only in the control group"
    if not in_treated:
        return "it does not vary within either group"
    return (
        "it varies only among the treated, as opens of the campaign's own mail do, "
        "so untreated customers cannot show what it is worth"
    )


def varies(values: Floats) -> bool:
    return bool(len(values) and (np.fmax.reduce(values) > np.fmin.reduce(values)).any())


def unused_signals(source: str, reasons: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(
        f"{source}: not used as a signal, since {reason}: "
        f"{listed(name for name in reasons if reasons[name] == reason)}."
        for reason in dict.fromkeys(reasons.values())
    )


def _lacking(source: str, name: str, how: str) -> InputError:
    return InputError(
        f"{source} lacks the signal {name!r}{how}, and only past customers can show what it is worth. "
        "Add it under the same name, or leave it out of the signals.",
        "signals",
    )


def _blank_notes(source: str, name: str, zeros: int) -> list[str]:
    return [f"{source}: {zeros:,} blanks of the signal {name!r} count as 0."] * bool(zeros)


def _is_clock(values: Floats) -> bool:
    """As the calendar week is, which moves everyone on by the same step."""
    steps = np.diff(values[:1000])
    steps = steps[~np.isnan(steps)]
    return bool(len(steps) and (usual := np.median(steps)) and (steps == usual).mean() > 0.8)


def _numbers(table: Table, column: str, formats: Formats) -> Floats:
    """A signal may also be ticked, or hold Y and N."""
    marks = (*_TICKS, *NO, *GAPS)
    if table.holds_text(column) and is_one_of(table.head().text(column), marks).all():
        words, codes = distinct(table.text(column))
        if is_one_of(words, marks).all():
            return np.where(is_one_of(words, GAPS), np.nan, is_one_of(words, _TICKS))[codes]
    return read_numbers(table, column, formats)
