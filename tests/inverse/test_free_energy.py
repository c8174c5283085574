"""The results of Kiwata, Phys. Rev. E 89, 062135 (2014), and the methods beside them."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import explorer as ex
from explorer.inverse.theories import THEORIES as FREE_ENERGIES

THEORIES = ("nmf", "tap", "plefka3", "bethe")
FREE_ENERGY = [theory + suffix for theory in THEORIES for suffix in ("", "+dm", "+adaptive")]


def scaled(epsilon, seed=1):
    """Couplings εJ at fixed fields."""
    model = ex.generate(n=7, sigma=epsilon, field_sigma=0.5, seed=seed)
    return model, ex.exact_moments(model)


def order(error):
    """The power of ε in `error(model, data)`."""
    sizes = [np.linalg.norm(error(*scaled(epsilon))) for epsilon in (0.004, 0.002)]
    return np.log2(sizes[0] / sizes[1])


@pytest.mark.parametrize("section", ["inferred_couplings", "true_couplings"])
def test_golden_fits(golden, section):
    case = golden["exact"]
    data = ex.Moments(case["m"], case["C"], case["beta"])
    options = {"couplings": case["J"]} if section == "true_couplings" else {}
    assert set(FREE_ENERGY) <= case[section].keys()
    for method, expected in case[section].items():
        fit = ex.infer(data, method, **options)
        assert fit.status == "ok"
        for name, values in expected.items():
            assert_allclose(getattr(fit, name), values, atol=1e-9, err_msg=f"{method} {name}")


@pytest.mark.parametrize("suffix", ["+dm", "+adaptive"])
@pytest.mark.parametrize(
    ("theory", "plain", "matched"),
    [("nmf", 2, 3), ("tap", 3, 3), ("bethe", 3, 4), ("plefka3", 4, 4)],
)
def test_order_of_the_fields_with_true_couplings(theory, suffix, plain, matched):
    for method, expected in ((theory, plain), (theory + suffix, matched)):
        found = order(lambda x, data, key=method: ex.infer(data, key, couplings=x.J).h - x.h)
        assert found == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("method", [*FREE_ENERGY, "independent-pair", "sessak-monasson"])
def test_order_of_the_errors_with_inferred_couplings(method):
    orders = {"nmf": 2, "tap": 3, "bethe": 3, "plefka3": 4, "independent-pair": 2}
    expected = pytest.approx(orders.get(method.partition("+")[0], 4), abs=0.1)
    assert order(lambda model, data: ex.infer(data, method).J - model.J) == expected
    assert order(lambda model, data: ex.infer(data, method).h - model.h) == expected


@pytest.mark.parametrize("theory", THEORIES)
def test_matching_leaves_j_alone_and_its_two_forms_part_only_with_given_couplings(theory):
    model, data = scaled(0.15)
    plain, dm, adaptive = (ex.infer(data, theory + x) for x in ("", "+dm", "+adaptive"))
    assert_array_equal(plain.J, dm.J)
    assert_array_equal(plain.J, adaptive.J)
    # Handing the inferred couplings back makes +adaptive really solve Eq. 13.
    solved = ex.infer(data, f"{theory}+adaptive", couplings=dm.J)
    assert_allclose([adaptive.Lambda, solved.Lambda], [dm.Lambda] * 2, atol=1e-10)
    given = [ex.infer(data, theory + x, couplings=model.J).Lambda for x in ("+dm", "+adaptive")]
    assert np.abs(given[0] - given[1]).max() > 1e-4


@pytest.mark.parametrize("seed", range(4))
def test_bethe_is_exact_on_a_tree_and_not_on_a_ring(seed):
    tree, ring = (ex.generate(graph, 9, 0.7, 1.3, seed) for graph in ("tree", "ring"))
    fit = ex.infer(ex.exact_moments(tree), "bethe+dm")
    assert_allclose(fit.J, tree.J, atol=1e-9)
    assert_allclose(fit.h, tree.h, atol=1e-9)
    assert_allclose(fit.Lambda, 0, atol=1e-9)
    assert np.abs(ex.infer(ex.exact_moments(ring), "bethe").J - ring.J).max() > 1e-9


@pytest.mark.parametrize("theory", ["nmf", "tap", "bethe"])
def test_adaptive_lambda_equals_the_papers_series_to_fourth_order(theory):
    def remainder(model, data):
        J, m, L = model.J, data.m, 1 - data.m**2
        triangles = np.einsum("ij,jk,ki,j,k->i", J, J, J, L, L)
        series = {"nmf": J**2 @ L, "tap": 4 * m * (J**3 @ (m * L)), "bethe": 0}[theory]
        return ex.infer(data, f"{theory}+adaptive", couplings=J).Lambda - series - triangles

    assert order(remainder) == pytest.approx(4, abs=0.1)  # Eqs. 21, 31 and 48


FIGURE_1 = {
    0.05: [1.9e-3, 1.1e-4, 1.0e-4, 8.8e-6, 1.9e-6, 1.1e-6, 5.6e-5, 1.2e-5],
    0.10: [1.6e-2, 1.8e-3, 1.7e-3, 3.0e-4, 1.4e-4, 8.0e-5, 1.1e-3, 4.3e-4],
    0.15: [6.0e-2, 9.7e-3, 8.9e-3, 2.5e-3, 1.9e-3, 1.0e-3, 7.3e-3, 3.9e-3],
    0.20: [1.6e-1, 3.2e-2, 2.9e-2, 1.1e-2, 1.3e-2, 6.5e-3, 3.1e-2, 1.8e-2],
}


def test_the_medians_of_figure_1():
    inferred = ex.Experiment(methods=("nmf", "tap", "bethe", "nmf+dm", "tap+dm", "bethe+dm"))
    given = replace(inferred, methods=("nmf+dm", "bethe+dm"), couplings="true")
    columns = []
    for experiment in (inferred, given):
        rows = ex.sweep(experiment, "sigma", FIGURE_1, instances=400)
        medians = rows.groupby(["method", "sigma"]).error_h.median()
        columns += [medians[method] for method in experiment.methods]
    assert_allclose(np.transpose(columns), list(FIGURE_1.values()), rtol=0.25)


@pytest.mark.parametrize("method", ["tap", "tap+dm", "bethe", "bethe+adaptive"])
def test_pairs_with_no_solution_are_nan_and_counted(method):
    fit = ex.infer(ex.exact_moments(ex.generate(sigma=0.42)), method)
    missing = np.isnan(fit.J)
    assert fit.status == "no-solution"
    assert f"for {missing.sum() // 2} of 120 pairs" in fit.message
    assert 0 < missing.mean() < 0.5
    assert_array_equal(np.isnan(fit.h), missing.any(axis=1))


@pytest.mark.parametrize("method", ["independent-pair", "sessak-monasson"])
def test_an_empty_cell_is_not_hidden_by_rounding(method):
    rows = [[1, 1, 1], [1, -1, 1], [-1, 1, -1], [1, 1, -1], [-1, 1, 1], [1, -1, -1]]
    fit = ex.infer(ex.Samples(rows, counts=[3, 7, 11, 13, 17, 19]), method)
    assert fit.status == "no-solution"
    assert np.isnan(fit.J[0, 1]) and np.isfinite(fit.J[0, 2]) and np.isfinite(fit.h[2])


@pytest.mark.parametrize("method", [*FREE_ENERGY, "sessak-monasson"])
def test_a_singular_c_is_undetermined(method):
    spins = np.random.default_rng(0).choice([-1, 1], (200, 4))
    twins = ex.infer(ex.Samples(np.column_stack([spins, -spins[:, 1]])), method)
    assert twins.status == "undetermined" and "s2 fixes s5" in twins.message
    assert np.isnan(twins.h).all()
    assert ex.infer(ex.exact_moments(ex.generate(beta=200)), method).status == "undetermined"


def test_plefka3_solves_its_equations_or_says_that_it_does_not():
    statuses = set()
    for seed in range(12):
        data = ex.exact_moments(ex.generate(sigma=0.2 + seed / 30, seed=seed))
        fit = ex.infer(data, "plefka3")
        statuses.add(fit.status)
        if fit.ok:
            gap = FREE_ENERGIES["plefka3"].off_diagonal(data.m, fit.J) - np.linalg.inv(data.C)
            assert_allclose(np.triu(gap, 1), 0, atol=1e-9)
    assert statuses == {"ok", "not-converged"}


@pytest.mark.parametrize("theory", THEORIES)
def test_adaptive_matching_finds_lambda_at_strong_coupling(theory):
    model = ex.generate(sigma=0.6, seed=2)
    data = ex.exact_moments(model)
    fit, free_energy = (
        ex.infer(data, f"{theory}+adaptive", couplings=model.J),
        FREE_ENERGIES[theory],
    )
    L = 1 - data.m**2
    diagonal = 1 / L + free_energy.expansion(data.m, model.J)[1] + fit.Lambda
    hessian = free_energy.off_diagonal(data.m, model.J) + np.diag(diagonal)
    assert_allclose(np.linalg.inv(hessian).diagonal(), L, rtol=1e-8)


def test_bethe_does_not_pass_rounding_error_off_as_fields_when_given_huge_couplings():
    model = ex.IsingModel([[0, 12], [12, 0]], [0.3, 0.1])
    assert ex.infer(ex.exact_moments(model), "bethe", couplings=model.J).status == "no-solution"
