"""Which rows are treated, which are control and which belong to another arm."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from surrogate_core.domain.arrays import Flags
from surrogate_core.domain.choices import Arms
from surrogate_core.domain.errors import AmbiguityError, InputError
from surrogate_core.readers.table import Table, distinct, listed

CONTROL_LABELS = ("0", "false", "no", "control")
TREATED_LABELS = ("1", "true", "yes", "treatment", "treated")
MOST_ARMS = 50
_NO_LABEL = ("", "-", "nan", "null", "n/a", "#n/a")


@dataclass(frozen=True, eq=False)
class ArmSplit:
    compared: Flags
    """Rows in either of the two arms."""
    treated: Flags
    notes: tuple[str, ...]


def arm_labels(table: Table, column: str) -> tuple[str, ...]:
    """Each label once, whatever its case."""
    spellings = sorted(table.text(column).unique().to_pylist(), reverse=True)
    return tuple(sorted({label_key(label): label for label in spellings if label}.values()))


def split_arms(table: Table, column: str, arms: Arms) -> ArmSplit:
    words, codes = distinct(table.text(column))
    keys = np.array([label_key(word) for word in words.to_pylist()], dtype=object)
    table.refuse(column, np.isin(keys, _NO_LABEL)[codes], "the arm is blank. Fill it in or remove the row.")
    control, treated = _two_labels(table, column, arms)
    is_treated = (keys == label_key(treated))[codes]
    compared = is_treated | (keys == label_key(control))[codes]
    others = int((~compared).sum())
    note = f"{table.name}: left out {others:,} rows in arms other than {control!r} and {treated!r}."
    return ArmSplit(compared, is_treated, (note,) if others else ())


def label_key(label: str) -> str:
    plain = " ".join(unicodedata.normalize("NFKC", str(label)).casefold().split())
    return re.sub(r"^(\d+)[.,]0+$", r"\1", plain).rstrip(".")


def _two_labels(table: Table, column: str, arms: Arms) -> tuple[str, str]:
    labels = arm_labels(table, column)
    place = f"{table.name}, column {column!r}"
    if len(labels) < 2:
        raise InputError(
            f"{place}: only one arm is present ({listed(labels)}). Include treated and control customers."
        )
    if len(labels) > MOST_ARMS:
        raise InputError(
            f"{place}: {len(labels):,} different values are too many to be arms. "
            "Choose the column that says who was treated.",
            "treatment",
        )
    by_key = {label_key(label): label for label in labels}
    for given in (arms.control, arms.treated):
        if given is not None and label_key(given) not in by_key:
            raise InputError(
                f"{place}: no arm is called {given!r}. The labels are {listed(labels, MOST_ARMS)}."
            )
    control, treated = (
        None if given is None else by_key[label_key(given)] for given in (arms.control, arms.treated)
    )
    if control is not None and control == treated:
        raise InputError(f"{place}: {control!r} cannot be both arms. The labels are {listed(labels)}.")
    if control is None:
        others = tuple(label for label in labels if label != treated)
        usual = [label for label in others if label_key(label) in CONTROL_LABELS]
        usual_pair = len(labels) == 2 and len(usual) == 1 and not by_key.keys().isdisjoint(TREATED_LABELS)
        if len(others) > 1 and not usual_pair:
            question = f"{place}: the arms are {listed(labels, MOST_ARMS)}. Which is the control arm?"
            raise AmbiguityError(question, "control", column, others)
        control = usual[0] if usual_pair else others[0]
    if treated is None:
        others = tuple(label for label in labels if label != control)
        if len(others) > 1:
            question = f"{place}: which treated arm should be compared with {control!r}?"
            raise AmbiguityError(question, "treated", column, others)
        treated = others[0]
    return control, treated
