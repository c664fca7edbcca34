"""Customers to be scored, a batch at a time."""

from collections.abc import Iterator

from surrogate_core.domain.choices import Choices
from surrogate_core.domain.cohorts import Customers, Template
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.files.batches import read_batches
from surrogate_core.readers.files.pairs import open_file
from surrogate_core.readers.files.source import Source
from surrogate_core.readers.reading import customers_in
from surrogate_core.readers.scored_ids import scored_id_column
from surrogate_core.readers.subscriptions.scoring import lists_subscribers, read_subscribers
from surrogate_core.readers.table import listed


def read_customer_batches(source: Source, like: Template, choices: Choices) -> Iterator[Customers]:
    """Ids may repeat between batches."""
    if like.subscribers is not None:
        # A customer's subscriptions may lie anywhere in the file, so it is read whole.
        source = open_file("score", source, choices)
        if lists_subscribers(source, like):
            yield read_subscribers(source, like, choices)
            return
    column = None
    with choices.reading("score") as own:
        for table in read_batches(source, own.formats):
            if column is None:
                if missing := [name for name in like.levels if table.find(name) is None]:
                    raise InputError(f"{table.name} lacks {listed(missing, 30)}, which the model uses.")
                column = scored_id_column(table, like.levels, choices)
            yield customers_in(table, like, column, own.formats)
