"""What the outcome is called, and whether more of it is better."""

import re

from surrogate_core.domain.errors import AmbiguityError
from surrogate_core.readers.design.names import says, words_of

BAD = (
    r"churn|cancel|unsub|opt(ed)? ?out|default|complain|refund|charge ?back|attrit|laps|delinq|fraud|bounce|"
    r"drop(ped)? ?out|abandon|no ?show|arrears|overdue|uninstall|deactivat|terminat|defect|spam|dispute|"
    r"k(ü|ue)ndig|gek(ü|ue)ndigt|abwander|storn|retoure|r(é|e)sili|d(é|e)sabonn|baja"
)
# A return may be a parcel or a customer who came back.
DOUBTFUL = (
    r"return|left\b|leav|los[st]|cost|late\b|miss|fail|error|ticket|calls?\b|claim|closed|exit|inactiv|dormant|"
    r"downgrad|unpaid|debt|wait|delay|incident|readmi|death|died|absen|stop|unemploy|days (to|until)|time to|"
    r"quit|expir|withdr|declin|reject|disenrol|unenrol|unfollow|delet|suspend|paus|write ?off|charge ?off|"
    r"(non?|not|never|didn ?t|un) ?(renew|retain|pay|activ|buy|bought|purchas|conver)"
)
# As in not_churned, days_to_cancel or abandoned_cart_recovered.
TURNING = (
    r"not?\b(?! show)|non|never|without|free\b|avoid|prevent|save|net\b|after|excl|less\b|until|"
    r"till|(?<=\w )to\b|before|recover|reactivat|w[io]n ?back|(?<!charge )back\b|retain|retention|resol|"
    r"revers|conver|purchas|revenue|sales"
)
_PERIOD_WORDS = (
    r"\b(\d+|periods?|weeks?|wk|woche|months?|mo|days?|quarters?|years?|in|is|has|did|flag|num|n|[wmdptq])\b"
)


def outcome_name(column: str, in_money: bool) -> str | None:
    """Letters and spaces only, so that it is inert wherever it is shown. None for purchases and revenue."""
    name = " ".join(re.sub(_PERIOD_WORDS, "", words_of(column)).split())[:40]
    if re.fullmatch(
        r"|purchase[sd]?|revenue|jan(uary?)?|febr?(uary?)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sept?(ember)?|oct(ober)?|(nov|dec)(ember)?",
        name,
    ):
        return None
    return ("revenue" if in_money else "outcome") if name in ("y", "value") else name


def is_lower_better(source: str, column: str) -> bool:
    if says(column, BAD) and not says(column, TURNING):
        return True
    if says(column, f"{BAD}|{DOUBTFUL}"):
        question = f"{source}: the outcome is {column!r}. Is less of it better?"
        raise AmbiguityError(question, "lower-is-better", column, ("yes", "no"))
    return False
