"""The team's own rule or score against each method, on the same customers."""

import pandas as pd

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.measured import TOC_SHARES
from surrogate_core.domain.errors import InputError
from surrogate_core.domain.settings import Method
from surrogate_core.inference.intervals import Interval
from surrogate_core.inference.paired import autoc_lead
from surrogate_core.inference.ranking import Ranking
from surrogate_core.policy.economics import NO_COSTS, Economics
from surrogate_core.policy.rival import priority_of


def has_rival(analysis: Analysis) -> bool:
    return analysis.experiment.current_rule is not None and analysis.withheld is None


def rival_ranking(analysis: Analysis) -> Ranking:
    if analysis.withheld is not None or (rule := analysis.experiment.current_rule) is None:
        raise InputError(analysis.withheld or "The experiment has no current rule.", "current-rule-column")
    return Ranking(priority_of(rule))


def rival_autoc(analysis: Analysis) -> Interval:
    return analysis.benefit.band(rival_ranking(analysis).autoc)[0]


def autoc_over_rival(analysis: Analysis, method: Method | None = None) -> Interval:
    return autoc_lead(analysis.benefit, analysis.result(method).ranking, rival_ranking(analysis))


def rival_toc(analysis: Analysis) -> pd.DataFrame:
    """Return the TOC curve of the team's own score.

    Parameters
    ----------
    analysis : Analysis
        Of a test whose `current_rule` is a score.

    Returns
    -------
    DataFrame
    """
    ranking = rival_ranking(analysis)
    band = analysis.benefit.band(lambda scores, cluster: ranking.toc(scores, TOC_SHARES, cluster))
    return pd.DataFrame({"share": TOC_SHARES, **band.columns("toc")})


def compare_rival(analysis: Analysis, economics: Economics = NO_COSTS) -> pd.DataFrame:
    """One row a method. The leads over the rival are paired; that in profit is the advised audience's.

    Parameters
    ----------
    analysis : Analysis
        Of a test that has a `current_rule`.
    economics : Economics, optional
        The margin and costs.

    Returns
    -------
    DataFrame
    """
    rows, autoc = [], rival_autoc(analysis)
    for method in analysis.methods:
        rival = analysis.decide(economics, method).rival
        assert rival is not None
        rows.append(
            {"imputation": method.imputation, "learner": method.learner, "standing": rival.standing}
            | rival.lead.columns("profit_lead")
            | autoc_over_rival(analysis, method).columns("autoc_lead")
            | {"cut": rival.cut, "rival_share": rival.treated.mean()}
            | rival.gain.columns("rival_gain")
            | autoc.columns("rival_autoc")
        )
    return pd.DataFrame(rows)
