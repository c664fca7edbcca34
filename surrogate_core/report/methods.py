"""Which method is in use, and which does best, in at most 30 words."""

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.domain.settings import Method, Settings
from surrogate_core.report.formatting import counted
from surrogate_core.report.names import method_name


def planned_method(settings: Settings, withheld: bool) -> str:
    if withheld:
        return "No method can be judged, because the test's groups cannot be compared. Results says why."
    method = settings.methods[0]
    suits = " It suits most campaigns, so you need change nothing here." * (method == Method())
    return f"The list will come from {_named(method)}.{suits}"


def method_answer(analysis: Analysis, of_one_offer: bool = False) -> str:
    used, count, leaders = analysis.methods[0], len(analysis.methods), analysis.leading_group()
    source, here = f"The list comes from {_named(used)}.", " for this offer" * of_one_offer
    if count == 1:
        autoc = analysis.so_far.autoc()
        how = "clearly better" if autoc.low > 0 else "worse" if autoc.high < 0 else "not clearly better"
        so_far = " so far" * (analysis.evaluated_on == "projected")
        return f"{source} Its ranking of customers{here} is {how} than chance{so_far}."
    if analysis.evaluated_on == "projected":
        horizon = counted(analysis.horizon, analysis.experiment.period_noun)
        return f"{source} None of the {count} methods can be named best until all {horizon} are observed."
    best = f"Of {count} methods, {_named(leaders[0])} ranks customers best{here}"
    lead = "and its lead is clear" if len(leaders) == 1 else "but its lead may be luck"
    if used == leaders[0]:
        return f"{best}, {lead}. The list comes from it."
    return f"{best}, {lead}. The one in use is {'not ' * (used in leaders)}clearly worse."


def _named(method: Method) -> str:
    return "the " * (method == Method()) + method_name(method)
