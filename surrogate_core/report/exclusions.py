"""Who is left out of an audience, and why a list must not be sent, in words."""

from surrogate_core.project.exclusions import REASONS, LeftOut
from surrogate_core.project.origin import Origin
from surrogate_core.project.project import Project
from surrogate_core.readers.table import listed
from surrogate_core.report.formatting import counted

_WHY = {
    "skipped": "on your opt-out or skip lists",
    "earlier_send": "in earlier sends that are still running",
    "running_test": "in the test, which is still running",
    "cancelled": "who cancelled",
    "unlike": "unlike those tested",
    "no_contact": "without a usable address or phone number",
}


def left_out_sentences(left_out: LeftOut) -> list[str]:
    """Return one sentence for each reason that applies to anyone."""
    why = _WHY | {
        "unlike": f"{_WHY['unlike']}, being outside the test's range in {listed(left_out.unlike_in, 3)}"
    }
    why = why if left_out.unlike_in else _WHY
    counts = {reason: getattr(left_out, reason) for reason in REASONS}
    return [
        f"Left out {counted(count, 'customer')} {why[reason]}." for reason, count in counts.items() if count
    ]


def not_for_sending(origin: Origin) -> str | None:
    """Return why an audience's recipients must not be sent to as they are; None if they may."""
    words = []
    if origin.spoils_test:
        end = f"the test ends on {origin.test_ends}" if origin.test_ends else "the test ends"
        words.append(
            f"This list is not for sending until {end}: these are the test's own customers, and an offer to "
            "either arm would spoil it. Score other customers to send now."
        )
    if origin.numbered:
        words.append(
            "The test has no ids, so the list gives row numbers, which no CRM knows. Add the customers' ids "
            "before you send."
        )
    return " ".join(words) or None


def audience_notes(project: Project) -> list[str]:
    """Return all that must be said beside a project's recipients."""
    found = project.exclusions
    if found.refusal is not None:
        return [found.refusal.message]
    warning = not_for_sending(project.origin) if project.plan.recipients.any() else None
    return [*filter(None, [warning]), *left_out_sentences(found.counts), *found.notes]
