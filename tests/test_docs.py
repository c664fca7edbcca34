import re
import shutil
from pathlib import Path

import pytest

from surrogate_core.simulation.samples import cdnow_files

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def run_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    monkeypatch.chdir(tmp_path)

    def run(page):
        names = {}
        exec(
            "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)),
            names,
        )
        return names

    return run


def test_the_data_example_runs(run_examples):
    assert "region" not in run_examples("data.md")["customers"].covariates


@pytest.mark.slow
def test_the_order_log_example_runs(run_examples, tmp_path):
    for name, file in zip(["orders.csv", "assignments.csv"], cdnow_files(), strict=True):
        (tmp_path / name).write_bytes(file.data)
    names = run_examples("order-logs.md")
    assert (names["analysis"].horizon, len(names["everyone"])) == (6, 23_570)


@pytest.mark.slow
def test_the_api_guide_runs(run_examples):
    names = run_examples("api.md")
    assert names["reopened"].ate() == names["analysis"].ate()
    assert 0 < names["rollout"]["treatment"].sum() < names["rollout"]["target"].sum()


@pytest.mark.slow
def test_the_score_and_segments_example_runs(run_examples):
    names = run_examples("your-knowledge.md")
    analysis, rival = names["analysis"], names["rival"]
    extra = analysis.decide(names["economics"]).audience - rival.treated
    assert rival.lead.low < (extra * (12 * analysis.experiment.true_effect - 7)).mean() < rival.lead.high
    assert len(names["by_region"]) == 4


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
