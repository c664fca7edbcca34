"""Give a campaign that has been read its design, from the data and from what the user said."""

from dataclasses import replace

import numpy as np
import pandas as pd

from surrogate_core.domain.arrays import Flags, Ints
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import NONE, Choices
from surrogate_core.domain.cohorts import Experiment
from surrogate_core.domain.design import Design
from surrogate_core.domain.errors import InputError
from surrogate_core.readers.arms import ArmSplit, arm_labels
from surrogate_core.readers.design.chances import arms_follow, two_arm_chance, with_mean
from surrogate_core.readers.design.clusters import (
    AND,
    as_clusters,
    find_clusters,
    group_codes,
    parts_of,
    unit_codes,
)
from surrogate_core.readers.design.direction import is_lower_better, outcome_name
from surrogate_core.readers.design.draws import (
    ask_about_buyers,
    ask_about_draw,
    ask_about_selection,
    ask_about_tests,
)
from surrogate_core.readers.design.later_columns import LISTS_EVERYONE, judge_columns, require_earlier
from surrogate_core.readers.design.waves import ask_about_ids, comparable, find_strata
from surrogate_core.readers.rival import with_rival
from surrogate_core.readers.role_names import EITHER_SIDE, taken_columns
from surrogate_core.readers.table import Table, listed, unused_notes


def with_design(campaign: Campaign, table: Table, split: ArmSplit, kept: Flags, given: Choices) -> Campaign:
    """`kept` marks the experiment's rows in `table`, which has one row a customer."""
    choices, roles = campaign.choices, campaign.choices.roles
    timing = timings(table, given)
    design = _design(table, kept, campaign.experiment, choices, timing)
    unused = len(arm_labels(table, roles.treatment or "")) - 1 - len(split.arms.offers)
    design = replace(design, other_arms=max(0, unused))
    experiment = replace(
        _directed(campaign.experiment, choices), design=design, numbered=roles.customer is None
    )
    notes = []
    if (recorded := experiment.propensity) is not None:
        chance = two_arm_chance(recorded, experiment.treated, int((~split.compared).sum()), experiment.offer)
        if not arms_follow(chance, experiment.treated):
            raise InputError(
                f"{table.name}, column {roles.propensity!r}: the treated share does not follow it, so it is "
                "not the chance of treatment. If it is a score of your own, name it as the current rule or "
                "as a covariate. Otherwise leave it out.",
                "current-rule-column",
                "covariates",
                "ignore",
            )
        chance = chance if design.planned_share is None else with_mean(chance, design.planned_share)
        if not np.allclose(chance, recorded, atol=0.005):
            experiment = replace(experiment, propensity=chance)
            notes.append(
                f"the recorded chance is rescaled to {'any offer' if experiment.offers else 'these two arms'}"
                f", to {chance.mean():.0%} on average."
            )
    if (rule := roles.current_rule) is not None:
        formats = choices.formats_of("assignments") if campaign.enrolment else choices.formats
        order = given.design.rule_order
        experiment, read = with_rival(experiment, table.where(kept), rule, order, timing.get(rule), formats)
        notes += read
    if design.stratum is not None and not (both := _in_full_waves(experiment, design.stratum)).all():
        if not both.any():
            raise InputError(
                f"{table.name}: no wave of {listed(design.stratum_columns)} holds every offer and the "
                "control. Analyse each offer on its own.",
                "treated",
            )
        lack = "lacked an arm" if experiment.offers else "had only one arm"
        experiment = experiment.take(np.flatnonzero(both))
        notes.append(f"left out {(~both).sum():,} customers from waves that {lack}.")

    unfit = {name: "it was measured after the start" for name, before in timing.items() if not before}
    unfit |= {design.cluster_column: "its groups were randomized"} if design.cluster_column else {}
    # Naming a column as a covariate vouches for it.
    settled = {*unfit, *timing, *design.stratum_columns, *map(table.find, given.roles.covariates)}
    doubtful = [name for name in roles.covariates if name not in settled and name in experiment.covariates]
    # Beside a single outcome, orders or spend are as often the campaign's as last year's.
    suspects = table.all_of(EITHER_SIDE) if len(roles.outcomes) == 1 and roles.period is None else []
    for name, verdict in judge_columns(experiment, doubtful, suspects).items():
        require_earlier(table.name, name, None, verdict.reason if verdict.ask else None, LISTS_EVERYONE)
        unfit[name] = verdict.reason
    unfit = {name: reason for name, reason in unfit.items() if name in experiment.covariates}

    history = campaign.history
    if unfit:
        experiment = replace(experiment, covariates=experiment.covariates.drop(columns=list(unfit)))
        history = history and replace(history, covariates=history.covariates.drop(columns=list(unfit)))
    if roles.treatment and roles.treatment not in timing:
        ask_about_selection(table, roles.treatment, experiment)
        ask_about_buyers(table, roles.treatment, experiment)
    roles = replace(roles, covariates=tuple(name for name in roles.covariates if name not in unfit))
    return replace(
        campaign,
        experiment=experiment,
        history=history,
        notes=(
            *campaign.notes,
            *(f"{table.name}: {note}" for note in notes),
            *unused_notes(table.name, unfit),
        ),
        choices=replace(choices, roles=roles),
    )


def timings(table: Table, given: Choices) -> dict[str, bool]:
    """For each column whose timing the user stated, whether it was known before the start."""
    said = (entry.rpartition("=") for entry in given.design.timing)
    return {column: when == "before" for name, _, when in said if (column := table.find(name))}


def _arms(experiment: Experiment) -> list[Flags]:
    """The treated, and then those with each of several offers."""
    return [experiment.treated, *map(experiment.given, range(len(experiment.offers)))]


def _in_full_waves(experiment: Experiment, stratum: Ints) -> Flags:
    return np.all([comparable(stratum, arm) for arm in _arms(experiment)], axis=0)


def _directed(experiment: Experiment, choices: Choices) -> Experiment:
    column, lower = next(iter(choices.roles.outcomes), ""), choices.design.lower_is_better
    lower = is_lower_better(experiment.source, column) if lower is None else lower
    name = outcome_name(column, experiment.in_money)
    if lower and name is None:
        name = "losses" if experiment.in_money else "events"
    return replace(experiment, lower_is_better=lower, outcome_name=name)


def _design(
    whole: Table, kept: Flags, experiment: Experiment, choices: Choices, timing: dict[str, bool]
) -> Design:
    table, roles, said, treated = whole.where(kept), choices.roles, choices.design, experiment.treated
    taken = taken_columns(replace(roles, start=None, ignore=()))
    spare = [column for column in table.columns if column not in taken and timing.get(column, True)]
    stated = {*timing, *filter(None, [said.waves and table.find(said.waves)])}
    unexplained = [column for column in spare if column not in (*stated, *roles.ignore)]
    if (offer := experiment.offer) is not None:
        # A column that only describes each offer is neither a wave nor a group.
        spare = [
            name for name in spare if pd.Series(group_codes(table, name)).groupby(offer).nunique().max() > 1
        ]

    cluster = (
        find_clusters(table, spare, treated, roles.ignore)
        if said.cluster is None
        else _named(table, said.cluster)
    )
    design = Design(planned_share=said.planned_share)
    if cluster is not None and cluster != roles.customer:
        codes = as_clusters(unit_codes(table, cluster, treated))
        design = replace(design, cluster=codes, cluster_column=cluster)
    test = replace(experiment, design=design)
    ask_about_tests(whole, kept, roles, unexplained, test)
    if design.cluster is None and roles.propensity is None:
        ask_about_draw(table, roles.treatment or "", [name for name in unexplained if name in spare], test)
    if roles.propensity is not None or said.waves == NONE:
        return design
    formats = choices.formats_of("assignments") if roles.start else choices.formats
    columns = [name for name in spare if name != cluster and (name in stated or name not in roles.ignore)]
    if roles.customer is not None and timing.get(roles.customer):
        columns.append(roles.customer)
    if said.waves is not None:
        columns = [table.require(said.waves)]
    found = [find_strata(table, columns, stated, roles.start, test, arm, formats) for arm in _arms(test)]
    parts = [stratum for stratum, _ in found if stratum is not None]
    stratum = np.unique(parts, axis=1, return_inverse=True)[1] if parts[1:] else next(iter(parts), None)
    used = tuple(dict.fromkeys(name for _, names in found for name in names))
    if roles.customer and roles.customer not in timing and design.cluster is None and said.waves is None:
        ask_about_ids(table, roles.customer, replace(test, design=replace(design, stratum=stratum)))
    return replace(design, stratum=stratum, stratum_columns=used)


def _named(table: Table, name: str) -> str | None:
    return None if name == NONE and table.find(name) is None else AND.join(parts_of(table, name))
