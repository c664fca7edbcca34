import html
import re
from dataclasses import fields, replace

import pytest

from surrogate_core.domain.settings import IMPUTATIONS, LEARNERS, Settings
from surrogate_core.inference.intervals import Interval
from surrogate_core.policy.economics import Economics
from surrogate_core.policy.verdict import Projection, Verdict
from surrogate_core.report import names, style
from surrogate_core.report.escaping import markdown_text, plotly_text
from surrogate_core.report.formatting import money, number, percent
from surrogate_core.report.verdict import describe_verdict, reversal, verdict_label
from tests.presentation.cases import HTML, IMAGE, MONEY, bare_case, clear_case, projected_case

GAIN = Interval(1.2, 0.8, 1.6)
TARGET = Verdict("target", 0.99, GAIN, GAIN, GAIN, 0.99, 0.0, 0, 0.34, 0.01, 1.0)


def test_every_method_and_setting_has_a_name_and_its_own_look():
    assert tuple(names.IMPUTATION_NAMES) == IMPUTATIONS
    assert tuple(names.LEARNER_NAMES) == LEARNERS
    assert {field.name for kind in (Settings, Economics) for field in fields(kind)} <= set(names.TERMS)
    looks = [style.look_of(method) for method in Settings("all", "all").methods]
    assert len({(look.colour, look.dash) for look in looks}) == len(looks)
    assert len({(look.colour, look.marker) for look in looks}) == len(looks)


@pytest.mark.parametrize(
    ("write", "value", "text"),
    [
        (number, 1234567.8, "1,234,568"),
        (number, -0.012345, "-0.0123"),
        (number, -1e-12, "0"),
        (number, float("nan"), "not estimable"),
        (money, 7, "7.00"),
        (money, 6802.4, "6,802"),
        (money, 0.004, "0.0040"),
        (percent, 0.001, "under 1%"),
        (percent, 0.999, "over 99%"),
        (percent, 1, "100%"),
    ],
)
def test_numbers(write, value, text):
    assert write(value) == text


@pytest.mark.parametrize(
    "text", [HTML, IMAGE, "# a *b* `c` \\", "http://a www.a.b a@b.c :smile: :red[x] a -> b"]
)
def test_markdown_shows_text_as_it_is(text):
    escaped = markdown_text(text)
    assert not re.search(r"[^\w\s\u2060]", re.sub(r"\\.", "", escaped))
    shown = re.sub(r"\\(.)", r"\1", escaped)
    assert shown.replace("\u2060", "") == text
    assert not re.search(r"://|www\.|@\w|:\w|->", shown)


def test_plotly_shows_text_as_it_is():
    for text in (HTML, IMAGE, "&lt;"):
        assert not re.search(r"[<>$]|%\{", plotly_text(text))
        assert html.unescape(plotly_text(text)) == text


def test_the_sentence_follows_the_verdict():
    analysis = clear_case().analysis

    def sentence(**changes):
        return describe_verdict(analysis, replace(MONEY, **changes)).sentence

    assert re.match(
        r"Target the model's list: sending to [\d,]+ of the test's 2,000 customers should bring a profit",
        sentence(),
    )
    assert re.match(r"Treat no one: treating all of .* would change profit by -", sentence(cost=900))
    assert "no room" in sentence(budget=0)
    assert "best choice: over 99% (clear). The list beats your current rule: " in sentence()
    unsure = describe_verdict(bare_case().analysis, Economics())
    assert re.match(
        r"Treat .* Confidence that this is the best choice: \d+% \(a close call\)", unsure.sentence
    )
    assert re.match(r"Not yet clear: .* settle", unsure.notes[len(unsure.cautions)])
    limited = replace(TARGET, best_guess="treat_all", affordable_share=0.4)
    assert verdict_label(limited) == "Send up to the limit (clear)"


@pytest.mark.parametrize(
    ("effect", "words"), [(-0.5, "took back more than 0.500"), (0.5, "adds more than 0.500")]
)
def test_the_reversing_effect_has_a_direction(effect, words):
    verdict = replace(TARGET, projection=Projection(GAIN, GAIN, effect, GAIN))
    assert words in reversal(projected_case().analysis, verdict)


def test_the_papers_rule_says_when_its_audience_defies_the_verdict():
    words = describe_verdict(clear_case().analysis, Economics(1, cost=1000, rule="positive-effect"))
    assert words.sentence.startswith("Treat no one")
    assert "does not follow this advice" in " ".join(words.notes)
