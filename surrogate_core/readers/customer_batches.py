"""Customers to be scored, a batch at a time."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from surrogate_core.domain.choices import Choices
from surrogate_core.domain.cohorts import Customers, Template
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.files.batches import read_batches
from surrogate_core.readers.files.pairs import open_file
from surrogate_core.readers.files.source import Source
from surrogate_core.readers.reading import customer_column, customers_in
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
    before, column = 0, None
    with choices.reading("score") as own:
        for table in read_batches(source, own.formats):
            if not before:
                if missing := [name for name in like.levels if table.find(name) is None]:
                    raise InputError(f"{table.name} lacks {listed(missing, 30)}, which the model uses.")
                named = choices.roles.customer
                column = customer_column(table, like, named and table.find(named))
            batch = customers_in(table, like, column, own.formats)
            if column is None:
                batch = replace(batch, ids=(np.arange(len(batch)) + before + 1).astype(str).astype(object))
            before += len(batch)
            yield batch
