import numpy as np
import pytest
from scipy.stats import chi2

import explorer as ex
from explorer.forward import forests
from tests.enumeration import probabilities


def p_value(samples, model):
    """Pearson's test of the patterns' counts, with the rare patterns pooled."""
    expected = samples.size * probabilities(model)
    rows = (samples.spins > 0) @ 2 ** np.arange(model.n)[::-1]
    seen, rare = np.bincount(rows, samples.counts, len(expected)), expected < 10
    pooled = (seen[rare].sum() - expected[rare].sum()) ** 2 / (expected[rare].sum() + 1)
    return chi2.sf(((seen - expected)[~rare] ** 2 / expected[~rare]).sum() + pooled, (~rare).sum())


def warmer(model, factor):
    return ex.IsingModel(model.J, model.h, model.beta * factor)


@pytest.mark.parametrize("n", [1, 2, 3, 7, 14])
@pytest.mark.parametrize("size", [10**5, 10**14])
def test_counts_follow_the_distribution(n, size):
    large = ex.generate(n=14, sigma=0.4, beta=0.8, seed=3)
    model = ex.IsingModel(large.J[:n, :n], large.h[:n], large.beta)
    samples = ex.sample(model, size)
    assert (samples.size, samples.beta, samples.warning) == (size, 0.8, "")
    assert p_value(samples, model) > 1e-3
    assert p_value(ex.sample(warmer(model, 0.9), size), model) < 1e-6


def test_frustration_at_a_very_low_temperature_keeps_the_ground_states_weights():
    J, h = -400 * (1 - np.eye(12)), np.linspace(-0.3, 0.3, 12)
    model = ex.IsingModel(J, h)
    assert p_value(ex.sample(model, 10**5), model) > 1e-3
    assert p_value(ex.sample(ex.IsingModel(J, 0 * h), 10**5), model) < 1e-6


def test_thirty_spins_have_the_exact_moments():
    model, size = ex.generate(n=30, sigma=0.15), 30_000
    exact = ex.exact_moments(model)

    def largest_z(source):
        return np.abs(ex.sample(source, size).moments().C - exact.C).max() * size**0.5

    assert largest_z(model) < 4.5 < largest_z(warmer(model, 0.9))


@pytest.mark.parametrize("graph", ["chain", "tree", "erdos-renyi"])
def test_forests_are_drawn_exactly(graph):
    model = ex.generate(graph, n=10, sigma=0.8, degree=1, seed=1)

    def draw(h):
        codes = forests.draw(model.J, h, forests.peel(model.J), 10**5, np.random.default_rng(0))
        return ex.Samples(np.where(codes >> np.arange(10, dtype=np.uint64) & 1, 1, -1))

    assert p_value(draw(model.h), model) > 1e-3
    assert p_value(draw(0.9 * model.h), model) < 1e-6


def test_a_loop_is_no_forest():
    assert forests.peel(ex.generate("ring", n=40).J) is None


def test_a_long_frozen_chain_feels_a_weak_field():
    J = ex.generate("chain", n=500, sigma=0, mean=1e20).J
    samples = ex.sample(ex.IsingModel(J, np.full(500, 0.001)), 20_000)
    assert len(samples.spins) == 2
    assert samples.moments().m[0] == pytest.approx(np.tanh(0.5), abs=0.025)


@pytest.mark.parametrize(("graph", "n"), [("complete", 22), ("complete", 40), ("tree", 70)])
def test_rows_are_distinct_in_no_order_and_fixed_by_the_seed(graph, n):
    model = ex.generate(graph, n=n, sigma=0.05)
    samples = ex.sample(model, 3001, seed=5)
    assert samples.size == 3001
    assert len(np.unique(samples.spins, axis=0)) == len(samples.spins)
    centred = samples.spins - samples.spins.mean(axis=0)
    assert np.abs((centred[1:] * centred[:-1]).mean(axis=0)).max() < 0.08
    assert np.array_equal(samples.spins, ex.sample(model, 3001, seed=5).spins)
    assert not np.array_equal(samples.spins, ex.sample(model, 3001, seed=6).spins)


@pytest.mark.parametrize("n", [5, 40])
def test_one_sample(n):
    assert ex.sample(ex.generate(n=n, sigma=0.1), 1).spins.shape == (1, n)


@pytest.mark.parametrize(
    ("n", "size", "seed", "cause"),
    [
        (8, 0, 0, "at least 1"),
        (8, 2.5, 0, "whole"),
        (8, 1e16, 0, "at most"),
        (8, 10, -1, "seed"),
        (30, 1e8, 0, "too many to keep"),
        (200, 1e7, 0, "at most 5,000,000"),
    ],
)
def test_bad_requests_are_refused(n, size, seed, cause):
    with pytest.raises(ex.InputError, match=cause):
        ex.sample(ex.generate(n=n), size, seed)
