"""Large models whose moments are known: independent blocks, and groups of equivalent spins."""

from itertools import islice

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.special import softmax
from scipy.stats import binom

import explorer as ex
from explorer.forward import markov
from explorer.forward.gibbs import Gibbs


def side_by_side(parts):
    """One model of all the parts, and its exact ⟨s_i⟩ and ⟨s_i s_j⟩."""
    exact = [ex.exact_moments(part) for part in parts]
    J = block_diag(*(part.beta * part.J for part in parts))
    h = np.concatenate([part.beta * part.h for part in parts])
    m = np.concatenate([x.m for x in exact])
    return ex.IsingModel(J, h), m, block_diag(*(x.C for x in exact)) + np.outer(m, m)


def ferromagnet(n, strength, fields):
    """Every pair has J = strength/N, and each half of the spins has its own field."""
    k = n // 2
    total, ways = 2.0 * np.arange(k + 1) - k, binom.logpmf(np.arange(k + 1), k, 0.5)
    first, second = total[:, None], total[None, :]
    energy = strength / n / 2 * (first + second) ** 2 + fields[0] * first + fields[1] * second
    p = softmax(ways[:, None] + ways + energy)
    within = [((p * x**2).sum() - k) / (k * (k - 1)) for x in (first, second)]
    across = (p * first * second).sum() / k**2
    products = np.kron([[within[0], across], [across, within[1]]], np.ones((k, k)))
    np.fill_diagonal(products, 1)
    m = np.repeat([(p * first).sum() / k, (p * second).sum() / k], k)
    return ex.IsingModel(strength / n * (1 - np.eye(n)), np.repeat(fields, k)), m, products


def largest_z(samples, m, products):
    found, size = samples.moments(), samples.size
    seen, truth = np.append(found.m, found.C + np.outer(found.m, found.m)), np.append(m, products)
    return np.max(np.abs(seen - truth) / np.sqrt((1 - truth**2 + 10 / size) / size))


def single_flips(model, size, sweeps):
    """Plain Gibbs chains from random states, one for each row."""
    gibbs = Gibbs(model.J, model.h, np.random.default_rng(0))
    states = gibbs.random_states(size)
    for _ in range(sweeps):
        gibbs.sweep(states, gibbs.scale)
    return ex.Samples(states[np.argsort(gibbs.order)].T)


@pytest.mark.parametrize(("graph", "parts"), [("complete", 3), ("lattice", 6)])
def test_warm_models_dense_and_sparse(graph, parts):
    model, *truth = side_by_side([ex.generate(graph, 14, 0.2, seed=k) for k in range(parts)])
    samples = ex.sample(ex.IsingModel(model.J / 2, model.h / 2, beta=2), 30_000)
    assert not samples.warning
    assert largest_z(samples, *truth) < 5
    assert largest_z(ex.sample(ex.IsingModel(model.J, model.h, 0.9), 30_000), *truth) > 7


SEPARATED = {
    "a cold ferromagnet in a weak field": lambda: ferromagnet(200, 10, (0.002, 0.002)),
    "fields against the couplings": lambda: ferromagnet(60, 4, (1.9, -1.9)),
    "spin glasses": lambda: side_by_side([ex.generate(n=18, sigma=0.8, seed=k) for k in (0, 1)]),
    "ferromagnets that reverse apart": lambda: side_by_side(
        [ex.generate(n=16, sigma=0, mean=0.4, field_sigma=0.1, seed=k) for k in (0, 1)]
    ),
}


@pytest.mark.parametrize("name", SEPARATED)
def test_separated_states_get_their_weights(name):
    model, *truth = SEPARATED[name]()
    samples = ex.sample(model, 5000)
    assert not samples.warning
    assert largest_z(samples, *truth) < 5
    assert largest_z(single_flips(model, 5000, 30), *truth) > 10


def test_reversing_whole_chains_does_not_hide_frozen_spins():
    J = ex.generate(n=40, sigma=0.02).J
    J[0, 1] = J[1, 0] = J[2, 3] = J[3, 2] = 20
    J[0, 2] = J[2, 0] = 0.3
    J[:4, 4:] = J[4:, :4] = 0
    model = ex.IsingModel(J, np.zeros(40))
    exact = ex.exact_moments(ex.IsingModel(J[:4, :4], np.zeros(4))).C[0, 2]
    assert ex.sample(model, 20_000).moments().C[0, 2] == pytest.approx(exact, abs=0.03)
    gibbs = Gibbs(model.J, model.h, np.random.default_rng(0))
    states = next(islice(gibbs.run(gibbs.random_states(20_000), gibbs.scale), 10, None))
    assert (states[0] * states[2]).mean() != pytest.approx(exact, abs=0.03)


def test_it_warns_when_its_effort_does_not_mix_the_chains(monkeypatch):
    monkeypatch.setattr(markov, "EFFORT", 20_000_000)
    assert "did not mix" in ex.sample(ex.generate(n=100, sigma=1), 500).warning
    assert not ex.sample(ex.generate(n=100, sigma=0.05), 500).warning


def test_it_warns_when_rows_are_too_close_together(monkeypatch):
    monkeypatch.setattr(markov, "EFFORT", 20_000_000)
    monkeypatch.setattr(markov, "_SWEEPS_PER_ROW", 0)
    assert "worth about" in ex.sample(ex.generate(n=40, sigma=0.22), 300_000).warning


@pytest.mark.parametrize("sigma", [1e8, 1e290])
def test_couplings_beyond_single_precision_give_a_warning(monkeypatch, sigma):
    monkeypatch.setattr(markov, "EFFORT", 20_000_000)
    assert ex.sample(ex.generate(n=32, sigma=sigma), 100).warning
