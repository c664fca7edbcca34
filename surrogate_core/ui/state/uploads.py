"""Uploaded files, and one attempt to read them into a campaign."""

from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

from surrogate_core.analysis.execution import Progress
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import UNDECIDED, Choices, OrderColumns, Roles
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.project.description import Description, Files
from surrogate_core.project.questions import OpenQuestion, open_questions
from surrogate_core.project.steps import read_data
from surrogate_core.readers.arms import MOST_ARMS, arm_labels
from surrogate_core.readers.files.pairs import open_file
from surrogate_core.readers.files.source import Handover, NamedBytes
from surrogate_core.readers.orders.columns import suggest_order_columns
from surrogate_core.readers.period_names import period_runs
from surrogate_core.readers.role_names import taken_columns
from surrogate_core.readers.roles import suggest_roles
from surrogate_core.readers.subscriptions.columns import holds_subscriptions
from surrogate_core.readers.subscriptions.groups import roles_in
from surrogate_core.readers.table import Table, name_key
from surrogate_core.ui.state import carrying, lapsing
from surrogate_core.ui.state.jobs import explained

PREVIEW_ROWS = 20


@dataclass(frozen=True, eq=False)
class Upload:
    customers: NamedBytes
    """The experiment's table, or the assignment list that goes with `orders`."""
    history: NamedBytes | None = None
    orders: NamedBytes | None = None
    choices: Choices = UNDECIDED
    """Only what the user decided; the rest is suggested afresh at each reading."""
    described: Description | None = None
    """What the user said beside the choices. Its settings and money apply once the files have been read."""
    undated_start: str | None = None
    """The start, should the group list have no dates."""
    config: NamedBytes | None = None
    """The campaign.toml that has been applied to these choices."""
    events: NamedBytes | None = None
    payments: NamedBytes | None = None

    @property
    def files(self) -> Files:
        names: dict[str, Any] = {file: source.name for file, source in self.sources.items()}
        return Files(**names)

    @property
    def sources(self) -> dict[str, NamedBytes]:
        """By the key of each file. The one with the arms comes first."""
        history = {"history": self.history} if self.history else {}
        history |= {"payments": self.payments} if self.payments else {}
        if self.orders is not None:
            events = {"events": self.events} if self.events else {}
            return {"assignments": self.customers, "orders": self.orders} | history | events
        return {"experiment": self.customers} | history


@dataclass(frozen=True, eq=False)
class Attempt:
    """As much as could be read, so that the user can put right what could not."""

    upload: Upload
    heads: dict[str, Table] = field(default_factory=dict)
    """The first rows of each file that could be opened."""
    roles: Roles = UNDECIDED.roles
    arms: tuple[str, ...] = ()
    order_columns: OrderColumns = UNDECIDED.order_columns
    campaign: Campaign | None = None
    problem: str | None = None
    question: AmbiguityError | None = None
    notices: tuple[str, ...] = ()
    """What became of things that the user had set."""
    earlier: "Attempt | None" = None
    """Whose answers are still to be fitted to these files, once they can be opened."""
    open_questions: tuple[OpenQuestion, ...] = ()
    """`question` and those that follow it."""
    swapped: tuple[str, ...] = ()
    """The two files that the problem says to give the other way round."""

    @property
    def of_subscriptions(self) -> bool:
        file = "experiment" if self.upload.orders is None else "orders"
        if self.upload.payments is not None:
            return file in self.heads
        return file in self.heads and holds_subscriptions(
            self.heads[file], self.upload.choices, file == "orders"
        )

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that describe a customer: of the file with the arms, and of subscriptions beside it."""
        export = self.heads["orders"].columns if self.of_subscriptions and "orders" in self.heads else ()
        return tuple(dict.fromkeys((*next(iter(self.heads.values())).columns, *export)))

    def offered(self, key: str) -> list[str]:
        """The columns, labels or sheets that a key of the description can name."""
        if key in ("control", "treated"):
            return list(self.arms)
        if key == "signals":
            return self._possible_signals()
        if key == "guardrail":
            found = self.campaign.experiment.guardrails if self.campaign else ()
            taken = taken_columns(replace(self.roles, ignore=(), guardrail_columns=()))
            return [*dict.fromkeys([*found, *(column for column in self.columns if column not in taken)])]
        if key.endswith("-sheet"):
            return list(self.heads[key.removesuffix("-sheet")].sheets)
        head = self.heads.get(carrying.file_of(key, self.upload.sources) or "")
        return [] if head is None else list(head.columns)

    def _possible_signals(self) -> list[str]:
        if self.upload.orders is not None:
            return list(self.campaign.experiment.signals if self.campaign else ())
        taken = taken_columns(replace(self.roles, ignore=(), signal_columns=()))
        spare = [column for column in self.columns if column not in taken]
        runs = [run for run in period_runs(spare) if len(run.columns) > 1]
        in_runs = {column for run in runs for column in run.columns}
        return [*(run.name for run in runs), *(column for column in spare if column not in in_runs)]


def attempt_reading(upload: Upload, progress: Progress, earlier: Attempt | None = None) -> Attempt:
    """`earlier` is the attempt that the upload's choices come from, before its files or columns changed."""
    attempt = _attempt(upload, progress, earlier)
    if attempt.question is None:
        return attempt

    def read(choices: Choices) -> Campaign:
        again = _attempt(replace(attempt.upload, choices=choices), lambda share, step: None, attempt.earlier)
        if again.campaign is None:
            raise again.question or InputError(str(again.problem))
        return again.campaign

    progress(0.7, "Looking for further questions")
    return replace(attempt, open_questions=open_questions(attempt.question, attempt.upload.choices, read))


def _attempt(upload: Upload, progress: Progress, earlier: Attempt | None) -> Attempt:
    choices = upload.choices
    attempt = Attempt(upload, roles=choices.roles, order_columns=choices.order_columns, earlier=earlier)
    try:
        tables: dict[str, Table] = {}
        for file, source in upload.sources.items():
            progress(0.05 + 0.15 * len(tables), f"Opening {source.name}")
            beside = (upload.customers, next(iter(tables.values()))) if tables else None
            tables[file] = open_file(file, source, replace(choices, rows=UNDECIDED.rows), beside)
            attempt = replace(attempt, heads=attempt.heads | {file: tables[file].sample(PREVIEW_ROWS)})
        if earlier is not None:
            attempt = _with_answers_of(earlier, attempt, tables)
        tables = {file: open_file(file, each, attempt.upload.choices) for file, each in tables.items()}
        attempt = _with_start(_with_columns(attempt, tables))
        choices, table, orders = attempt.upload.choices, next(iter(tables.values())), tables.get("orders")
        progress(0.5, "Checking the columns" if orders is None else "Counting orders")
        log = None if orders is None else Handover(tables.pop("orders"))
        del orders
        events = Handover(tables.pop("events")) if "events" in tables else None
        campaign = read_data(table, tables.get("history"), log, choices, events, tables.get("payments"))
        read = campaign.choices.roles
        roles = replace(
            attempt.roles, covariates=read.covariates, discount=read.discount, coupons_used=read.coupons_used
        )
        return replace(attempt, campaign=campaign, roles=roles, order_columns=campaign.choices.order_columns)
    except AmbiguityError as asked:
        # A copy, because the traceback would keep the whole table in memory.
        return replace(attempt, question=copy(asked))
    except InputError as error:
        swapped = error.options if len({*error.options} & {*upload.sources}) == 2 else ()
        return replace(attempt, problem=explained(error), swapped=swapped)


def _with_columns(attempt: Attempt, tables: dict[str, Table]) -> Attempt:
    """With the columns that the reader will take for the roles that were not given."""
    table, orders, said = next(iter(tables.values())), tables.get("orders"), attempt.upload.choices
    if attempt.of_subscriptions:
        roles, columns = roles_in(table, said.roles, orders), said.order_columns
    else:
        roles = suggest_roles(table, said.roles, assignments=orders is not None)
        columns = said.order_columns if orders is None else suggest_order_columns(orders, said.order_columns)
    return replace(attempt, roles=roles, arms=_arms(table, roles), order_columns=columns)


def _with_answers_of(earlier: Attempt, attempt: Attempt, tables: dict[str, Table]) -> Attempt:
    """Keep those that still fit: whose columns exist, and which are still about the same thing."""
    upload, before = attempt.upload, earlier.upload.sources
    changed = {file for file, source in before.items() if source != upload.sources.get(file)}
    choices, notices = upload.choices, list[str]()
    if changed & {"orders", "experiment"}:
        choices, notices = carrying.without_log_end(choices)
    if changed:
        choices, words = carrying.fitted_to(choices, tables, earlier.heads)
        notices += words
    found = _with_columns(replace(attempt, upload=replace(upload, choices=choices)), tables)
    choices, words = lapsing.without_lapsed(_reading(earlier, earlier.heads), _reading(found, tables))
    return replace(attempt, upload=replace(upload, choices=choices), notices=(*notices, *words), earlier=None)


def _reading(attempt: Attempt, tables: dict[str, Table]) -> lapsing.Reading:
    said = attempt.upload.choices
    found = replace(said, roles=attempt.roles, order_columns=attempt.order_columns)
    return lapsing.Reading(attempt.upload.sources, tables, said, found)


def _with_start(attempt: Attempt) -> Attempt:
    upload, rules = attempt.upload, attempt.upload.choices.order_rules
    column = attempt.roles.start
    if upload.undated_start is None or rules.start is not None or (column and rules.start_from == "list"):
        return attempt
    # A column that is only called Date may not be the start. Given both, the reader asks which holds.
    if column is not None and name_key(column) not in ("date", "timestamp"):
        notice = (
            f"The group list has its own dates, so the campaign start {upload.undated_start} is not used."
        )
        return replace(attempt, notices=(*attempt.notices, notice))
    choices = replace(
        upload.choices,
        roles=replace(upload.choices.roles, start=column),
        order_rules=replace(rules, start=upload.undated_start),
    )
    return replace(attempt, upload=replace(upload, choices=choices))


def _arms(table: Table, roles: Roles) -> tuple[str, ...]:
    labels = () if roles.treatment is None else arm_labels(table, roles.treatment)
    return labels if len(labels) <= MOST_ARMS else ()
