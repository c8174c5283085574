import numpy as np
import pytest

import explorer as ex
from explorer.inverse.susceptibility import rounds


def test_golden_values_of_the_bethe_fixed_point(golden):
    case = golden["exact"]
    fit = ex.infer(ex.Moments(case["m"], case["C"], case["beta"]), "susp+dm")
    for name, expected in case["inferred_couplings"]["bethe+dm"].items():
        np.testing.assert_allclose(getattr(fit, name), expected, atol=1e-8)


@pytest.mark.parametrize(("sigma", "least", "most"), [(0.15, 10, 10), (0.25, 8, 10), (0.5, 0, 2)])
def test_it_arrives_at_bethe_or_says_that_it_did_not(sigma, least, most):
    arrived = 0
    for seed in range(10):
        data = ex.exact_moments(ex.generate(n=16, sigma=sigma, seed=seed))
        fit, bethe = ex.infer(data, "susp+dm"), ex.infer(data, "bethe+dm")
        arrived += fit.ok
        if fit.ok:
            for name in ("J", "h", "Lambda"):
                np.testing.assert_allclose(getattr(fit, name), getattr(bethe, name), atol=1e-7)
        else:
            assert fit.status == "not-converged"
            assert np.isnan(fit.h).all()
    assert least <= arrived <= most


def test_it_is_exact_on_a_tree():
    model = ex.generate("tree", n=12, sigma=0.4)
    fit = ex.infer(ex.exact_moments(model), "susp+dm")
    np.testing.assert_allclose(fit.J, model.J, atol=1e-9)
    np.testing.assert_allclose(fit.h, model.h, atol=1e-9)


def test_rounds_approach_the_fit():
    data = ex.exact_moments(ex.generate(n=10, sigma=0.1, beta=2))
    *early, last = rounds(data)
    np.testing.assert_array_equal(last.J, ex.infer(data, "susp+dm").J)
    assert last.ok
    assert {fit.status for fit in early} == {"not-converged"}
    gaps = [np.abs(fit.J - last.J).max() for fit in early[::10]]
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[0] > 0.01


def test_rounds_end_with_the_reason_for_a_failure():
    data = ex.exact_moments(ex.generate(n=16, sigma=0.6))
    *_, last = rounds(data)
    assert (last.status, last.message) == ("not-converged", ex.infer(data, "susp+dm").message)


@pytest.mark.parametrize(
    ("size", "columns", "status"),
    [
        (5, range(10), "undetermined"),
        (99, [0, 1, 0], "undetermined"),
        (9, range(101), "unsupported"),
    ],
)
def test_data_that_allow_no_round(size, columns, status):
    samples = ex.Samples(np.random.default_rng(0).choice([-1, 1], (size, 101))[:, columns])
    assert [fit.status for fit in rounds(samples)] == [status]


def test_one_variable():
    assert ex.infer(ex.Moments([0.5], [[0.75]]), "susp+dm").h == pytest.approx(np.arctanh(0.5))
