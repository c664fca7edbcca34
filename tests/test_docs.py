import json
import re
import shlex
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.cli import COMMANDS, main
from surrogate_core.simulation.frames import experiment_frame
from surrogate_core.simulation.samples import cdnow_files
from tests.sending.shop import START, Shop

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BESIDE_THE_MANUAL = {"CHANGELOG.md", "architecture.md", "benchmarks.md", "method.md", "upgrading.md"}
MANUAL = [page for page in PAGES if page.name not in BESIDE_THE_MANUAL]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)


def commands(page):
    """Without `surrogate app`, which the browser tests start as the docs advise."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line)[1:] for line in lines if re.match("surrogate (?!app)", line)]


def write_orders():
    shop = Shop()
    for weeks, name in [(6, "orders"), (6, "orders-week1"), (7, "orders-week2"), (13, "orders-later")]:
        shop.export(weeks, f"{name}.csv")
    shop.groups.assign(start_date=START).to_csv("groups.csv", index=False)
    with closing(sqlite3.connect("shop.db")) as database:
        pd.read_csv("orders.csv").to_sql("orders", database, index=False)


def write_subscriptions():
    rng, ids = np.random.default_rng(0), [f"s{each}" for each in range(1200)]
    start = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 700, len(ids)), "D")
    end = start + pd.to_timedelta(rng.integers(1, 1500, len(ids)), "D")
    export = pd.DataFrame({"customer_id": ids, "start_date": start, "monthly_price": 1900})
    export.assign(cancel_date=end.where(end < "2025-09-01")).to_csv("subscriptions.csv", index=False)
    groups = export.loc[end > "2025-01-15", ["customer_id"]]
    groups.assign(treatment=rng.permutation(len(groups)) % 2).to_csv("subscriber-groups.csv", index=False)


def write_tables():
    for seed, (name, observed) in enumerate([("week3", 3), ("spring", 10), ("summer", 10)]):
        test = sc.simulate("one-segment", customers=1000, observed_periods=observed, seed=seed).experiment
        experiment_frame(test).to_csv(f"{name}.csv", index=False)
    table, rng = pd.read_csv("summer.csv").drop(columns="true_effect"), np.random.default_rng(0)
    table.assign(unsubscribed=rng.binomial(1, 0.02 + 0.05 * table["treatment"])).to_csv(
        "emails.csv", index=False
    )
    arms = np.where(table["treatment"], rng.choice(["mail", "voucher"], len(table)), "control")
    table.assign(treatment=arms).to_csv("offers.csv", index=False)


@pytest.fixture(scope="module")
def readers_files(tmp_path_factory):
    """The files that the manual's examples take a reader to have."""
    folder = tmp_path_factory.mktemp("reader")
    shutil.copytree(ROOT / "sample_data", folder / "sample_data")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        write_orders()
        write_subscriptions()
        write_tables()
    return folder


@pytest.fixture
def folder(readers_files, tmp_path, monkeypatch):
    shutil.copytree(readers_files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run_programs(page):
    names = {}
    exec("\n".join(blocks(ROOT / "docs" / page, "python")), names)
    return names


def test_the_manual_is_short():
    words = {page.name: len(page.read_text("utf-8").split()) for page in MANUAL}
    assert sum(words.values()) < 13_000, words


def test_the_options_shown_exist(capsys):
    for command in COMMANDS:
        with pytest.raises(SystemExit):
            main([command, "--help-all"])
    option = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*")
    known = set(option.findall(capsys.readouterr().out))
    for page in PAGES:
        if page.name != "benchmarks.md":
            shown = option.findall(re.sub(r"(?m)^ *dask .*", "", page.read_text("utf-8")))
            assert not set(shown) - known, page.name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_every_summary_key_is_explained(tmp_path):
    sample = str(ROOT / "sample_data" / "experiment.csv")
    assert main(["analyze", "--experiment", sample, "--out", str(tmp_path)]) == 0
    summary = json.loads((tmp_path / "summary.json").read_text("utf-8"))
    explained = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "files.md").read_text("utf-8")))
    assert {*summary, *summary["results"][0], *summary["timing"], *summary["audience"]} <= explained


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in MANUAL if commands(page)], ids=lambda page: page.name)
def test_the_commands_run(page, folder, capsys):
    for command in commands(page):
        assert main(command) == 0, capsys.readouterr().err
    if page.name == "README.md":
        assert len(pd.read_csv("results/recipients.csv")) > 0
    if page.name == "sending.md":
        assert Path("spring/2025-04-14/spring-2025-04-14-recipients.csv").exists()
        assert "In all, they promised" in capsys.readouterr().out


def test_the_description_shown_is_read(folder):
    [shown] = blocks(ROOT / "docs" / "files.md", "toml")
    Path("campaign.toml").write_text(shown)
    assert sc.read_description("campaign.toml").economics.cost == 7


@pytest.mark.slow
def test_the_subscription_example_runs(folder):
    names = run_programs("subscriptions.md")
    assert (names["analysis"].horizon, np.nanmax(names["campaign"].experiment.outcomes)) == (12, 19)


@pytest.mark.slow
def test_the_order_log_example_runs(folder):
    for name, file in zip(["orders.csv", "groups.csv"], cdnow_files(), strict=True):
        (folder / name).write_bytes(file.data)
    names = run_programs("order-logs.md")
    assert (names["analysis"].horizon, len(names["everyone"])) == (6, 23_570)


@pytest.mark.slow
def test_the_api_guide_runs(folder):
    names = run_programs("api.md")
    assert names["reopened"].ate() == names["analysis"].ate()
    assert 0 < names["rollout"]["treatment"].sum() < names["rollout"]["target"].sum()


@pytest.mark.slow
def test_the_score_and_segments_example_runs(folder):
    names = run_programs("your-knowledge.md")
    analysis, rival = names["analysis"], names["rival"]
    extra = analysis.decide(names["economics"]).target - rival.treated
    assert rival.lead.low < (extra * (12 * analysis.experiment.true_effect - 7)).mean() < rival.lead.high
    assert len(names["by_region"]) == 4
