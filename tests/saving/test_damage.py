import random

import pytest

from surrogate_core.analysis.run import analyze
from surrogate_core.domain.campaign import Campaign
from surrogate_core.domain.settings import Settings
from surrogate_core.project.formats.archive import open_project, project_bytes
from surrogate_core.project.project import Project
from surrogate_core.readers.files.source import NamedBytes
from surrogate_core.simulation.campaigns import simulate
from tests.saving.example import example_project
from tests.saving.mutations import mutated, use


def test_a_damaged_project_is_refused_or_can_be_used():
    whole, rng = project_bytes(example_project()), random.Random(0)
    assert use(whole)
    assert {use(mutated(whole, rng)[0]) for _ in range(40)} == {True, False}


@pytest.mark.slow
def test_the_results_of_every_method_pass_for_whole():
    drawn = simulate(customers=120, history_customers=100, horizon=3)
    analysis = analyze(drawn.experiment, drawn.history, Settings("single", "all", splits=4))
    saved = project_bytes(Project(Campaign(drawn.experiment, drawn.history), analysis=analysis))
    assert open_project(NamedBytes("project.zip", saved)).analysis.methods == analysis.methods
