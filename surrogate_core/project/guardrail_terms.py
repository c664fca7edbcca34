"""Guardrails' costs and limits as the values of a key: `20`, `none` or `unsubscribed=20`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from surrogate_core.domain.choices import NONE
from surrogate_core.domain.errors import InputError
from surrogate_core.policy.economics import Economics, Guardrail
from surrogate_core.readers.table import listed, name_key

# Stands for the one guardrail that the data will show.
UNNAMED = ""


def written(economics: Economics, term: str) -> tuple[str, ...]:
    """Return each `cost` or `limit` with its guardrail's name, so that it cannot pass to another."""
    return tuple(
        f"{each.name}=" * bool(each.name) + (NONE if value is None else repr(float(value)).removesuffix(".0"))
        for each in economics.guardrails
        if (value := getattr(each, term)) is not None or (term == "cost" and not each.is_heeded)
    )


def with_terms(economics: Economics, term: str, values: Sequence[object], names: Sequence[str]) -> Economics:
    """Replace every `cost` or `limit`. Values without a name are those of `names`, in order."""
    key, parts = f"guardrail-{term}", [str(value).rpartition("=") for value in values]
    if not all(name for name, _, _ in parts):
        if any(name for name, _, _ in parts) or len(parts) != max(len(names), 1):
            have = f"the guardrails are {listed(names)}" if names else "no guardrail is named"
            raise InputError(
                f"{key} has {len(parts)} value{'s' * (len(parts) > 1)}, and {have}. Give one value for each "
                f"guardrail in their order, with {NONE} for one that has no {term}, or write each as NAME=X.",
                key,
                "guardrail",
            )
        parts = [(name, "=", part[2]) for name, part in zip(names or [UNNAMED], parts, strict=True)]
    cleared: dict[str, Any] = {term: None}
    found = {each.name: replace(each, **cleared) for each in economics.guardrails}
    for name, _, text in parts:
        try:
            change: dict[str, Any] = {term: None if text.casefold() == NONE else float(text)}
        except ValueError:
            raise InputError(f"{key} is {text!r}; it must be a number such as 2.5, or {NONE}.", key) from None
        found[name] = replace(found.get(name, Guardrail(name)), **change)
    return replace(economics, guardrails=tuple(found.values()))


def matched(economics: Economics, names: Sequence[str]) -> Economics:
    """Return the economics with each guardrail under the name that it has in the data."""
    spelled, found = {name_key(name): name for name in names}, dict[str, Guardrail]()
    for each in economics.guardrails:
        if each.name == UNNAMED and each.is_heeded and len(names) != 1:
            raise InputError(
                "A guardrail's cost or limit is given without its name, and the data shows "
                f"{listed(names) if names else 'no guardrail'}. Name the column that it is for.",
                "guardrail",
            )
        name = each.name or next(iter(names), UNNAMED)
        name = name if name in names else spelled.get(name_key(name), name)
        said: dict[str, Any] = {term: value for term, value in vars(each).items() if value is not None}
        found[name] = replace(replace(found.get(name, each), **said), name=name)
    return replace(economics, guardrails=tuple(found.values()))
