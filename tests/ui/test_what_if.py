from dataclasses import replace

import pytest

from surrogate_core.report.charts.sweep import timing_chart
from surrogate_core.report.headline import cash
from surrogate_core.report.timing import describe_timing
from surrogate_core.ui import pages
from surrogate_core.ui.state.projects import restore
from surrogate_core.ui.state.workspace import Workspace
from tests.presentation.cases import clear_case, waiting_case
from tests.ui.test_pages import labelled, opened, words

PINS = {"fold-Pin and compare scenarios": True}


def restored(project):
    restore(workspace := Workspace(), project)
    workspace.just_opened = False
    return workspace


def test_a_pin_is_loaded_back_and_its_figures_are_not_pinned_twice():
    workspace = restored(replace(clear_case(), pins=()))
    first, app = workspace.description.economics, opened(pages.WHAT_IF, workspace, **PINS)
    labelled(app.text_input, "Name of this scenario").set_value("Base")
    labelled(app.button, "Pin scenario").click().run()
    app = opened(pages.WHAT_IF, workspace, **PINS)
    assert "pinned as 'Base'" in words(app) and "Pin scenario" not in [each.label for each in app.button]
    workspace.edit(economics=replace(first, margin=0.07))
    app = labelled(opened(pages.WHAT_IF, workspace, **PINS).button, "Use these figures").click().run()
    assert workspace.description.economics == first and [pin.name for pin in workspace.pins] == ["Base"]
    assert labelled(app.slider, "Margin").value == 100 * first.margin


def test_the_chart_of_t0_holds_its_headline_and_ends_at_the_results():
    project = clear_case()
    profits, sentence = timing_chart(project).table["Profit"], describe_timing(project).sentence
    assert profits.iloc[-1] == pytest.approx(project.plan.profit.estimate)
    assert sum(cash(project.plan, each) in sentence for each in profits) == 2
    assert "Results differs" in timing_chart(replace(project, holdout=0.2)).sentence


@pytest.mark.parametrize("case", [clear_case, waiting_case])
def test_when_to_decide_opens_with_one_sentence_and_one_picture(case):
    app = opened(pages.WHAT_IF, restored(case()), **{"what-if": "When to decide (T0)"})
    [sentence] = (each.value for each in (*app.success, *app.warning) if each.value.startswith("####"))
    assert len(sentence.split()[1:]) <= 30 and len(app.get("plotly_chart")) == 1
    assert "Margin" not in [each.label for each in app.slider]
