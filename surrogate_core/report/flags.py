"""The checks that a reader must see with the answer."""

from collections.abc import Iterable

from surrogate_core.analysis.results import Failure
from surrogate_core.domain.finding import Finding
from surrogate_core.report.names import LEVEL_NAMES, method_name


def flagged(findings: Iterable[Finding]) -> list[Finding]:
    """Return the gravest first. One that withholds the advice is left out, since the answer quotes it."""
    shown = (each for each in findings if each.flagged and not each.withholds)
    return sorted(shown, key=lambda each: each.level != "problem")


def flagged_sentences(findings: Iterable[Finding], failures: Iterable[Failure]) -> list[str]:
    return [
        f"{LEVEL_NAMES[each.level]}: {each.title}. {each.message} {each.advice}".strip()
        for each in flagged(findings)
    ] + [f"No result for {method_name(each.method)}: {each.reason}" for each in failures]
