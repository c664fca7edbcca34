import json
import os
import re
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import pandas as pd
import pytest
from markupsafe import escape
from playwright.sync_api import expect
from plotly.offline import get_plotlyjs

from surrogate_core.domain.errors import InputError
from surrogate_core.report.names import POLICY_NAMES
from surrogate_core.report.report import render_report
from surrogate_core.report.summary import summary_json
from tests.browser.driver import CHROMIUM, running_browser
from tests.presentation.cases import (
    FORMULA,
    HTML,
    IMAGE,
    MONEY,
    bare_case,
    clear_case,
    projected_case,
    waiting_case,
)

needs_chromium = pytest.mark.skipif(
    not CHROMIUM and not os.environ.get("CI"), reason="chromium is not on PATH"
)


@cache
def report():
    return render_report(clear_case())


def test_the_report_holds_its_parts_and_no_customer():
    page, experiment = report().replace(get_plotlyjs(), ""), clear_case().analysis.experiment
    assert len(page) < len(report())
    assert escape(json.loads(summary_json(clear_case()))["sentence"]) in page
    for part in ["Checks", "Assumptions", "Settings", "Scenarios", "pandas", experiment.fingerprint]:
        assert part in page
    downloads = [b64decode(data).decode() for data in re.findall(r'csv;charset=utf-8;base64,([^"]+)', page)]
    assert len(downloads) == page.count("<table")
    assert not re.search(r"C0\d{6}", "".join([page, *downloads]))
    assert not re.search(r"""(src|href)="(?!data:|#)|<img""", page)
    assert any(f"'{FORMULA}" in text for text in downloads)
    assert not any(re.search(r'(^|,)"?=', text, re.MULTILINE) for text in downloads)


def test_a_report_needs_results():
    with pytest.raises(InputError, match="no results yet"):
        render_report(replace(bare_case(), analysis=None))


@pytest.mark.parametrize(
    ("case", "words"), [(projected_case, "The range of the projection"), (bare_case, "Checks")]
)
def test_reports_on_unfinished_and_minimal_experiments(case, words):
    assert words in render_report(case())


def test_the_summary_is_strict_json_with_null_for_what_is_not_estimable():
    analysis = clear_case().analysis
    by_arm = replace(analysis.results[0], priorities=analysis.experiment.treated + analysis.tie_break / 1e5)
    text = summary_json(
        replace(clear_case(), analysis=replace(analysis, results=(by_arm, analysis.results[1])))
    )
    first, second = json.loads(text, parse_constant=pytest.fail)["results"]
    assert first["gates"][0] == {"estimate": None, "low": None, "high": None}
    gain = analysis.verdict(MONEY, analysis.methods[1]).list_gain
    assert second["profit_gain"] == vars(gain)
    assert second["profit_gain_per_1000"] == vars(gain * 1000)


def test_the_summary_of_a_projection():
    summary = json.loads(summary_json(projected_case()))
    assert (summary["evaluated_on"], summary["periods_observed"], summary["horizon"]) == ("projected", 2, 5)
    assert set(summary["projection"]) == {
        "if_effect_stops",
        "if_index_holds",
        "if_effect_goes_on",
        "reversing_effect",
    }
    assert [failure["imputation"] for failure in summary["failures"]] == ["long-term"]
    assert summary["results"][0]["imputation"] == "recommended"
    assert summary["clear_winner"] is None


def in_browser(visit):
    def run():
        with running_browser() as browser:
            visit(browser)

    # Playwright allows one driver a thread, and the dashboard's tests may hold this thread's.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(run).result()


@needs_chromium
@pytest.mark.slow
def test_the_report_draws_offline_and_keeps_names_as_text(tmp_path):
    path = tmp_path / "report.html"
    path.write_text(report(), encoding="utf-8")

    def visit(browser):
        page, events = browser.new_page(offline=True), []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.message))
        page.goto(path.as_uri())
        page.wait_for_selector("body.drawn")
        assert page.locator(".fold .cartesianlayer").count() == 0
        page.get_by_role("button", name="Open all").click()
        count = page.locator(".plot").count()
        assert count > 15
        expect(page.locator(".plot .cartesianlayer")).to_have_count(count)
        assert page.evaluate("all('.plot').every(one => one.querySelector('svg').clientWidth === 840)")
        ticks = page.locator(".ytick text").all_text_contents()
        # A long label is broken at a space.
        unspaced = {tick.replace(" ", "") for tick in ticks}
        assert {name.replace(" ", "") for name in (FORMULA, IMAGE, f"{HTML[:35]}…")} <= unspaced
        assert HTML in page.locator("header").inner_text()
        assert page.locator("img, .plot a").count() == 0
        assert page.evaluate("window.ran") is None
        with page.expect_download() as download:
            page.locator(".download").first.click()
        assert pd.read_csv(download.value.path()).iloc[0, 0] == POLICY_NAMES["list"]
        assert events == [path.as_uri()]

    in_browser(visit)


@needs_chromium
@pytest.mark.slow
def test_the_report_prints_on_four_pages_until_its_appendix_is_opened(tmp_path):
    project = waiting_case()
    findings = [
        replace(each, level="warning", message=each.message * 4) for each in project.analysis.findings
    ]
    project = replace(project, analysis=replace(project.analysis, findings=tuple(findings)))
    path = tmp_path / "report.html"
    path.write_text(render_report(project), encoding="utf-8")

    def visit(browser):
        def printed(paper):
            return len(re.findall(rb"/Type /Page\b", page.pdf(format=paper)))

        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.goto(path.as_uri())
        page.wait_for_selector("body.drawn")
        assert [printed("A4"), printed("Letter")] == [4, 4]
        page.locator("header .flag a").last.click()
        expect(page.locator(".fold[open] .plot .cartesianlayer").first).to_be_attached()
        assert printed("A4") > 4

    in_browser(visit)
