import numpy as np
import pytest
from scipy.optimize import linprog

import explorer as ex
from tests.enumeration import features, probabilities, states

CZECH = """44 40 112 67 129 145 12 23 35 12 80 33 109 67 7 9 23 32 70 66 50 80 7 13 24 25 73 57
51 63 7 16 5 7 21 9 9 17 1 4 4 3 11 8 14 17 5 2 7 3 14 14 9 16 2 3 4 0 13 11 5 14 4 4"""


@pytest.mark.parametrize("l2", [0, 1])
def test_golden_values(golden, l2):
    case = golden["sampled"]
    fit = ex.infer(ex.Samples(case["spins"], case["counts"], case["beta"]), "mle", l2=l2)
    for name in "Jh":
        expected = case["fits"][f"mle l2={l2}"][name]
        np.testing.assert_allclose(getattr(fit, name), expected, atol=1e-7)


@pytest.mark.parametrize(("n", "sigma"), [(2, 1), (7, 1), (16, 0.2), (16, 1), (21, 0.3)])
def test_exact_statistics_return_the_model(n, sigma):
    model = ex.generate(n=n, sigma=sigma, beta=0.9)
    fit = ex.infer(ex.exact_moments(model), "mle")
    assert (fit.status, fit.message) == ("ok", "")
    np.testing.assert_allclose(fit.J, model.J, atol=1e-6)
    np.testing.assert_allclose(fit.h, model.h, atol=1e-6)


def test_one_variable():
    assert ex.infer(ex.Moments([0.5], [[0.75]]), "mle").h == pytest.approx(np.arctanh(0.5))


def test_cold_models_are_recovered_or_declined():
    statuses = set()
    for seed in range(30):
        model = ex.generate(n=8, sigma=2.5, seed=seed)
        fit = ex.infer(ex.exact_moments(model), "mle")
        statuses.add(fit.status)
        assert not fit.ok or np.abs(fit.J - model.J).max() < 1e-4
    assert statuses == {"ok", "undetermined"}


def has_finite_optimum(samples):
    """No energy other than a constant one has every seen pattern among its ground states."""
    seen = features(samples.spins)
    every = features(states(samples.n)) - seen[0]
    gap = linprog(
        every.sum(0), every, np.zeros(len(every)), seen - seen[0], 0 * seen[:, 0], (-1, 1)
    )
    return gap.fun > -1e-6


def test_ok_without_a_prior_exactly_where_a_linear_programme_finds_an_optimum():
    rng, verdicts = np.random.default_rng(0), set()
    for trial in range(120):
        spins = states(int(rng.integers(4, 8)))
        kept = rng.random(len(spins)) < 0.5 if trial % 2 else np.isin(spins.sum(1), (-1, 0, 1, 2))
        samples = ex.Samples(spins[kept], np.ceil(10 ** rng.uniform(0, 4, kept.sum())).astype(int))
        finite = has_finite_optimum(samples)
        verdicts.add(finite)
        assert ex.infer(samples, "mle", l2=0).status == ("ok" if finite else "undetermined")
    assert verdicts == {True, False}


def test_duplicate_variables_are_named_with_and_without_the_prior():
    spins = np.random.default_rng(0).choice([-1, 1], (500, 4))
    samples = ex.Samples(spins[:, [0, 1, 2, 3, 0]], names=list("abcde"))
    held, free = ex.infer(samples, "mle"), ex.infer(samples, "mle", l2=0)
    assert (held.status, free.status) == ("ok", "undetermined")
    assert "1 pair: a–e" in held.message
    assert "1 pair: a–e" in free.message
    unknown_size = ex.Moments(samples.moments().m, samples.moments().C)
    assert "number of samples" in ex.infer(unknown_size, "mle").message


def test_fewer_samples_than_variables_solve_the_penalised_equations():
    spins = np.random.default_rng(0).choice([-1, 1], (4, 12))
    samples = ex.Samples(np.vstack([spins, -spins[:1]]))
    fit, data = ex.infer(samples, "mle"), samples.moments()
    model = ex.exact_moments(fit.model())
    np.testing.assert_allclose(model.m, data.m, atol=1e-8)
    np.testing.assert_allclose(data.C - model.C, fit.J / 5, atol=1e-8)
    assert ex.infer(samples, "mle", l2=0).status == "undetermined"


@pytest.mark.parametrize("size", [None, 1000])
@pytest.mark.parametrize(("n", "correlation"), [(3, -0.45), (5, -0.24), (6, -0.3)])
def test_impossible_moments(n, correlation, size):
    C = np.where(np.eye(n), 1, correlation)
    fit = ex.infer(ex.Moments(np.zeros(n), C, size=size), "mle")
    assert fit.status == "undetermined"
    assert "No ±1 variables" in fit.message


def test_czech_car_workers_deviance():
    counts = np.array(CZECH.split(), int)
    fit = ex.infer(ex.Samples(states(6), counts), "mle", l2=0)
    expected, seen = counts.sum() * probabilities(fit.model()), counts > 0
    deviance = 2 * counts[seen] @ np.log(counts[seen] / expected[seen])
    assert deviance == pytest.approx(47.351, abs=1e-3)


def test_dayton_students_odds_ratios():
    """Agresti, Categorical Data Analysis (2002): marijuana, cigarettes, alcohol."""
    fit = ex.infer(ex.Samples(-states(3), [911, 3, 44, 2, 538, 43, 456, 279]), "mle", l2=0)
    np.testing.assert_allclose(4 * fit.J[[0, 0, 1], [1, 2, 2]], [2.84789, 2.98601, 2.05453], 1e-5)


def test_supreme_court(reference_data):
    votes = np.genfromtxt(reference_data / "SCOTUS_n9_N895_Data.dat", delimiter=[1] * 9)
    fit = ex.infer(ex.Samples(2 * votes - 1), "mle", l2=0)
    J, h = (np.loadtxt(reference_data / f"{x}_ussc_unsorted.txt") for x in ("Jij", "hi"))
    np.testing.assert_allclose(fit.J[np.triu_indices(9, 1)], J, atol=5e-4)
    np.testing.assert_allclose(fit.h, h, atol=5e-4)


def test_house_votes(reference_data):
    votes = np.loadtxt(reference_data / "house-votes-84.data", str, delimiter=",")[:, 1:]
    samples = ex.Samples(np.where(votes[(votes != "?").all(axis=1)] == "y", 1, -1))
    held, free = ex.infer(samples, "mle"), ex.infer(samples, "mle", l2=0)
    assert (held.status, free.status) == ("ok", "undetermined")
    assert np.abs(held.J).max() == pytest.approx(1.1743, abs=1e-4)
    assert "s4–s5" in held.message
    assert "s4, s5, s6" in free.message
