"""Which rows are treated, which are control and which belong to another arm."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from surrogate_core.domain import limits
from surrogate_core.domain.arrays import Flags, Ints
from surrogate_core.domain.choices import Arms
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.cells.numbers import NO, YES
from surrogate_core.readers.table import Table, distinct, listed, spelling_key

CONTROL_LABELS = (*NO, "control")
TREATED_LABELS = (*YES, "treatment", "treated")
_TREATMENT = r"treat|test|expos|e?mail|coupon|offer|discount|contact|sent|send|target|promo|campaign|variant"
_UNTREATED = re.compile(
    r"control(?!l)|\b(ctrl|ctl|[gu]?cg)\b|kontroll?e?|t[ée]moin|h[oe]ld ?(out|back)|withh[oe]ld|placebo"
    rf"|\b(un|no ?|non ?|not ?|without )({_TREATMENT})\w*"
)
# As a flag's name these mean untreated. As a label they may mean outside the test.
_KEPT_OUT = re.compile(r"exclu(de|sion)\w*|suppress\w*")
_FILLER = re.compile(r"\b(group|groupe|gruppe|grupo|arm|cell|global|variant|\d+|[a-d])\b|\s")
_NEGATION = re.compile(r"\b(no|not|non|without|never)\b|^(non|not(?!i))")
_TREATED_TOO = re.compile(r"\b(vs|or|treat\w*|test|variant|exposed)\b")
_EITHER_WAY = re.compile(r"baseline|comparison|reference|skip|block|omit|ghost|\b(out|off|bau)\b")
_MAY_BE_CONTROL = re.compile(
    rf"^(0|false|none|nothing|usual)$|{_NEGATION.pattern}|baseline|reference|\bbau\b"
)
MOST_ARMS = 50
_NO_LABEL = ("", "-", "nan", "null", "n/a", "#n/a")


@dataclass(frozen=True, eq=False)
class ArmSplit:
    compared: Flags
    """Rows in any of the arms that were chosen."""
    treated: Flags
    notes: tuple[str, ...]
    arms: Arms
    """The labels, as the file spells them."""
    offer: Ints | None = None
    """With several offers, each row's place among them, or -1."""


def arm_labels(table: Table, column: str) -> tuple[str, ...]:
    """Each label once, whatever its case."""
    spellings = sorted(table.text(column).unique().to_pylist(), reverse=True)
    return tuple(sorted({label_key(label): label for label in spellings if label}.values()))


def split_arms(table: Table, column: str, arms: Arms) -> ArmSplit:
    words, codes = distinct(table.text(column))
    keys = np.array([label_key(word) for word in words.to_pylist()], dtype=object)
    table.refuse(column, np.isin(keys, _NO_LABEL)[codes], "the arm is blank. Fill it in or remove the row.")
    control, treated = _chosen_labels(table, column, arms)
    places = {label_key(label): place for place, label in enumerate(treated)}
    offer = np.array([places.get(key, -1) for key in keys], np.int8)[codes]
    compared = (offer >= 0) | (keys == label_key(control))[codes]
    others = int((~compared).sum())
    named = f"{', '.join(map(repr, (control, *treated[:-1])))} and {treated[-1]!r}"
    notes = (f"{table.name}: left out {others:,} rows in arms other than {named}.",) * bool(others)
    return ArmSplit(compared, offer >= 0, notes, Arms(control, treated), offer if treated[1:] else None)


def names_untreated(name: str) -> bool:
    """Such as `Holdout`, `is_control` and `No E-Mail`."""
    return bool(_UNTREATED.search(_words(name)))


def is_flag(labels: Iterable[str]) -> bool:
    return {*map(label_key, labels)} <= {*YES, *NO, ""}


def were_treated(table: Table, column: str | None, arms: Arms, their_column: str | None) -> Flags:
    """For a history, which may hold one arm only. `arms` are those of the experiment's `their_column`."""
    if column is None:
        return np.zeros(len(table), dtype=bool)
    words, codes = distinct(table.text(column))
    keys = [label_key(word) for word in words.to_pylist()]
    if is_flag(keys) and their_column is not None and table.find(their_column) != column:
        # What yes means in the experiment's column says nothing about another column.
        arms = Arms()
    if is_flag(keys) and _yes_is_treated(column) is not True:
        # Before any campaign nobody was held out, and nobody was treated either.
        if len({*keys} - {""}) < 2:
            return np.zeros(len(table), dtype=bool)
        if arms.control is None or label_key(arms.control) not in keys:
            arms = Arms(_chosen_labels(table, column, Arms())[0])
    if arms.control is not None and label_key(arms.control) in keys:
        return np.array([key not in ("", label_key(arms.control)) for key in keys])[codes]
    named = (*TREATED_LABELS, *map(label_key, arms.offers))
    return np.array([key in named for key in keys])[codes]


def only_one_arm(place: str, labels: Iterable[str]) -> InputError:
    return InputError(
        f"{place}: only one arm is present ({listed(labels)}), so there is no control group to compare with. "
        "Include both the treated customers and those who were left alone."
    )


def label_key(label: str) -> str:
    return re.sub(r"^(\d+)[.,]0+$", r"\1", spelling_key(str(label))).rstrip(".")


def _chosen_labels(table: Table, column: str, arms: Arms) -> tuple[str, tuple[str, ...]]:
    labels = arm_labels(table, column)
    place = f"{table.name}, column {column!r}"
    if len(labels) < 2:
        raise only_one_arm(place, labels)
    if len(labels) > MOST_ARMS:
        raise InputError(
            f"{place}: {len(labels):,} different values are too many to be arms. "
            "Choose the column that says who was treated.",
            "treatment",
        )
    by_key = {label_key(label): label for label in labels}
    for given in (arms.control, *arms.offers):
        if given is not None and label_key(given) not in by_key:
            raise InputError(
                f"{place}: no arm is called {given!r}. The labels are {listed(labels, MOST_ARMS)}."
            )
    control = None if arms.control is None else by_key[label_key(arms.control)]
    treated = tuple(by_key[label_key(given)] for given in arms.offers)
    limits.OFFERS.check(len(treated), place)
    if len({*treated}) < len(treated):
        raise InputError(f"{place}: an offer is named twice in {listed(treated)}.", "treated")
    if control in treated:
        raise InputError(f"{place}: {control!r} cannot be both arms. The labels are {listed(labels)}.")
    if control is None:
        others = tuple(label for label in labels if label not in treated)
        if not others:
            raise InputError(f"{place}: every arm is named as treated. One must be the control.", "treated")
        control = others[0] if len(others) == 1 else _usual_control(column, labels)
        if control not in others:
            question = f"{place}: the arms are {listed(labels, MOST_ARMS)}. Which is the control arm?"
            raise AmbiguityError(question, "control", column, others)
    assert control is not None
    if not treated:
        treated = tuple(label for label in labels if label != control)
        if len(treated) > 1:
            question = (
                f"{place}: which treated arm should be compared with {control!r}? "
                "With several, each customer gets the best offer or none."
            )
            raise AmbiguityError(question, "treated", column, treated)
    return control, treated


def _usual_control(column: str, labels: tuple[str, ...]) -> str | None:
    """The control arm, where the labels and the column's name leave no doubt."""
    if len(labels) != 2:
        # Beside `none`, `No discount` may be a mailing without one.
        named = [label for label in labels if names_untreated(label) or _MAY_BE_CONTROL.search(_words(label))]
        return (
            named[0] if len(named) == 1 and names_untreated(named[0]) and _only_untreated(named[0]) else None
        )
    yes_is_treated = _yes_is_treated(column) if is_flag(labels) else True
    if yes_is_treated is None:
        return None
    controls, treated = (CONTROL_LABELS, TREATED_LABELS) if yes_is_treated else (YES, NO)
    for control, other in (labels, labels[::-1]):
        if label_key(control) in controls and label_key(other) in treated:
            return control
        if names_untreated(control) and _only_untreated(control) and not names_untreated(other):
            return control
    return None


def _only_untreated(label: str) -> bool:
    """`Holdout group` is, and `Pest control` is not."""
    return not _FILLER.sub("", _UNTREATED.sub(" ", _words(label)))


def _yes_is_treated(column: str) -> bool | None:
    """None for a name such as `test_or_control` or `not_holdout`, which must be asked about."""
    words = _words(column)
    rest = _KEPT_OUT.sub(" ", _UNTREATED.sub(" ", words))
    if _NEGATION.search(rest) or (_EITHER_WAY if rest == words else _TREATED_TOO).search(rest):
        return None
    return rest == words


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold().replace("e-mail", "email")
    return re.sub(r"[\W_]+", " ", spaced).strip()
