import pytest

from surrogate_core.domain.campaign import Campaign
from surrogate_core.policy.economics import Economics
from surrogate_core.simulation.campaigns import simulate
from surrogate_core.ui.state.fitting import start_analysis
from surrogate_core.ui.state.jobs import POOL
from surrogate_core.ui.state.workspace import Dataset, Workspace


@pytest.fixture(scope="package", autouse=True)
def stop_workers():
    yield
    POOL.shutdown()


def wait(jobs):
    """Wait for a workspace's jobs, and those that they start."""
    while jobs.running:
        for job in list(jobs.running.values()):
            job.wait(300)
            assert job.finished
        jobs.collect()


@pytest.fixture
def finish():
    return wait


@pytest.fixture
def loaded():
    def load(scenario="paper", **design):
        workspace, drawn = Workspace(), simulate(scenario, customers=600, history_customers=600, **design)
        workspace.load(Dataset(Campaign(drawn.experiment, drawn.history), scenario), Economics(30, 0.4, 5))
        return workspace

    return load


@pytest.fixture
def analysed(loaded, finish):
    def analyse(*scenario, **design):
        workspace = loaded(*scenario, **design)
        start_analysis(workspace)
        finish(workspace.jobs)
        assert workspace.results is not None, workspace.jobs.endings
        return workspace

    return analyse
