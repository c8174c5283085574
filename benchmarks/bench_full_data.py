"""Maximum likelihood, the ratio methods, message passing and the Plefka series."""

from functools import partial

import numpy as np
from scipy.special import logsumexp

import explorer as ex
from benchmarks.harness import Row, best_times
from explorer.inverse.plefka import all_orders
from tests.enumeration import features, states


def dense_newton(data, table):
    """The couplings for l2 = 1, by Newton's method over the features of every state."""
    target = np.append(data.m, (data.C + np.outer(data.m, data.m))[np.triu_indices(data.n, 1)])
    prior = (np.arange(len(target)) >= data.n) / data.size

    def value(theta):
        return logsumexp(table @ theta) - theta @ target + 0.5 * prior @ theta**2

    theta = np.zeros(len(target))
    while True:
        energies = table @ theta
        p = np.exp(energies - logsumexp(energies))
        mean, scaled = p @ table, table * np.sqrt(p)[:, None]
        hessian = scaled.T @ scaled - np.outer(mean, mean) + np.diag(prior)
        step = np.linalg.solve(hessian, target - mean - prior * theta)
        if np.abs(step).max() < 1e-3:  # the step itself squares this
            return (theta + step)[data.n :]
        before = value(theta)
        while value(theta + step) > before:
            step /= 2
        theta += step


def error(fit, model):
    return f"{np.sqrt(np.mean((fit.J - model.J)[np.triu_indices(model.n, 1)] ** 2)):.2g}"


def likelihood_rows():
    table = features(states(16))
    sparse = ex.generate(n=16, sigma=0.2, mean=0.05)
    models = {
        "σ = 0.2": ex.generate(n=16, sigma=0.2),
        "σ = 0.5": ex.generate(n=16, sigma=0.5, seed=1),
        "sparse activity": ex.IsingModel(sparse.J, sparse.h - 0.8),
    }
    for name, model in models.items():
        data = ex.sample(model, 10**5).moments()
        ours, theirs = partial(ex.infer, data, "mle"), partial(dense_newton, data, table)
        gap = np.abs(ours().J[np.triu_indices(16, 1)] - theirs()).max()
        mine, other = best_times(ours, theirs)
        what, note = f"`mle`, N = 16, {name}, M = 10⁵", f"J agrees to {gap:.0e}"
        yield Row(what, mine, "dense Newton", other, faster=50, accuracy=note)


def ratio_rows():
    for n, sigma, size, target in ((12, 0.3, 10**5, 1), (16, 0.25, 10**6, None)):
        model = ex.generate(n=n, sigma=sigma)
        counted = ex.sample(model, size)
        rows = np.random.default_rng(0).permutation(counted.spins.repeat(counted.counts, axis=0))
        for form, data in (("counts", counted), ("rows", ex.Samples(rows))):
            *calls, plm = (partial(ex.infer, data, key) for key in ("ratio", "ratio+step", "plm"))
            *times, theirs = best_times(*calls, plm, budget=0.5)
            peer_error = error(plm(), model)
            for call, ours, goal in zip(calls, times, (target, None), strict=True):
                fit = call()
                what = f"`{fit.method}`, N = {n}, M = {size:,} as {form}"
                note = f"ΔJ {error(fit, model)} against {peer_error}"
                yield Row(what, ours, "our `plm`", theirs, faster=goal, accuracy=note)


def rows():
    yield from likelihood_rows()
    for n in (24, 27):
        model = ex.generate(n=n, sigma=0.15)
        call = partial(ex.infer, ex.exact_moments(model), "mle")
        note = f"ΔJ {error(call(), model)}"
        yield Row(f"`mle`, N = {n}, exact moments", *best_times(call), accuracy=note)
    yield from ratio_rows()
    for n, sigma in ((16, 0.15), (100, 0.05)):
        data = ex.sample(ex.generate(n=n, sigma=sigma), 20_000).moments()
        calls = [partial(ex.infer, data, key) for key in ("susp+dm", "bethe+dm")]
        note = f"J agrees to {np.abs(calls[0]().J - calls[1]().J).max():.0e}"
        ours, theirs = best_times(*calls, budget=0.3)
        yield Row(f"`susp+dm`, N = {n}", ours, "our `bethe+dm`", theirs, accuracy=note)
    for n in (8, 12):
        model = ex.generate(n=n, sigma=0.1)
        call = partial(all_orders, ex.exact_moments(model), "plefka+dm", model.J)
        note = f"Δh {np.sqrt(np.mean((call()[-1].h - model.h) ** 2)):.0e} at order 8"
        what = f"`plefka+dm`, orders 1 to 8, N = {n}"
        yield Row(what, *best_times(call, budget=0.2), accuracy=note)
