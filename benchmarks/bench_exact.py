"""Exact moments, the opening sweep and the methods that need only moments."""

import tracemalloc
from functools import cache, partial

import numpy as np

import explorer as ex
from benchmarks.harness import Row, best_times
from explorer.forward.exact import all_states
from explorer.inverse.methods import TABLE
from explorer.model import pairs

PLAIN = "plain enumeration"


@cache
def _table(n):
    return all_states(n).astype(float)


def enumerate_moments(model):
    """Vectorised NumPy over the 2^N × N table of states, which is built once and not timed."""
    states = _table(model.n)
    logs = model.beta * (0.5 * ((states @ model.J) * states).sum(axis=1) + states @ model.h)
    weights = np.exp(logs - logs.max())
    weights /= weights.sum()
    m = weights @ states
    return m, (states.T * weights) @ states - np.outer(m, m)


def _moments():
    for n, options, target in ((16, {}, 35), (20, {}, 300), (18, {"beta": 300, "mean": -1}, None)):
        model = ex.generate(n=n, **options)
        gap = np.abs(ex.exact_moments(model).C - enumerate_moments(model)[1]).max()
        times = best_times(partial(ex.exact_moments, model), partial(enumerate_moments, model))
        what = f"Exact moments, N = {n}" + ", frozen and frustrated" * bool(options)
        yield Row(what, times[0], PLAIN, times[1], target, accuracy=f"C agrees to {gap:.0e}")
    model, a = ex.generate(n=30), np.random.default_rng(0).random((1024, 1024))
    ours, theirs = best_times(partial(ex.exact_moments, model), lambda: (a @ a, a @ a, a @ a))
    tracemalloc.start()
    ex.exact_moments(model)
    note = f"peak memory {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB"
    tracemalloc.stop()
    yield Row(
        "Exact moments, N = 30", ours, "three 1024³ products", theirs, within=2, accuracy=note
    )


def _opening_sweep():
    sigmas = np.geomspace(0.1, 2, 25) / 15**0.5
    models = [ex.Experiment(sigma=x).model(instance) for x in sigmas for instance in range(20)]
    ours, theirs = best_times(
        lambda: ex.sweep(ex.Experiment(), "sigma", sigmas, progress=False),
        lambda: [enumerate_moments(model) for model in models],
        budget=5,
    )
    yield Row("The opening sweep: 500 instances, six methods", ours, f"{PLAIN} alone", theirs, 10)


def _methods():
    keys = [
        key for key, method in TABLE.items() if method.closed_form or method.family == "plefka3"
    ]
    for n in (16, 500):
        model = ex.generate(n=n, sigma=0.6 / n**0.5)
        if n <= 30:
            data = ex.exact_moments(model)
        else:  # TAP's own correlations at m = 0, since no exact ones exist at this size
            C = np.linalg.inv(np.diag(1 + (model.J**2).sum(axis=1)) - model.J)
            data = ex.Moments(np.zeros(n), C / np.sqrt(np.outer(C.diagonal(), C.diagonal())))
        for key in keys if n <= 30 else ("nmf+dm", "tap+dm", "bethe+dm", "sessak-monasson"):
            calls = partial(ex.infer, data, key), partial(np.linalg.inv, data.C)
            ours, theirs = best_times(*calls, budget=0.15)
            error = np.sqrt(np.mean((ex.infer(data, key).J - model.J)[pairs(n)] ** 2))
            yield Row(
                f"`{key}`, N = {n}", ours, "inverting C", theirs, accuracy=f"ΔJ = {error:.1e}"
            )


def rows():
    yield from _moments()
    yield from _opening_sweep()
    yield from _methods()
