from itertools import product
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import explorer as ex
from explorer.analysis import sandwich, uncertainty
from explorer.analysis.dependence import is_time_series
from explorer.analysis.floor import median_floor, noise_floor

MODEL = ex.generate("complete", n=5, sigma=0.15, beta=2.0, seed=3)
UPPER = np.triu_indices(5, 1)


def shuffled_rows(model, size, seed=0):
    data = ex.sample(model, size, seed=seed)
    return np.random.default_rng(seed).permutation(np.repeat(data.spins, data.counts, axis=0))


def sticky_rows(size, seed):
    """Each row is kept with probability 0.8, which makes every variance 9 times as large."""
    fresh = np.random.default_rng(seed + 10**6).random(size) > 0.8
    return ex.Samples(shuffled_rows(MODEL, size + 1, seed)[fresh.cumsum()], beta=MODEL.beta)


def ratios(errors, fits):
    """Claimed over actual spread, for J, h and the 0/1 field."""
    J, h = np.array([fit.J for fit in fits]), np.array([fit.h for fit in fits])
    actual = J.std(axis=0)[UPPER], h.std(axis=0), (2 * h - 2 * J.sum(axis=2)).std(axis=0)
    claimed = errors.J[UPPER], errors.h, errors.h01
    return [np.mean(c / a) for c, a in zip(claimed, actual, strict=True)]


@pytest.mark.parametrize("method", ["mle", "plm", "bethe+dm"])
def test_errors_match_the_spread_over_repeated_sampling(method):
    fits = [ex.infer(ex.sample(MODEL, 4000, seed=seed), method) for seed in range(150)]
    errors = ex.standard_errors(ex.sample(MODEL, 4000, seed=999), method)
    assert ratios(errors, fits) == pytest.approx([1, 1, 1], rel=0.13)
    twice_the_data = ex.standard_errors(ex.sample(MODEL, 8000, seed=999), method)
    assert max(ratios(twice_the_data, fits)) < 0.87


@pytest.mark.parametrize("method", ["mle", "plm", "nmf+dm"])
def test_dependent_rows_widen_errors_to_the_real_spread(method):
    fits = [ex.infer(sticky_rows(10_000, seed), method) for seed in range(60)]
    data = sticky_rows(10_000, 999)
    errors = ex.standard_errors(data, method)
    assert ratios(errors, fits) == pytest.approx([1, 1, 1], rel=0.2)
    assert "independent=True" in errors.message and "--independent-rows" in errors.message
    naive = ex.standard_errors(data, method, independent=True)
    assert max(ratios(naive, fits)) < 0.45 and "blocks" not in naive.message


@pytest.mark.parametrize("method", ["mle", "plm", "nmf"])
def test_sorted_rows_and_counts_give_the_errors_of_shuffled_rows(method):
    rows = shuffled_rows(MODEL, 3000)
    expected = ex.standard_errors(ex.Samples(rows), method)
    for data in (
        ex.Samples(rows[np.lexsort(rows.T)]),
        ex.Samples(*np.unique(rows, axis=0, return_counts=True)),
    ):
        errors = ex.standard_errors(data, method)
        assert errors.message == expected.message
        np.testing.assert_allclose(errors.J, expected.J, rtol=1e-3)


def test_independent_rows_are_not_taken_for_a_time_series_but_one_slow_variable_is():
    rng = np.random.default_rng(0)
    for size, n, rate in product([30, 300, 5000], [2, 10, 80], [0.003, 0.05, 0.5]):
        for _ in range(5):
            assert not is_time_series(ex.Samples(np.where(rng.random((size, n)) < rate, 1, -1)))
    rows = rng.choice([-1, 1], (1000, 80))
    rows[:, 7] = np.repeat(rows[:500, 7], 2)
    assert is_time_series(ex.Samples(rows))


def naive_sandwich(data, fit, joint):
    """Every row's score and the whole Hessian, written out."""
    n, spins = data.n, data.spins.astype(float)
    index = np.arange(n * n).reshape(n, n)
    if joint:
        index = np.minimum(index, index.T)
    H, scores = np.zeros((n * n, n * n)), np.zeros((len(spins), n * n))
    for i in range(n):
        x = np.where(np.arange(n) == i, 1, spins)
        mean = np.tanh(spins @ fit.J[i] + fit.h[i])
        H[np.ix_(index[i], index[i])] += (x.T * data.counts * (1 - mean**2)) @ x
        H[index[i], index[i]] += np.arange(n) != i
        scores[:, index[i]] += (spins[:, i] - mean)[:, None] * x
    scores -= np.average(scores, axis=0, weights=data.counts)
    changes = (scores @ np.linalg.pinv(H))[:, index]
    changes = (changes + changes.transpose(0, 2, 1)) / 2
    return np.sqrt(np.tensordot(data.counts, changes**2, 1))


@pytest.mark.parametrize("method", ["plm", "plm-nodewise"])
@pytest.mark.parametrize(("n", "size"), [(4, 500), (9, 4000)])
def test_the_sandwich_equals_the_naive_one(method, n, size, monkeypatch):
    monkeypatch.setattr(uncertainty, "_HEAVY", 0)
    data = ex.sample(ex.generate(n=n, sigma=0.3, seed=1), size)
    errors = ex.standard_errors(data, method)
    expected = naive_sandwich(data, ex.infer(data, method), joint=method == "plm")
    np.testing.assert_allclose(errors.J + np.diag(errors.h), expected, rtol=1e-3)


def test_the_sandwich_for_large_data_is_within_its_stated_noise(monkeypatch):
    data = ex.sample(ex.generate(n=14, sigma=0.2), 20_000)
    exact = ex.standard_errors(data, "plm").J
    monkeypatch.setattr(sandwich, "_EXACT_WORK", 0)
    ratio = (ex.standard_errors(data, "plm").J[exact > 0]) / exact[exact > 0]
    assert ratio.mean() == pytest.approx(1, abs=0.02) and 0 < ratio.std() < 0.05


def test_daytons_published_errors():
    data = ex.Samples(list(product([1, -1], repeat=3)), [911, 538, 44, 456, 3, 43, 2, 279])
    for form in (data, data.moments()):
        errors = ex.standard_errors(form, "mle", l2=0)
        assert 4 * errors.J[[0, 0, 1], [1, 2, 2]] == pytest.approx(
            [0.17406, 0.46468, 0.16384], abs=2e-5
        )


@pytest.mark.parametrize("method", ["mle", "plm", "nmf"])
def test_counts_are_never_expanded(method):
    few, many = (ex.standard_errors(ex.sample(MODEL, 10**k), method) for k in (6, 12))
    assert np.median(few.J[UPPER] / many.J[UPPER]) == pytest.approx(1000, rel=0.1)


@pytest.mark.parametrize("method", ["nmf+dm", "plm"])
def test_a_variable_seen_once_spoils_nothing_and_gets_no_false_confidence(method):
    rows = shuffled_rows(MODEL, 500)
    rows[:, 0] = -1
    rows[17, 0] = 1
    errors = ex.standard_errors(ex.Samples(rows), method)
    assert np.isfinite([*errors.J.flat, *errors.h, *errors.h01]).all()
    assert errors.J[0, 1:].min() > 0.3 > errors.J[1:, 1:].max()
    assert "s1–s2" in errors.message


def test_what_has_no_errors_says_why():
    data = ex.sample(MODEL, 1000)
    moments = data.moments()
    for form, method, reason in [
        (moments, "nmf", "needs the samples"),
        (ex.Moments(moments.m, moments.C), "mle", "size="),
        (data, "plefka", "unsupported"),
    ]:
        errors = ex.standard_errors(form, method)
        assert np.isnan(errors.h).all() and reason in errors.message
    assert not ex.standard_errors(ex.exact_moments(MODEL), "nmf").J.any()
    for bad in ({"independent": "no"}, {"seed": -1}, {"l3": 1}):
        with pytest.raises(ex.InputError):
            ex.standard_errors(data, "plm", **bad)


@settings(max_examples=60, phases=[Phase.generate])
@given(
    arrays(
        np.int8,
        st.tuples(st.integers(1, 14), st.integers(1, 4)),
        elements=st.sampled_from([-1, 1]),
        fill=st.nothing(),
    ),
    st.sampled_from(["mle", "plm", "tap"]),
    st.sampled_from([None, False]),
)
def test_any_rows_give_errors_or_a_reason(rows, method, independent):
    with patch.object(uncertainty, "_RESAMPLES", 6):
        errors = ex.standard_errors(ex.Samples(rows), method, independent=independent)
    assert errors.message and not (errors.J < 0).any() and not np.isinf(errors.J).any()
    np.testing.assert_array_equal(errors.J, errors.J.T)


def test_maximum_likelihood_reaches_the_floor_and_mean_field_does_not():
    experiment = ex.Experiment.of(MODEL, methods=("mle", "nmf"), samples=10**6)
    rows = ex.sweep(experiment, {}, instances=100)
    rms = (rows.set_index("method")[["error_J", "error_h"]] ** 2).groupby("method").mean() ** 0.5
    floor = noise_floor(MODEL, 10**6)
    assert tuple(rms.loc["mle"]) == pytest.approx(floor, rel=0.1)
    assert rms.loc["nmf", "error_J"] > 2 * floor.error_J
    assert median_floor(experiment, range(5)) == pytest.approx(floor)


def test_the_floor_of_free_spins_of_a_frozen_model_and_past_the_limit():
    assert noise_floor(ex.generate(sigma=0), 10**4) == pytest.approx((0.01, 0.01))
    assert noise_floor(ex.generate(n=8, sigma=1000), 10**4) == (np.inf, np.inf)
    with pytest.raises(ex.InputError, match="30"):
        noise_floor(ex.generate(n=31), 100)
