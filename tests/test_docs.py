import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from surrogate_core.cli import main
from surrogate_core.simulation.samples import cdnow_files
from tests.sending.shop import Shop

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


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


def test_the_options_shown_exist(capsys):
    for command in ("app", "simulate", "plan", "analyze", "score", "audit"):
        with pytest.raises(SystemExit):
            main([command, "--help"])
    option = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*")
    known = set(option.findall(capsys.readouterr().out))
    for page in PAGES:
        if page.name != "benchmarks.md":
            shown = option.findall(re.sub(r"(?m)^dask .*", "", page.read_text("utf-8")))
            assert set(shown) <= known, page.name


def test_every_summary_key_is_explained(tmp_path):
    sample = str(ROOT / "sample_data" / "experiment.csv")
    assert main(["analyze", "--experiment", sample, "--out", str(tmp_path)]) == 0
    summary = json.loads((tmp_path / "summary.json").read_text("utf-8"))
    explained = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "files.md").read_text("utf-8")))
    assert {*summary, *summary["results"][0]} <= explained


@pytest.mark.slow
def test_the_subscription_example_runs(run_examples):
    rng, ids = np.random.default_rng(0), [f"s{each}" for each in range(1200)]
    start = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 700, len(ids)), "D")
    end = start + pd.to_timedelta(rng.integers(1, 1500, len(ids)), "D")
    export = pd.DataFrame({"customer_id": ids, "start_date": start, "monthly_price": 1900})
    export.assign(cancel_date=end.where(end < "2025-09-01")).to_csv("subscriptions.csv", index=False)
    groups = export.loc[end > "2025-01-15", ["customer_id"]]
    groups.assign(treatment=rng.permutation(len(groups)) % 2).to_csv("groups.csv", index=False)
    names = run_examples("subscriptions.md")
    assert (names["analysis"].horizon, np.nanmax(names["campaign"].experiment.outcomes)) == (12, 19)


@pytest.mark.slow
def test_the_order_log_example_runs(run_examples, tmp_path):
    for name, file in zip(["orders.csv", "groups.csv"], cdnow_files(), strict=True):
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
    extra = analysis.decide(names["economics"]).target - rival.treated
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


@pytest.mark.slow
def test_the_weekly_routine_of_the_guide_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shop = Shop()
    for weeks, name in [(6, "orders"), (6, "orders-week1"), (7, "orders-week2"), (13, "orders-later")]:
        shop.export(weeks, f"{name}.csv")
    [routine] = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "guide.md").read_text("utf-8"), re.S)
    for command in routine.replace("\\\n", "").splitlines():
        assert main(command.split()[1:]) == 0, capsys.readouterr().err
    assert Path("spring/2025-04-14/spring-2025-04-14-recipients.csv").exists()
    assert "In all, they promised" in capsys.readouterr().out
