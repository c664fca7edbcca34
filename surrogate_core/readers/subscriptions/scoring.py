"""Customers to be scored, from an export of subscriptions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from surrogate_core.domain.arrays import Flags, Ints
from surrogate_core.domain.choices import NONE, UNLISTED, Choices
from surrogate_core.domain.cohorts import Customers, Experiment, Template
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.cells.dates import day_of, day_text
from surrogate_core.readers.cells.ids import places_among, read_unique_ids
from surrogate_core.readers.covariates import match_covariates
from surrogate_core.readers.files.pairs import open_file
from surrogate_core.readers.files.source import Source
from surrogate_core.readers.recorded.money import read_margins
from surrogate_core.readers.scored_ids import scored_id_column
from surrogate_core.readers.subscriptions import columns as names
from surrogate_core.readers.subscriptions.book import read_book
from surrogate_core.readers.subscriptions.dates import today_or, without_log_end
from surrogate_core.readers.subscriptions.groups import FEW, matching_column, with_listed
from surrogate_core.readers.subscriptions.traits import described, with_columns
from surrogate_core.readers.table import Table, listed


def lists_subscribers(table: Table, like: Template) -> bool:
    """Rather than covariates. An export of current subscribers has no cancel dates."""
    if (test := like.subscribers) is None or test.audience == "prospects":
        return False
    starts = table.find(test.start_column) or names.dated(
        table, *names.STARTS, *names.SIGN_UPS, *names.CREATED
    )
    priced = table.find(test.price_column or "") or names.named(table, *names.ANY_PRICE)
    return bool(starts and (priced or names.dated(table, *names.ENDS, *names.CANCELS)))


def read_current_subscribers(
    export: Source, source: Source | None, like: Template, choices: Choices
) -> Customers:
    """All in the export, or those whom `source` lists. That may be a newer export itself."""
    only = None if source is None else open_file("score", source, choices)
    if only is not None and lists_subscribers(only, like):
        return read_subscribers(only, like, without_log_end(choices))
    return read_subscribers(open_file("orders", export, choices), like, choices, only, "orders")


def read_subscribers(
    export: Table, like: Template, choices: Choices, only: Table | None = None, file: str = "score"
) -> Customers:
    """Those who could be sent the offer today, or those of them in `only`, described as the test's were."""
    test = like.subscribers
    if test is None or test.audience == "prospects":
        raise InputError("The test was not for subscribers. Score a file of ids and covariates.", "score")
    said = names.fitted_to(export, choices.subscriptions, test.choices)
    if test.price not in like.levels:
        said = replace(said, price=NONE)
    with choices.reading(file) as own:
        column = (
            (only is None and export.find(choices.scoring.customer or ""))
            or said.customer
            or export.find(choices.roles.customer or "")
            or names.subscriber_column(export, None)
            or (scored_id_column(export, like.levels, choices) if only is None else None)
        )
        if only is not None:
            named = only.find(choices.scoring.customer or choices.roles.customer or "")
            listed_by = names.subscriber_column(only, named) or scored_id_column(only, like.levels, choices)
            column = said.customer or matching_column(export, only.text(listed_by), column)[0]
        latest = today_or(test.last_day)
        book = read_book(
            export, names.find_columns(export, said), column, replace(own, subscriptions=said), latest
        )
        today = max(book.last_day, day_of(test.last_day) if own.order_rules.log_end is None else 0) + 1
        notes = [*export.notes, *book.notes]
        who: Ints = np.arange(len(book.ids))
        if only is not None:
            read_unique_ids(only, listed_by)
            book, who = with_listed(book, only, listed_by or "")
        current = book.has((book.end >= today) & ((book.start < today) | (test.audience == "new")))
        wanted = (~current & (book.first_start < today) if test.audience == "former" else current)[who]
        state = "have cancelled" if test.audience == "former" else "are subscribed"
        if not wanted.any():
            raise InputError(f"{export.name}: none of these customers {state} on {day_text(today - 1)}.")
        notes.append(
            f"{export.name}: the {wanted.sum():,} of {len(who):,} customers who {state} on "
            f"{day_text(today - 1)} are scored."
        )
        new = np.full(len(book.ids), test.audience == "new")
        table = described(book, np.where(new, book.first_start, today), new, [test.price]).take(who)
        ids = book.ids.take(who)
        if only is not None:
            table = with_columns(table, {name: only.cells[name] for name in only.columns})
            ids = only.text(listed_by or "").combine_chunks()
        table, ids = table.where(wanted), ids.filter(wanted)
        lacking = [name for name in like.levels if table.find(name) is None]
        covariates = match_covariates(
            table, {n: v for n, v in like.levels.items() if n not in lacking}, own.formats
        )
        money = read_margins(table, like.money.margin_column, like.money.cost_column, own.formats)
    theirs, known = _from_the_list(export, ids, lacking, like, choices.order_rules.unlisted_customers)
    if not known.all():
        notes.append(
            f"{(~known).sum():,} are not in the test and are not scored, for lack of {listed(lacking)}."
        )
    rows = np.flatnonzero(known)
    covariates = pd.concat([covariates, theirs], axis=1)[list(like.levels)].iloc[rows].reset_index(drop=True)
    return Customers(
        np.asarray(ids.take(rows).to_pylist(), dtype=object), covariates, tuple(notes), money.take(rows)
    )


def _from_the_list(
    export: Table, ids: pa.Array, lacking: list[str], like: Template, rule: str | None
) -> tuple[pd.DataFrame, Flags]:
    """The covariates that only the group list gave, and whom to keep."""
    kinds = {name: float if like.levels[name] is None else "str" for name in lacking}
    values, known = pd.DataFrame(np.nan, range(len(ids)), lacking).astype(kinds), np.zeros(len(ids), bool)
    if isinstance(like, Experiment) and lacking:
        places = places_among(ids, pa.array(like.ids, pa.string()))
        values, known = like.covariates[lacking].reindex(places).reset_index(drop=True), places >= 0
    if not lacking or rule == "score" or (rule is None and known.mean() >= 1 - FEW):
        return values, np.ones(len(ids), bool)
    problem = f"{export.name} lacks {listed(lacking)}, which the model uses. Add these columns"
    if not known.any():
        raise InputError(f"{problem}, or score everyone without them.", "unlisted-customers")
    if rule is None:
        question = (
            f"{problem}. Otherwise, should the {(~known).sum():,} outside the test be left out or scored?"
        )
        raise AmbiguityError(question, "unlisted-customers", lacking[0], UNLISTED)
    return values, known
