import pytest

from surrogate_core.report.answer import answer
from surrogate_core.ui import pages
from surrogate_core.ui.state import demo, keeping
from surrogate_core.ui.state.projects import as_project
from tests.ui.test_pages import labelled, opened, words

pytestmark = pytest.mark.slow
BROWSER = "a" * 64


def test_the_story_agrees_with_results_and_leaves_the_visitors_campaign_alone(loaded, finish, monkeypatch):
    monkeypatch.setenv("SURROGATE_STORE", "off")
    monkeypatch.setattr(keeping, "IN_MEMORY", set())
    monkeypatch.setattr(demo, "WEEKS_TRIED", [4])
    own = loaded()
    before = own.id, own.dataset, own.description
    app, told = opened(pages.DEMO, own), []
    finish(own.jobs)
    app.run()
    while True:
        assert len(app.get("plotly_chart")) == 1 and not app.exception
        told.append(words(app).replace("\u2060", ""))
        [sentence] = [each.value for each in app.markdown if each.value.startswith("## ")]
        assert len(sentence.split()[1:]) <= 30
        if labelled(app.button, "Next").disabled:
            break
        labelled(app.button, "Next").click().run()
    assert (own.id, own.dataset, own.description) == before

    kept = demo.sample_campaign(BROWSER)
    sample = kept.workspace
    project = as_project(sample, sample.results)
    advice = answer(project.analysis, project.plan).sentence
    assert "$" in advice and advice in told[3]
    assert advice in words(opened(pages.RESULTS, sample)).replace("\u2060", "")
    assert f"${project.plan.profit.estimate:,.0f}" in told[4]

    assert demo.sample_campaign(BROWSER) is kept
    sample.edit(holdout=0.2)
    assert demo.sample_campaign(BROWSER).workspace.description == demo.DEMO.description
