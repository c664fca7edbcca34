import argparse
import shlex
from dataclasses import fields

import pytest

from surrogate_core.cli.inputs import (
    OPTIONS,
    InputFiles,
    add_input_options,
    choices_from,
    input_arguments,
    load_campaign,
    load_customers,
)
from surrogate_core.data.choices import Arms, Choices, Formats, OrderColumns, OrderRules, Roles
from surrogate_core.data.templates import TEMPLATES
from surrogate_core.errors import InputError


def parse(arguments):
    parser = argparse.ArgumentParser()
    add_input_options(parser)
    return parser.parse_args(arguments)


@pytest.fixture(autouse=True)
def templates(tmp_path, monkeypatch):
    for template in TEMPLATES.values():
        (tmp_path / template.file_name).write_text(template.text)
    monkeypatch.chdir(tmp_path)


def test_every_choice_has_an_option():
    for part in fields(Choices):
        names = {field.name for field in fields(part.default)} - {"horizon"}
        assert {option.field for option in OPTIONS[part.name][1]} == names


def test_choices_survive_the_command_line():
    choices = Choices(
        Roles(customer="Kunden Nr.", covariates=("-x", "$(y) 'z'"), in_money=False),
        Arms("No E-Mail", "-10%"),
        Formats("comma", "day-first", "zero", ("May",)),
        OrderColumns(time="Created at", ignore=("Total",)),
        OrderRules("2025-03-03", "month", "revenue", exclude_statuses=("on hold",), lookback_days=90),
    )
    command = shlex.join(input_arguments(InputFiles(orders="my orders.csv"), choices))
    assert choices_from(parse(shlex.split(command))) == choices


@pytest.mark.parametrize(
    ("files", "totals", "scored"),
    [
        (
            InputFiles("experiment.csv", "history.csv", score="customers.csv"),
            [1, 0, 2, 1],
            ["00201", "00202"],
        ),
        (InputFiles("experiment_long.csv"), [1, 0], None),
        (
            InputFiles(orders="orders.csv", assignments="assignments.csv", score_all=True),
            [1, 0, 0],
            ["00101", "00102"],
        ),
    ],
)
def test_templates_load_and_their_choices_reproduce_them(files, totals, scored):
    args = parse(input_arguments(files))
    campaign = load_campaign(args)
    assert campaign.experiment.outcomes[:, 0].tolist() == totals
    customers = load_customers(args, campaign)
    assert (customers and customers.ids.tolist()) == scored
    again = load_campaign(parse(input_arguments(files, campaign.choices)))
    assert again.experiment.fingerprint == campaign.experiment.fingerprint


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "Give --experiment"),
        ("--orders orders.csv", "go together"),
        ("--orders orders.csv --assignments assignments.csv --history history.csv", "Drop --experiment"),
        ("--experiment experiment.csv --measure revenue", "--measure applies only to an order log"),
    ],
)
def test_options_that_do_not_go_together(command, message):
    with pytest.raises(InputError, match=message):
        load_campaign(parse(command.split()))
