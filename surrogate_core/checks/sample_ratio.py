"""Whether the arms have their planned sizes. If not, rows were lost, and the arms no longer compare."""

from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.finding import Evidence, Finding, Point
from surrogate_core.readers.design.split import worst_split


def sample_ratio(experiment: Experiment) -> Finding:
    if (split := worst_split(experiment)) is None:
        message = "The split changed gradually, so lost rows would not show in the arms' sizes."
        return Finding("sample_ratio", "skipped", "No planned split to check", message)
    design, arms, share, guessed = experiment.design, split.treated, split.planned, split.guessed
    treated = experiment.treated[design.units(len(experiment))]
    whom = ("customers" if design.cluster is None else "groups") + " in one wave" * split.of_wave
    points = Point("Share", "Planned", share), Point("Share", "In the data", float(arms.mean()))
    evidence = Evidence("bars", "Split", "Share treated", points)
    found = f"Of {len(arms):,} {whom}, {arms.mean():.1%} were treated"
    plan = f"{'the nearest usual split is' if guessed else 'the plan was'} {100 * share:.3g}%"
    if not split.misses_plan:
        return Finding("sample_ratio", "ok", "The split is as planned", f"{found}, and {plan}.", "", evidence)
    gap = f"which fits no usual split (the nearest is {100 * share:.3g}%)" if guessed else f"but {plan}"
    return Finding(
        "sample_ratio",
        "problem",
        "Rows seem to be missing from one arm",
        f"{found}, {gap}. Chance does not explain that, so the arms may no longer be comparable.",
        "Likely causes: an export of delivered, opened or active customers only; bounces, opt-outs "
        "or duplicates "
        "removed from one arm; a join that dropped those without orders. Export everyone who was "
        "assigned. If "
        f"this split was intended, give {treated.mean():.3g} as the planned share.",
        evidence,
        withholds=True,
    )
