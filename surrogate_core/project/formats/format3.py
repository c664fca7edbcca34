"""Project format 3. Keys may be added, but never renamed or given another meaning.

A key is its field's name, so a field that is renamed needs `.of` here.
"""

from datetime import date

from surrogate_core.analysis.analysis import Analysis
from surrogate_core.analysis.results import GuardrailResult, OfferResults, Outliers
from surrogate_core.domain.arrays import Floats, Ints
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.choices import Arms
from surrogate_core.domain.cohorts import Customers, Experiment, History
from surrogate_core.domain.design import Design
from surrogate_core.domain.settings import IMPUTATIONS, Method, Settings, Unsaved, name_of
from surrogate_core.domain.subscribers import Subscribers
from surrogate_core.estimation.library import Library
from surrogate_core.estimation.programs.program import Step
from surrogate_core.estimation.results import Scored
from surrogate_core.inference.borrowing import Borrowed
from surrogate_core.inference.scores import DRScores, EffectScores
from surrogate_core.policy.economics import Economics
from surrogate_core.project.audience import Draws, ExportedAudience
from surrogate_core.project.formats.schema import (
    ARRAY,
    IDS,
    MATRIX,
    NAMES,
    NUMBER,
    NUMBER_LIST,
    NUMBERS,
    TEXT,
    Entry,
    Records,
    array,
    by_name,
    checked,
    one_or_several,
    optional,
    scalar,
    several,
)
from surrogate_core.project.project import Project
from surrogate_core.project.sends import Send

DAY = Entry(lambda node: str(date.fromisoformat(node)))
ARM = scalar(str, int, bool)
# A learner or an imputer that the user passed as an object is saved by its name alone.
MODEL_NAME = Entry(
    lambda node: Unsaved(TEXT.read(node["custom"])) if isinstance(node, dict) else TEXT.read(node),
    lambda value: value if isinstance(value, str) else {"custom": name_of(value)},
)

# What was learned from past campaigns has arrays of any shape, which `consistency` tries out.
learned = Records({Floats: NUMBER_LIST, Ints: NUMBER_LIST})
learned(Step, inputs=several(scalar(int, str)), arrays=by_name(ARRAY))
LIBRARY = learned(Library, levels=by_name(optional(NAMES)))

describe = Records({Library: LIBRARY, Borrowed: learned(Borrowed, terms=MATRIX, own=NUMBERS)})
describe(Arms, control=optional(ARM), treated=optional(one_or_several(ARM)))
describe(Settings, imputation=NAMES, learner=several(MODEL_NAME), t0=scalar(str, int), imputer=MODEL_NAME)
describe(Economics, **dict.fromkeys(["cost", "discount", "coupon_amount"], one_or_several(NUMBER)))
describe(
    Subscribers,
    audience=checked(("new", "existing", "former", "prospects").__contains__),
    **dict.fromkeys(["first_start", "last_start", "last_day"], DAY),
)
describe(Design, cluster=optional(IDS), stratum=optional(IDS))
describe(Experiment, ids=IDS, outcomes=MATRIX, signals=by_name(MATRIX), current_rule=optional(array("bfiu")))
describe(History, outcomes=MATRIX, signals=by_name(MATRIX))
describe(Customers, ids=IDS)
describe(Campaign, lead_in=optional(MATRIX))

describe(Method, imputation=checked(IMPUTATIONS.__contains__))
describe(EffectScores, ["directions", "deviations"])
describe(DRScores, spending=optional(MATRIX))
describe(OfferResults, spending=MATRIX)
describe(GuardrailResult, risks=MATRIX)
describe(Outliers, ids=IDS)
describe(Analysis, ["terms", "campaign"])
describe(
    Scored,
    ids=IDS,
    scores=MATRIX,
    effects=MATRIX,
    predictions=MATRIX,
    **dict.fromkeys(["spending", "risks"], optional(MATRIX)),
)
describe(Draws, ids=IDS)

describe(Send, day=DAY)

EXPERIMENTS = several(describe.known[Experiment])
PAST = Entry(
    lambda node: (LIBRARY if isinstance(node, dict) else EXPERIMENTS).read(node),
    lambda value: (LIBRARY if isinstance(value, Library) else EXPERIMENTS).write(value),
)
AUDIENCE = describe(ExportedAudience, effects=optional(MATRIX))
PROJECT = describe(Project, audience=optional(AUDIENCE).of("exported"), past=PAST)
