"""Whether each row was paid for, from its status."""

import re
import unicodedata

import numpy as np

from surrogate_core.domain.arrays import Flags, Ints
from surrogate_core.domain.choices import STATUS_MEANINGS, OrderColumns, OrderRules
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.cells.numbers import GAPS, NO, YES, is_one_of
from surrogate_core.readers.finder import named
from surrogate_core.readers.orders.columns import STATUSES
from surrogate_core.readers.orders.exports import Export
from surrogate_core.readers.orders.identifiers import NO_PARENT, words_of
from surrogate_core.readers.orders.states import BLANK, State
from surrogate_core.readers.table import Table, listed, name_key

# The first pattern to fit decides. `pending`, `open` and `closed` are in none: shops mean different things.
_MEANINGS = {
    "paid": r"^part\w* (refund|return)|(refund|return)\w* (in )?part"
    r"|^(fully |payment |order )?(paid|completed?|succe\w+|settled|captured|approved|confirmed)$"
    r"|^(part\w* )?(fulfilled|shipped|delivered|dispatched)$"
    r"|^(purchased?|sale|sold|payment|charged?|order|ok|done|finished|processing|processed|in transit)$"
    r"|^awaiting (shipment|fulfil+ment|pickup)$"
    r"|^(payment received|picked up|out for delivery|ready for pickup)$"
    r"|^(komplett |vollständig )?(bezahlt|abgeschlossen|versendet|versandt|(aus)?geliefert|zugestellt)$"
    r"|^teil\w* ?(rück)?erstattet$",
    "unsure": r"(refund|return|cancel)\w* (request|pending|fail|denied|declin|reject)"
    r"|part|^(not?|non) ?(ref|ret|can)",
    "unpaid": r"fail|declin|denied|incomplete|requires|blocked|expired|error|reject|abandon|draft|unpaid"
    r"|not paid|uncollect|uncaptured|(pending|awaiting) payment|payment pending"
    r"|^(unbezahlt|nicht bezahlt|fehlgeschlagen|abgelehnt)$",
    "cancelled": r"cancel|void|^(storniert|storno|abgebrochen)$",
    "refunded": r"refund(?!able)|return(?!ing|able)|charge.?back|reversed"
    r"|^((zu)?rück)?erstattet$|^retourniert$",
}
_PAID_FLAG = dict.fromkeys(YES, "paid") | dict.fromkeys(NO, "unpaid")
_KINDS = ("event_type", "transaction_type", "type", "order_type", "sale_kind", "kind", "record_type")
_REFUND_KIND = re.compile(r"(shop order |partial |payment )?(refund|return|charge ?back|credit (note|memo))")
_SALE_KIND = re.compile(r"purchase|sale|payment|charge|order|invoice")
_MOST_KINDS = 20


def read_statuses(
    table: Table, columns: OrderColumns, export: Export, rules: OrderRules, has_amount: Flags | None
) -> tuple[Ints | None, Flags | None, tuple[str, ...]]:
    """Each row's `State`, the rows that record a refund whatever the sign of their amount, and notes.

    `has_amount` is set for an export in which only that tells a sale.
    """
    state, refund_row, notes = None, None, []
    if columns.status is not None:
        labels, codes = _labels(table, columns.status)
        meanings = _place(table, columns.status, labels, codes, export, rules)
        state = np.array([_state(meaning, rules) for meaning in meanings], np.int8)[codes]
        counted = {State.COUNTED, *[State.REFUNDED] * (rules.refunded_orders == "count")}
        paid = {word for word, each in zip(labels, meanings, strict=True) if _state(each, rules) in counted}
        if columns.parent is not None:
            # Without a parent, the status `refund` may stand on the sale itself.
            parents, places = words_of(table, columns.parent)
            refund_row = _refund_kind(labels)[codes] & ~is_one_of(parents, NO_PARENT)[places]
        if has_amount is None:
            notes.append(f"{table.name}: statuses that count as orders: {listed(sorted(paid)) or 'none'}.")
    elif rules.exclude_statuses or rules.status_meanings:
        raise InputError(f"{table.name}: there is no status column. Name it.", "order-status")
    if has_amount is not None:
        state = np.where(has_amount, 0 if state is None else state, State.EXCLUDED_STATUS).astype(np.int8)
    taken = (*columns.ignore, columns.status)
    unnamed = [column for column in table.columns if column not in taken and _tells_kinds(table, column)]
    for column in {*named(table, (*_KINDS, "event_name"), columns.ignore), *unnamed}:
        labels, codes = _labels(table, column)
        if (refunds := _refund_kind(labels)).any():
            refund_row = refunds[codes] if refund_row is None else refund_row | refunds[codes]
    # An order may be paid by one status and cancelled by another.
    for column in named(
        table, (*STATUSES, "state", "estado", "paid", "is_paid"), (columns.status, *columns.ignore)
    ):
        labels, codes = _labels(table, column)
        flags = _PAID_FLAG if name_key(column).endswith("paid") and columns.status is None else {}
        said = _said(rules)
        meanings = [
            said.get(name_key(word)) or flags.get(word) or usual_meaning(word) or "" for word in labels
        ]
        other = np.array([_state(meaning, rules) for meaning in meanings], np.int8)[codes]
        state = other if state is None else np.maximum(state, other)
    return state, refund_row, tuple(notes)


def _tells_kinds(table: Table, column: str) -> bool:
    """Whether a column of any name marks sales with a word such as `sale`, and so may mark refunds too."""
    if len(words := table.head().text(column).unique()) > _MOST_KINDS:
        return False
    labels = [word.casefold() for word in words.to_pylist()]
    return any(_SALE_KIND.fullmatch(_plain(label)) for label in labels)


def _labels(table: Table, column: str) -> tuple[list[str], Ints]:
    words, codes = words_of(table, column)
    return [label.casefold() for label in words.to_pylist()], codes


def _refund_kind(labels: list[str]) -> Flags:
    return np.array([bool(_REFUND_KIND.fullmatch(_plain(label))) for label in labels])


def _plain(label: str) -> str:
    return re.sub(r"[\W_]+", " ", unicodedata.normalize("NFKC", label).removeprefix("wc-")).strip()


def usual_meaning(label: str) -> str | None:
    """What a status in lower case means in every shop, or None."""
    found = (meaning for meaning, pattern in _MEANINGS.items() if re.search(pattern, _plain(label)))
    return None if (meaning := next(found, None)) == "unsure" else meaning


def _said(rules: OrderRules) -> dict[str, str]:
    pairs = (entry.rpartition("=") for entry in rules.status_meanings)
    said = {name_key(status): meaning for status, _, meaning in pairs}
    return said | dict.fromkeys(map(name_key, rules.exclude_statuses), "excluded")


def _place(
    table: Table, column: str, labels: list[str], codes: Ints, export: Export, rules: OrderRules
) -> list[str]:
    """Each label's meaning: as the user says, else as the export has it, else as the word goes."""
    for status in rules.exclude_statuses:
        if name_key(status) not in map(name_key, labels):
            raise InputError(
                f"{table.name}, column {column!r}: no order has the status {status!r}. "
                f"The statuses are {listed(sorted(set(labels)))}."
            )
    own = {status: meaning for meaning, statuses in export.statuses.items() for status in statuses}
    own |= _PAID_FLAG if name_key(column).endswith("paid") else {}
    said = _said(rules)
    # An analytics export has a row for every page view too.
    events = export.sales == "event" or (name_key(column) == "eventname" and "purchase" in labels)

    def meaning_of(label: str) -> str | None:
        if known := said.get(name_key(label)) or own.get(_plain(label)):
            return known
        if export.sales == "amount":
            return "paid"
        if events:
            return {"purchase": "paid", "refund": "refunded"}.get(label, "excluded")
        return "" if label in GAPS else usual_meaning(label)

    meanings = list(map(meaning_of, labels))
    if unplaced := [place for place, meaning in enumerate(meanings) if meaning is None]:
        rows = np.bincount(codes)
        first, *others = dict.fromkeys(labels[place] for place in sorted(unplaced, key=lambda at: -rows[at]))
        count = sum(rows[place] for place in unplaced if labels[place] == first)
        raise AmbiguityError(
            f"{table.name}, column {column!r}: the status {first!r} is on {count:,} of {len(table):,} rows. "
            "Were those orders paid?" + f" The same goes for {listed(others)}." * bool(others),
            "status-means",
            column,
            tuple(f"{first}={meaning}" for meaning in STATUS_MEANINGS),
        )
    return [meaning or "" for meaning in meanings]


def _state(meaning: str, rules: OrderRules) -> int:
    rule, state = {
        "": ("exclude", BLANK),
        "paid": ("count", State.COUNTED),
        "unpaid": (rules.failed_orders, State.FAILED),
        "cancelled": (rules.cancelled_orders, State.CANCELLED),
        # Merging applies the rule on refunds, since such a row may be the refund and not the order.
        "refunded": ("exclude", State.REFUNDED),
        "excluded": ("exclude", State.EXCLUDED_STATUS),
    }[meaning]
    return state if rule == "exclude" else State.COUNTED
