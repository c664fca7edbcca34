import json
import shlex
from dataclasses import fields
from pathlib import Path

import pandas as pd
import pytest

import surrogate_core as sc
from surrogate_core.cli import _parser
from surrogate_core.cli.options import description_from
from surrogate_core.project import keys, steps
from surrogate_core.readers.templates import TEMPLATES
from surrogate_core.report.command import options_of
from surrogate_core.report.summary import summary_json
from surrogate_core.simulation.samples import cdnow_files

AWKWARD = sc.Description(
    sc.Files(orders="my orders.csv", assignments="-groups.csv", score_all=True),
    sc.Choices(
        sc.Roles(customer="Kunden Nr.", covariates=("-x", "$(y) 'z' \"ü\" \\"), in_money=False),
        sc.Arms("No E-Mail", "-10%"),
        sc.Formats("comma", "day-first", "zero", ("May",)),
        sc.OrderColumns(time="Created at", ignore=("Total",)),
        sc.OrderRules("2025-03-03", "month", "revenue", 7, exclude_statuses=("on hold",), lookback_days=90),
    ),
    sc.Settings(["single", "myopic"], "all", 2, None, "trees", 4, "honest", 9),
    sc.Economics(19.99, 1 / 3, 1e-7, 0.125, 2, 1234.5, 0.333, "positive-effect"),
    0.25,
)


@pytest.fixture
def templates(tmp_path, monkeypatch):
    for template in TEMPLATES.values():
        (tmp_path / template.file_name).write_text(template.text)
    monkeypatch.chdir(tmp_path)


def test_every_part_of_a_description_has_a_key():
    for part in {section.part for section in keys.SECTIONS} - {""}:
        holder = keys.DEFAULTS
        for name in part.split():
            holder = getattr(holder, name)
        named = {
            "guardrails" if section is keys.GUARDRAILS else key.attribute.split()[0]
            for section in keys.SECTIONS
            if section.part == part
            for key in section.keys
        }
        derived = {"horizon", "signal_columns", "guardrail_columns", "sought_guardrails"}
        assert named | derived == {field.name for field in fields(holder)} | derived


def test_a_description_survives_the_command_line_and_its_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = shlex.split(shlex.join(["analyze", "--out", "x", *options_of(AWKWARD)]))
    assert description_from(_parser().parse_args(words)) == AWKWARD
    sc.write_description(AWKWARD, "deep/er/campaign.toml")
    assert sc.read_description("deep/er/campaign.toml") == AWKWARD


def test_the_written_description_repeats_the_run_from_any_folder(surrogate, campaign, monkeypatch):
    surrogate(f"analyze {campaign} --order-value 1 --cost 1.5 --horizon 3 --holdout 0.2 --seed 4 --out first")
    Path("far/away").mkdir(parents=True)
    monkeypatch.chdir("far/away")
    surrogate("analyze --config ../../first/campaign.toml --out again")
    assert Path("again/targets.csv").read_bytes() == Path("../../first/targets.csv").read_bytes()

    surrogate("analyze --config again/campaign.toml --cost 99 --out dearer")
    summary = json.loads(Path("dearer/summary.json").read_text())
    assert (summary["economics"]["cost"], summary["horizon"], summary["verdict"]) == (99, 3, "treat_none")


def test_a_users_own_description_is_never_replaced(surrogate, campaign):
    text = (
        "\ufeff# Mine\r\nexperiment = 'experiment.csv'\r\ncontrol = 0\r\nlearner = 'r-lasso'\r\ncost = 1\r\n"
        "order-value = 5\r\n"
    )
    Path("campaign.toml").write_bytes(text.encode())
    surrogate("analyze --config campaign.toml --out .")
    assert "one of the input files" in surrogate("analyze --config campaign.toml --cost 2 --out .", status=2)
    assert "written or edited by hand" in surrogate(f"analyze {campaign} --out .", status=2)
    assert Path("campaign.toml").read_bytes() == text.encode()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("order_value = 3", "no key 'order_value'. Is 'order-value' meant"),
        ("margin = 0,3", "not valid TOML.*line 1"),
        ("margin = '30%'", "margin is '30%'; it must be a number"),
        ("margin = 30", "40% is 0.4"),
        ("horizon = 2.5", "whole number"),
        ("seed = true", "whole number"),
        ("measure = 'visits'", "orders, revenue"),
        ("format = 2", "format = 2"),
        ("[money]\ncost = 1", r"Remove the line \[money"),
        ('history = "data\\new.csv"', "single quotes"),
    ],
)
def test_a_bad_description_names_its_file_and_fault(tmp_path, text, message):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(sc.InputError, match=f"c.toml: .*{message}"):
        sc.read_description(tmp_path / "c.toml")


def test_the_api_prices_an_order_log_as_the_command_line_does(summarize):
    orders, groups = cdnow_files()
    Path("orders.csv").write_bytes(orders.data)
    Path("groups.csv").write_bytes(b"".join(groups.data.splitlines(keepends=True)[:1500]))
    summary = summarize("--orders orders.csv --assignments groups.csv --horizon 8 --margin 0.3 --cost 1")
    assert summary["economics"]["order_value"] > 30
    assert json.loads(summary_json(sc.run(sc.read_description("out/campaign.toml")))) == summary

    read = sc.read_order_campaign(
        "orders.csv", "groups.csv", sc.Choices(order_rules=sc.OrderRules(horizon=8))
    )
    analysis, economics = sc.analyze(read.experiment, read.history), sc.Economics(margin=0.3, cost=1)
    assert vars(analysis.verdict(economics).gain) == summary["gain"]
    pd.testing.assert_series_equal(
        analysis.targets(economics)["target"], pd.read_csv("out/targets.csv")["target"]
    )


@pytest.mark.usefixtures("templates")
@pytest.mark.parametrize(
    ("files", "totals", "scored"),
    [
        (sc.Files("experiment.csv", "history.csv", score="customers.csv"), [1, 0, 2, 1], ["00201", "00202"]),
        (sc.Files("experiment_long.csv"), [1, 0], None),
        (
            sc.Files(orders="orders.csv", assignments="assignments.csv", score_all=True),
            [1, 0, 0],
            ["00101", "00102"],
        ),
    ],
)
def test_templates_load_and_their_choices_reproduce_them(files, totals, scored):
    project = steps.load(sc.Description(files))
    assert project.campaign.experiment.outcomes[:, 0].tolist() == totals
    assert (project.customers and project.customers.ids.tolist()) == scored
    again = steps.load(sc.Description(files, project.campaign.choices))
    assert again.campaign.experiment.fingerprint == project.campaign.experiment.fingerprint


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("--orders orders.csv", "go together"),
        ("--orders orders.csv --assignments assignments.csv --history history.csv", "--history"),
        ("--experiment experiment.csv --measure revenue", "only to an order log. See --measure"),
    ],
)
def test_options_that_do_not_go_together(surrogate, command, message):
    assert message in surrogate(f"analyze {command} --out out", status=2)


def test_a_runs_own_description_is_replaced_until_it_is_edited(surrogate, campaign):
    surrogate(f"analyze {campaign} --out out")
    surrogate(f"analyze {campaign} --order-value 1 --cost 1 --out out --save work.zip")
    surrogate("analyze --config out/campaign.toml --data-from work.zip --out again")
    assert Path("again/targets.csv").read_bytes() == Path("out/targets.csv").read_bytes()
    Path("out/campaign.toml").write_text(Path("out/campaign.toml").read_text().replace("1.0", "2.0"))
    assert "edited by hand" in surrogate(f"analyze {campaign} --out out", status=2)


def test_one_workbook_supplies_the_orders_and_the_group_list(surrogate):
    ids = [f"c{number}" for number in range(80)]
    days = pd.Timestamp("2025-02-01") + pd.to_timedelta(range(80), "D")
    with pd.ExcelWriter("book.xlsx") as writer:
        pd.DataFrame({"customer_id": ids, "order_date": days}).to_excel(writer, sheet_name="Log", index=False)
        groups = pd.DataFrame({"uid": ids, "Holdout": ["yes", "no", "no", "no"] * 20, "start": "03/03/2025"})
        groups.to_excel(writer, sheet_name="List", index=False)
    surrogate(
        "analyze --orders book.xlsx --assignments book.xlsx --assignments-sheet List --score-all --out a"
    )
    assert 'assignments-sheet = [\n    "List",' in Path("a/campaign.toml").read_text()
    campaign = sc.run(sc.read_description("a/campaign.toml")).campaign
    assert (campaign.experiment.n_control, campaign.choices.file_formats.orders.sheets) == (20, ("Log",))
