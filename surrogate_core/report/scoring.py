"""A saved model's audience, in words and as JSON."""

from dataclasses import asdict
from functools import partial

import pandas as pd

from surrogate_core.estimation.coverage import MIN_ARM
from surrogate_core.project.audience import is_on_hold
from surrogate_core.project.auditing import has_holdout
from surrogate_core.project.formats.origin import origin_of
from surrogate_core.project.model import Scoring
from surrogate_core.project.origin import drawn_rows, sent_rows
from surrogate_core.report.exclusions import left_out_sentences, not_for_sending
from surrogate_core.report.formatting import counted, in_currency, joined, percent
from surrogate_core.report.guardrails import guardrail_notes, guardrails_summary
from surrogate_core.report.season import season_note, season_summary
from surrogate_core.report.summary import strict_json
from surrogate_core.report.verdict import confidence_sentence
from surrogate_core.report.waiting import despite_no_effect, held_list_words, timing_summary, wait_label

FILE_NAME = "scoring.json"
ADVICE = {
    "target": "the advice is the model's list",
    "treat_all": "the advice is to send to everyone that the limits allow",
    "treat_none": "the advice is to send to no one",
}


def scoring_sentences(scoring: Scoring) -> list[str]:
    season = None if scoring.withheld else season_note(scoring.basis, scoring.economics)
    held = scoring.today is not None
    harms = guardrail_notes(scoring.guardrails, scoring.economics, scoring.basis, held, scoring.unfinished)
    return [*_advice(scoring), *harms, *left_out_sentences(scoring.left_out), *filter(None, [season])]


def _advice(scoring: Scoring) -> list[str]:
    size, timing, noun = scoring.size, scoring.timing, scoring.economics.period_noun(scoring.basis)
    cash = partial(in_currency, currency=scoring.economics.currency or scoring.basis.currency)
    early = ["It is too early to tell: the offer has not moved anything yet."] * timing.too_early
    risk = [f"Deciding today is expected to give up {cash(scoring.risk)} in profit."] * (
        scoring.profit is not None
    )
    if scoring.today is not None:
        return [
            f"{wait_label(timing, noun)} of the test, with a model saved then.",
            *early,
            *risk,
            held_list_words(
                scoring.today, size.customers, f"the {size.customers:,} customers scored", "in profit", cash
            ),
        ]
    sent = size.targeted - size.held_out + size.explored
    opening = f"Send to {sent:,} of {counted(size.customers, 'customer')}" if sent else "Send to no one"
    if sent and scoring.profit is not None:
        opening += f": that should cost {cash(size.cost)} and add {cash(scoring.profit)} of profit"
    words = [
        f"The test supports no advice. {scoring.withheld}" if scoring.withheld else f"{opening}.",
        f"With this money, {ADVICE[scoring.best_guess]}. " * (not scoring.withheld)
        + f"Of {counted(size.customers, 'customer')} scored, the list has "
        + counted(size.targeted - size.held_out, "recipient")
        + f", with {size.held_out:,} more held out" * bool(size.held_out)
        + ".",
    ]
    if size.explored:
        words.append(f"Another {size.explored:,}, drawn at random from outside the list, get the offer too.")
    if timing.advice == "wait":
        words[1:1] = [f"Waiting until after {noun} {timing.until} of the test was advised.", *early, *risk]
    elif scoring.confidence is not None:
        words.insert(1, confidence_sentence(scoring.confidence))
        words[1:1] = [f"No effect shows, {despite_no_effect(scoring.best_guess)}."] * timing.too_early
    if counts := _by_offer(scoring):
        words.append(
            f"Of the recipients, {joined([f'{count:,} get {label!r}' for label, count in counts.items()])}."
        )
    return words


def _by_offer(scoring: Scoring) -> dict[str, int]:
    if "offer" not in scoring.audience:
        return {}
    return {str(label): count for label, count in scoring.recipients["offer"].value_counts().items()}


def sending_advice(audience: pd.DataFrame, file: str) -> str:
    if is_on_hold(audience):
        return f"The advice is to wait, so {file} lists no one yet."
    if not sent_rows(audience).any():
        return f"There is no one to send to, so {file} lists no one."
    if (origin := origin_of(audience)) and (warning := not_for_sending(origin)):
        return f"{file}: {warning}"
    return (
        f"Send everyone in {file} the offer in their row."
        if "offer" in audience
        else f"Send to everyone in {file}."
    )


def holdout_warning(audience: pd.DataFrame) -> str | None:
    """Said before sending, since nothing can be done about it afterwards."""
    if not has_holdout(audience):
        return None
    sent = int(audience["treatment"][drawn := drawn_rows(audience)].sum())
    held_out = int(drawn.sum()) - sent
    if min(sent, held_out) >= MIN_ARM:
        return None
    return (
        f"This audience cannot be audited: that takes {MIN_ARM} recipients and {MIN_ARM} held out, and it "
        f"has {sent:,} and {held_out:,}. "
        + ("Keep a larger holdout, or wait" if sent + held_out >= 2 * MIN_ARM else "Wait")
        + " for a longer list, if you want it graded."
    )


def drift_sentences(scoring: Scoring) -> list[str]:
    words, drift = [], sorted(scoring.drift, key=lambda each: -each.psi)
    if large := [f"{each.covariate!r} ({each.psi:.2f})" for each in drift if each.is_large]:
        words.append(
            f"These customers differ much from the test's in {joined(large)}, by the population stability "
            "index. The model may fit them less well: check the export, and keep a holdout."
        )
    elif drift:
        words.append(
            f"These customers resemble the test's. The largest shift is in {drift[0].covariate!r}, with a "
            f"population stability index of {drift[0].psi:.2f}."
        )
    for each in drift:
        if each.gaps > 2 * each.gaps_in_test:
            words.append(
                f"{each.covariate!r}: {percent(each.gaps)} without a value, "
                f"against {percent(each.gaps_in_test)} in the test."
            )
        if each.unseen:
            words.append(f"{each.covariate!r}: {each.unseen:,} in a category new to the model.")
    return words


def scoring_json(scoring: Scoring) -> str:
    return strict_json(
        best_guess=scoring.best_guess,
        confidence=scoring.confidence,
        withheld=scoring.withheld,
        timing=timing_summary(scoring.timing, scoring.today),
        season=season_summary(scoring.basis, scoring.economics),
        audience=scoring.size,
        left_out=scoring.left_out,
        profit=scoring.profit,
        guardrails=guardrails_summary(scoring.guardrails),
        recipients_by_offer=_by_offer(scoring) or None,
        drift=[asdict(each) | {"large": each.is_large} for each in scoring.drift],
        notes=scoring.notes,
    )
