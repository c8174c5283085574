from itertools import count

import numpy as np
from numpy.testing import assert_array_equal

import explorer as ex
from explorer.analysis import sharing
from explorer.inverse.methods import TABLE


def test_methods_run_together_give_what_they_give_alone():
    keys = tuple(key for key, method in TABLE.items() if method.needs == "moments")
    experiment = ex.Experiment(n=6, sigma=0.3, beta=1.5, methods=keys, couplings="both")
    model = experiment.model()
    data = experiment.data(model)
    for outcome in experiment.evaluate(model, data):
        alone = ex.infer(
            data, outcome.series.key, couplings=model.J if outcome.series.given else None
        )
        for name in ("J", "h", "Lambda"):
            assert_array_equal(getattr(outcome.fit, name), getattr(alone, name))


def test_shared_work_is_done_once_and_charged_to_each_method_once(monkeypatch):
    clock, calls = [0.0], count(1)
    monkeypatch.setattr(sharing, "perf_counter", lambda: clock[0])

    def inverse(data):
        clock[0] += 5
        return next(calls)

    def theory(data):
        clock[0] += 2
        return data.derived(inverse)

    shared = sharing.SharedMoments(ex.Moments(np.zeros(2), np.eye(2)))
    credits = []
    for steps in ([inverse], [theory], [theory, inverse]):
        assert {shared.derived(step) for step in steps} == {1}
        credits.append(shared.take_credit())
    assert credits == [0, 5, 7]
