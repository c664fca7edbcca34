import numpy as np
import pytest

from surrogate_core.report.tutorial import charts
from surrogate_core.report.tutorial.trials import LONG_TERM, PROXY, T0, USUAL_SIZE, Draw, designs, run_trial

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def trials():
    return [run_trial(design) for design in designs(USUAL_SIZE)]


def test_noise_outgrows_the_signal_after_the_offer_ends():
    table = charts.noise_chart().table.set_index("Weeks")
    noise, signal = table.iloc[-1] / table.loc[T0]
    assert noise > 2 > 1.2 > signal


def test_the_proxy_finds_a_better_top_fifth_than_waiting_and_neither_beats_the_truth(trials):
    table = charts.proxy_chart(trials).table
    best, proxy, waiting = (
        table[name] for name in (charts.BEST, charts.NAMES[PROXY], charts.NAMES[LONG_TERM])
    )
    assert best[0] > proxy[0] > waiting[0]
    np.testing.assert_allclose([proxy.mean(), waiting.mean()], best.mean())


def test_each_size_is_the_mean_of_its_own_campaigns(trials):
    small = run_trial(Draw(500, 0))
    table = charts.sample_size_chart([*trials, small]).table
    assert list(table["Customers"]) == [500, USUAL_SIZE]
    expected = [small.proxy.share_of_best, np.mean([trial.proxy.share_of_best for trial in trials])]
    np.testing.assert_allclose(table[charts.NAMES[PROXY]], expected)
