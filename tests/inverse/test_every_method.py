"""What holds for every entry of the method table."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

import explorer as ex
from explorer.inverse.methods import TABLE

pytestmark = pytest.mark.parametrize("method", ex.METHODS)
STATUSES = {"ok", "no-solution", "undetermined", "not-converged", "unsupported"}
seeds = st.integers(0, 10**6)


def instance(seed):
    model = ex.generate(n=5, sigma=0.2, seed=seed)
    return model, ex.sample(model, 3000, seed=seed)


def fitted(data, method, J):
    return ex.infer(
        data, method, **({"couplings": J} if TABLE[method].couplings == "required" else {})
    )


def assert_same(fit, J, h):
    assert fit.status == "ok", fit.message
    assert_allclose(fit.J, J, atol=3e-5)
    assert_allclose(fit.h, h, atol=3e-5)


@settings(max_examples=4)
@given(seeds, st.permutations(range(5)))
def test_relabelling_spins_permutes_the_fit(method, seed, order):
    model, data = instance(seed)
    fit, both = fitted(data, method, model.J), np.ix_(order, order)
    relabelled = fitted(ex.Samples(data.spins[:, order], data.counts), method, model.J[both])
    assert_same(relabelled, fit.J[both], fit.h[order])


@settings(max_examples=4)
@given(seeds, st.integers(0, 4))
def test_flipping_a_spin_flips_its_couplings_and_field(method, seed, site):
    model, data = instance(seed)
    fit, signs = fitted(data, method, model.J), np.where(np.arange(5) == site, -1, 1)
    both = np.outer(signs, signs)
    flipped = fitted(ex.Samples(data.spins * signs, data.counts), method, model.J * both)
    assert_same(flipped, fit.J * both, fit.h * signs)


@settings(max_examples=4)
@given(seeds, st.floats(0.5, 20))
def test_only_beta_j_and_beta_h_matter(method, seed, beta):
    model, data = instance(seed)
    colder = ex.IsingModel(model.J / beta, model.h / beta, beta)
    sampled = data, ex.Samples(data.spins, data.counts, beta)
    for first, second in (sampled, map(ex.exact_moments, (model, colder))):
        fit, rescaled = fitted(first, method, model.J), fitted(second, method, colder.J)
        assert_same(rescaled, fit.J / beta, fit.h / beta)
        assert_allclose(rescaled.Lambda, fit.Lambda / beta, atol=1e-6)


@settings(max_examples=4)
@given(seeds)
def test_counts_equal_repeated_rows(method, seed):
    model, data = instance(seed)
    rows = np.random.default_rng(seed).permutation(np.repeat(data.spins, data.counts, axis=0))
    fit = fitted(data, method, model.J)
    assert_same(fitted(ex.Samples(rows), method, model.J), fit.J, fit.h)


def assert_honest(fit):
    assert fit.status in STATUSES
    assert_array_equal(fit.J, fit.J.T)
    assert not fit.J.diagonal().any()
    finite = all(np.isfinite(values).all() for values in (fit.J, fit.h, fit.Lambda))
    assert finite if fit.ok else fit.message


@settings(max_examples=25)
@given(
    arrays(
        np.int8,
        st.tuples(st.integers(1, 14), st.integers(1, 6)),
        elements=st.sampled_from([-1, 1]),
        fill=st.nothing(),
    ),
    st.integers(0, 9),
    st.booleans(),
)
def test_any_samples_give_a_status(method, spins, power, penalised):
    counts = np.random.default_rng(power).integers(1, 10**power + 1, len(spins))
    options = {} if penalised else {name: 0 for name in TABLE[method].options if name != "order"}
    fit = ex.infer(ex.Samples(spins, counts), method, **options)
    assert_honest(fit)
    if (spins == spins[0]).all(axis=0).any():
        assert not fit.ok, "a constant variable has no finite field"


@settings(max_examples=15)
@given(seeds, st.integers(2, 7), st.floats(-8, 3), st.sampled_from([None, 0]))
def test_any_model_gives_a_status_and_no_false_ok(method, seed, n, power, field_sigma):
    model = ex.generate(n=n, sigma=10**power, seed=seed, field_sigma=field_sigma)
    data = ex.exact_moments(model)
    fit = fitted(data, method, model.J)
    assert_honest(fit)
    if TABLE[method].couplings == "optional":
        assert_honest(ex.infer(data, method, couplings=model.J))
    if fit.ok and TABLE[method].consistent:
        assert_allclose(fit.J, model.J, atol=1e-4)


def test_bad_arguments_name_their_cause(method):
    model, data = instance(0)
    with pytest.raises(ex.InputError, match="no option 'speed'"):
        ex.infer(data, method, speed=3)
    with pytest.raises(ex.InputError, match="Samples or Moments"):
        ex.infer(model, method)
    for name in TABLE[method].options:
        with pytest.raises(ex.InputError, match=name):
            ex.infer(data, method, **{name: -1})


def test_the_wrong_kind_or_size_of_data_is_unsupported(method):
    entry, n = TABLE[method], min(TABLE[method].max_n + 1, 250)
    fit = ex.infer(ex.Moments(np.zeros(n), np.eye(n)), method)
    expected = n > entry.max_n or entry.needs == "patterns" or entry.couplings == "required"
    assert fit.status == ("unsupported" if expected else "ok")
