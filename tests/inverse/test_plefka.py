import numpy as np
import pytest

import explorer as ex
from explorer.inverse.plefka import all_orders


@pytest.mark.parametrize(("method", "key"), [("plefka", "h"), ("plefka+dm", "h_dm")])
def test_golden_values(golden, method, key):
    case = golden["exact"]
    data = ex.Moments(case["m"], case["C"], case["beta"])
    for order, expected in enumerate(case["true_couplings_orders_1_to_6"][key], 1):
        fit = ex.infer(data, method, couplings=case["J"], order=order)
        np.testing.assert_allclose(fit.h, expected, atol=1e-9)


@pytest.mark.parametrize("suffix", ["", "+dm"])
@pytest.mark.parametrize(("order", "theory"), [(1, "nmf"), (2, "tap"), (3, "plefka3")])
def test_low_orders_equal_the_closed_forms(suffix, order, theory):
    model = ex.generate(n=12, sigma=0.3, beta=0.7)
    data = ex.exact_moments(model)
    series = ex.infer(data, "plefka" + suffix, couplings=model.J, order=order)
    closed = ex.infer(data, theory + suffix, couplings=model.J)
    for name in ("J", "h", "Lambda"):
        np.testing.assert_allclose(getattr(series, name), getattr(closed, name), atol=1e-11)


def test_the_error_at_order_k_is_of_order_k_plus_one():
    base = ex.generate(n=6, sigma=1, field_sigma=0.5)

    def errors(strength):
        model = ex.IsingModel(strength * base.J, base.h)
        fits = all_orders(ex.exact_moments(model), "plefka", model.J)
        return np.array([np.linalg.norm(fit.h - model.h) for fit in fits])

    np.testing.assert_allclose(np.log2(errors(0.04) / errors(0.02)), np.arange(2, 10), atol=0.4)


@pytest.mark.parametrize("method", ["plefka", "plefka+dm"])
@pytest.mark.parametrize("n", [8, 13])
def test_all_orders_are_those_of_infer(method, n):
    model = ex.generate(n=n, beta=1.3)
    data = ex.sample(model, 1000)
    for order, fit in zip(range(1, 9), all_orders(data, method, model.J), strict=True):
        single = ex.infer(data, method, couplings=model.J, order=order)
        assert (fit.status, fit.options["order"]) == ("ok" if n == 8 else "unsupported", order)
        np.testing.assert_allclose(fit.h, single.h, atol=1e-12)


def test_only_matching_needs_an_invertible_C():
    samples, J = ex.Samples([[1, 1], [-1, -1]], [3, 1]), [[0, 0.1], [0.1, 0]]
    assert ex.infer(samples, "plefka", couplings=J).ok
    assert ex.infer(samples, "plefka+dm", couplings=J).status == "undetermined"


def test_overflow_is_no_solution():
    model = ex.generate(n=4)
    fit = ex.infer(ex.exact_moments(model), "plefka", couplings=1e60 * model.J, order=8)
    assert fit.status == "no-solution"


def test_one_variable():
    fit = ex.infer(ex.Moments([0.5], [[0.75]]), "plefka+dm", couplings=[[0]], order=8)
    assert fit.h == pytest.approx(np.arctanh(0.5))
