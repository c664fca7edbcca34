"""Copies for display that speak in the unit of time which the user stated, such as weeks for periods."""

from dataclasses import replace

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.finding import Finding
from surrogate_core.project.project import Project

# These checks speak of periods, and quote none of the user's columns.
OF_PERIODS = ("surrogacy", "index_accuracy")


def campaign_in(unit: str | None, campaign: Campaign) -> Campaign:
    if unit in (None, campaign.experiment.period_length):
        return campaign
    return replace(campaign, experiment=replace(campaign.experiment, period_length=unit))


def analysis_in(unit: str | None, analysis: Analysis) -> Analysis:
    if unit is None or unit == (before := analysis.experiment.period_noun):
        return analysis
    return replace(
        analysis,
        experiment=replace(analysis.experiment, period_length=unit),
        findings=tuple(_reworded(finding, before, unit) for finding in analysis.findings),
    )


def shown_findings(project: Project) -> list[Finding]:
    before = project.finished_analysis().experiment.period_noun
    return [_reworded(each, before, project.economics.period_unit or before) for each in project.findings]


def _reworded(finding: Finding, before: str, unit: str) -> Finding:
    def words(text: str) -> str:
        return text.replace(before, unit).replace(before.capitalize(), unit.capitalize())

    if evidence := finding.evidence:
        finding = replace(finding, evidence=replace(evidence, label_axis=words(evidence.label_axis)))
    if finding.code not in OF_PERIODS:
        return finding
    return replace(
        finding, title=words(finding.title), message=words(finding.message), advice=words(finding.advice)
    )
