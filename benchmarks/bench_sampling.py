"""Exact samples against plain enumeration, and Markov chains against their random numbers."""

from functools import partial
from itertools import islice

import numpy as np

import explorer as ex
from benchmarks.harness import Row, best_times
from explorer.forward.gibbs import Gibbs
from tests.enumeration import probabilities, states

OTHER_MODELS = [
    ("Exact samples", "complete", 16, 2, 10**6),
    ("Exact samples", "complete", 16, 0.2, 10**12),
    ("Exact samples", "complete", 24, 0.2, 10**6),
    ("Exact samples", "complete", 30, 0.15, 10**5),
    ("Exact samples", "chain", 1000, 0.4, 20_000),
    ("Markov samples", "complete", 64, 0.1, 1000),
    ("Markov samples", "complete", 64, 0.1, 10**5),
    ("Markov samples", "complete", 200, 0.05, 10**5),
    ("Markov samples", "lattice", 196, 0.5, 10**4),
    ("Markov samples", "complete", 64, 0.3, 10**4),
    ("Markov samples", "complete", 200, 1, 1000),
]


def plain_sample(model, size):
    every = states(model.n)
    drawn = every[np.random.default_rng(0).choice(len(every), size, p=probabilities(model))]
    return ex.Samples(*np.unique(drawn, axis=0, return_counts=True))


def noise(samples, model):
    """The root-mean-square error of ⟨s_i s_j⟩, in standard errors of independent samples."""
    pairs = np.triu_indices(model.n, 1)
    seen, truth = (
        (x.C + np.outer(x.m, x.m))[pairs] for x in (samples.moments(), ex.exact_moments(model))
    )
    return np.sqrt(np.mean((seen - truth) ** 2 / (1 - truth**2 + 1 / samples.size)) * samples.size)


def timed(*calls, budget):
    """Each call's best time and its result, without a further run for the result."""
    results = {}
    runs = [lambda call=call: results.update({call: call()}) for call in calls]
    return best_times(*runs, budget=budget), [results[call] for call in calls]


def exact_row():
    model = ex.generate(n=16, sigma=0.2)
    calls = (partial(sampler, model, 10**6) for sampler in (ex.sample, plain_sample))
    (ours, theirs), results = timed(*calls, budget=0.5)
    return Row(
        "10⁶ exact samples, N = 16",
        ours,
        "enumeration, `rng.choice`, `np.unique`",
        theirs,
        faster=100,
        accuracy="errors of {:.2f} and {:.2f} standard errors".format(
            *(noise(samples, model) for samples in results)
        ),
    )


def update_row(graph):
    """Whole steps of the running chains, with the reversal that follows each sweep."""
    model, rng, sweeps = ex.generate(graph, n=64, sigma=0.1), np.random.default_rng(0), 20
    gibbs = Gibbs(model.J, model.h, rng)
    chains = gibbs.random_states(1024)
    run, uniforms = gibbs.run(chains, gibbs.scale), np.empty_like(chains)
    ours, theirs = best_times(
        lambda: list(islice(run, sweeps)),
        lambda: [rng.random(dtype=np.float32, out=uniforms) for _ in range(sweeps)],
        budget=0.5,
    )
    rate = f"{sweeps * chains.size / ours / 1e6:.0f} million updates a second"
    what = f"Markov spin updates, {graph} N = 64, {sweeps} sweeps of 1,024 chains"
    return Row(what, ours, "a float32 uniform for each", theirs, within=10, accuracy=rate)


def rows():
    yield exact_row()
    yield from map(update_row, ("complete", "lattice"))
    for kind, graph, n, sigma, size in OTHER_MODELS:
        model = ex.generate(graph, n, sigma)
        (seconds,), (samples,) = timed(partial(ex.sample, model, size), budget=0.3)
        note = "warns" if samples.warning else "no warning"
        if n <= 30:
            note = f"error of {noise(samples, model):.2f} standard errors"
        yield Row(f"{kind}, {graph} N = {n:,}, σ = {sigma}, M = {size:,}", seconds, accuracy=note)
