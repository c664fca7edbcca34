"""Find the id in a file of customers to score. Row numbers never stand in for it."""

from collections.abc import Iterable

from surrogate_core.domain.choices import Choices, Roles
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.files.layout import UNNAMED
from surrogate_core.readers.id_columns import NEARLY_UNIQUE
from surrogate_core.readers.roles import suggest_roles
from surrogate_core.readers.table import Table


def scored_id_column(table: Table, covariates: Iterable[str], choices: Choices) -> str:
    """Return the column that the user names, the test's own, or one that its name or contents give away."""
    if choices.scoring.customer is not None:
        return table.require(choices.scoring.customer)
    traits = tuple(filter(None, map(table.find, covariates)))
    given = Roles(customer=table.find(choices.roles.customer or ""), covariates=traits)
    if (column := suggest_roles(table, given, assignments=True).customer) is not None:
        return column
    head, problem = table.head(), f"{table.name}: no column is known to hold the customers' ids."
    spare = (name for name in table.columns if name not in traits and not name.startswith(UNNAMED))
    if unique := [name for name in spare if len(head.text(name).unique()) >= NEARLY_UNIQUE * len(head)]:
        raise AmbiguityError(f"{problem} Which one does?", "score-customer", None, tuple(unique))
    raise InputError(f"{problem} Add a column 'customer_id', by which a CRM knows them.", "score-customer")
