import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

import explorer as ex
from explorer.forward.exact import marginals


def enumerated(model):
    states = np.array(list(itertools.product((-1.0, 1.0), repeat=model.n)))
    logs = model.beta * (0.5 * ((states @ model.J) * states).sum(axis=1) + states @ model.h)
    weights = np.exp(logs - logsumexp(logs))
    m = weights @ states
    return m, (states.T * weights) @ states - np.outer(m, m), logsumexp(logs)


def test_golden_moments(golden):
    case = golden["exact"]
    data = ex.exact_moments(ex.IsingModel(case["J"], case["h"], case["beta"]))
    assert_allclose(data.m, case["m"], atol=1e-11)
    assert_allclose(data.C, case["C"], atol=1e-11)


@pytest.mark.parametrize("beta", [1e-3, 1, 30, 100, 300, 1e4])
@pytest.mark.parametrize("n", [2, 3, 4, 8, 12])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"distribution": "binary", "field_sigma": 0},
        {"mean": -3, "sigma": 0, "field_sigma": 1e-3},
    ],
    ids=["glass", "degenerate", "antiferromagnet"],
)
def test_moments_and_log_z_equal_enumeration_at_any_temperature(n, beta, options):
    model = ex.generate(n=n, beta=beta, seed=n, **{"sigma": 1, **options})
    m, C, log_z = enumerated(model)
    data = ex.exact_moments(model)
    assert_allclose(data.m, m, atol=1e-9)
    assert_allclose(data.C, C, atol=1e-9)
    assert marginals(beta * model.J, beta * model.h).log_z == pytest.approx(log_z)


def test_one_spin():
    assert_allclose(ex.exact_moments(ex.IsingModel([[0]], [0.3], beta=2)).m, [np.tanh(0.6)])


def test_thirty_spins_in_a_chain_have_products_of_tanh_for_correlations():
    model = ex.generate("chain", 30, sigma=1, field_sigma=0)
    assert_allclose(
        ex.exact_moments(model).C[0, 1:], np.cumprod(np.tanh(model.J.diagonal(1))), atol=1e-12
    )


def test_more_than_thirty_spins_are_refused():
    with pytest.raises(ex.InputError, match="up to N = 30"):
        ex.exact_moments(ex.generate(n=31))
