import inspect
import os
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import surrogate_core as sc

DATA = sc.simulate("paper", history_customers=1000)
SETTINGS = sc.Settings(["recommended", "separate"], ["recommended", "r-lasso"])


class Counting(ThreadPoolExecutor):
    def __init__(self):
        super().__init__(1)
        self.functions = []

    def submit(self, fn, /, *args):
        self.functions.append(args[0].__name__)
        return super().submit(fn, *args)


def analyze(settings=SETTINGS, **helpers):
    return sc.analyze(DATA.experiment, DATA.history, settings, **helpers)


def effects(analysis):
    return np.array([analysis.effects(method) for method in analysis.methods])


@pytest.mark.slow
def test_workers_change_no_result_and_a_killed_one_is_replaced():
    class Fatal(LinearRegression):
        def fit(self, features, outcome):
            os._exit(1)

    here = analyze()
    with sc.WorkerPool(2) as pool:
        with pytest.raises(sc.WorkerError, match="A worker stopped"):
            analyze(sc.Settings("single", imputer=Fatal()), executor=pool)
        there = analyze(executor=pool)
    assert np.array_equal(effects(here), effects(there))
    assert (here.ate(), here.findings) == (there.ate(), there.findings)


def test_a_worker_that_dies_halfway_through_a_result_does_not_stall_the_pool():
    def die_while_answering():
        frame = next(each.frame for each in inspect.stack() if "result_queue" in each.frame.f_locals)
        os.write(frame.f_locals["result_queue"]._writer.fileno(), (1000).to_bytes(4) + b"half")
        os._exit(9)

    with sc.WorkerPool(2) as pool:
        with pytest.raises(BrokenExecutor):
            pool.submit(die_while_answering).result(60)
        assert pool.submit(abs, -1).result(60) == 1


def test_finished_fits_are_reused():
    cache = sc.Cache()
    with Counting() as counting:
        analyze(sc.Settings(), cache=cache, executor=counting)
        counting.functions.clear()
        wider = analyze(sc.Settings(learner=["recommended", "r-lasso"]), cache=cache, executor=counting)
        assert counting.functions == ["fit_models"] * 5
        analyze(sc.Settings(learner="r-lasso"), cache=cache, executor=counting)
        assert counting.functions.count("fit_models") == 5
    assert np.array_equal(effects(wider), effects(analyze())[:2])


def test_a_cache_never_answers_for_other_settings_or_data():
    cache = sc.Cache()
    other = sc.simulate("paper", history_customers=1000, seed=1)
    for data, changes in [
        (DATA, {}),
        (other, {}),
        (DATA, {"imputer": "trees"}),
        (DATA, {"seed": 1}),
        (DATA, {"splits": 5}),
        (DATA, {"t0": 2}),
        (DATA, {"horizon": 8}),
    ]:
        arguments = data.experiment, data.history, sc.Settings("single", **changes)
        assert np.array_equal(effects(sc.analyze(*arguments, cache=cache)), effects(sc.analyze(*arguments)))


def test_progress_rises_to_one_and_can_cancel():
    seen = []
    analyze(progress=lambda done, step: seen.append(done))
    assert seen == pytest.approx(sorted(seen))
    assert seen[-1] == 1

    def cancel(done, step):
        if done > 0.2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        analyze(progress=cancel)


@pytest.mark.parametrize("broken", ["recommended", "proxy"])
def test_a_failure_that_may_pass_is_tried_again(broken, monkeypatch):
    def short_of_memory(*_):
        raise MemoryError

    cache, settings = sc.Cache(), sc.Settings("single")
    with monkeypatch.context() as patch, pytest.raises(sc.MethodError, match="ran out of memory"):
        patch.setattr(f"surrogate_core.estimation.fitting.{broken}", short_of_memory)
        analyze(settings, cache=cache)
    assert np.array_equal(effects(analyze(settings, cache=cache)), effects(analyze(settings)))
