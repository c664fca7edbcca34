"""Parts of a description inside other files, under the keys that `campaign.toml` has."""

from surrogate_core.project import keys
from surrogate_core.project.description import Description
from surrogate_core.project.formats.schema import Entry


def _part(name: str, *sections: keys.Section) -> Entry:
    return Entry(
        lambda node: getattr(keys.with_entries(keys.DEFAULTS, node), name),
        lambda value: keys.entries_of(Description(**{name: value}), *sections),
    )


CHOICES = _part("choices", *keys.READING)
ECONOMICS = _part("economics", keys.MONEY, keys.LIMITS, keys.GUARDRAILS)
