"""PLM, MPF, RISE and logRISE against plain definitions, other solvers and published numbers."""

import re

import numpy as np
import pytest
from scipy.optimize import linprog, minimize
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression

import explorer as ex
from explorer.counting import merge_rows
from explorer.inverse.conditional import curvature, newton, quadratic, rowwise

JOINT = ("plm", "mpf")
METHODS = ("plm", "plm-nodewise", "mpf", "rise", "logrise")


def derivatives(method, data, i, row, l2):
    """Spin i's loss and ridge, with its gradient and Hessian. `row` has h_i in place i."""
    X = data.spins * data.spins[:, [i]] * 1.0
    X[:, i] = data.spins[:, i]
    z, w = X @ row, data.counts / data.size
    ridge = l2 / data.size * (np.arange(data.n) != i)
    if method.startswith("plm"):
        value, pull = w @ np.logaddexp(0, -2 * z), 2 * w * expit(-2 * z)
        bend = 2 * pull * expit(2 * z)
    elif method == "logrise":
        value, pull = np.logaddexp.reduce(np.log(w) - z), softmax(np.log(w) - z)
        bend = pull
    else:
        value, pull = w @ np.exp(-z), w * np.exp(-z)
        bend = pull
    gradient = -pull @ X
    hessian = (X.T * bend) @ X - (method == "logrise") * np.outer(gradient, gradient)
    return value + ridge @ row**2 / 2, gradient + ridge * row, hessian + np.diag(ridge)


def problems(n, method):
    """For each separate problem, its spins and where each one's row lies among its parameters."""
    if method not in JOINT:
        return [{i: np.arange(n)} for i in range(n)]
    index, (i, j) = np.zeros((n, n), int), np.triu_indices(n)
    index[i, j] = index[j, i] = np.arange(i.size)
    return [dict(enumerate(index))]


def reference(method, data, l1=0.0, l2=1.0):
    """J with h on its diagonal: SciPy on split signs, then Newton steps on what is non-zero."""
    n, rows = data.n, np.zeros((data.n, data.n))
    for places in problems(n, method):
        size = max(map(max, places.values())) + 1
        lasso = np.zeros(size)
        for i, at in places.items():
            lasso[at] += l1 * np.sqrt(np.log(n * n / 0.05) / data.size) * (np.arange(n) != i)

        def smooth(x, places=places, size=size):
            value, gradient, hessian = 0, np.zeros(size), np.zeros((size, size))
            for i, at in places.items():
                parts = derivatives(method, data, i, x[at], l2)
                value += parts[0]
                gradient[at] += parts[1]
                hessian[np.ix_(at, at)] += parts[2]
            return value, gradient, hessian

        def split(y, smooth=smooth, lasso=lasso):
            up, down = y.reshape(2, -1)
            value, gradient, _ = smooth(up - down)
            return value + lasso @ (up + down), np.r_[lasso + gradient, lasso - gradient]

        options = {"ftol": 0, "gtol": 1e-10, "maxiter": 3000 if l1 else 20}
        y = minimize(
            split, np.zeros(2 * size), jac=True, bounds=[(0, 50)] * 2 * size, options=options
        ).x
        x = y[:size] - y[size:]
        free = (x != 0) | (lasso == 0)
        for _ in range(60):
            _, gradient, hessian = smooth(x)
            step = np.linalg.solve(
                hessian[np.ix_(free, free)], (gradient + lasso * np.sign(x))[free]
            )
            x[free] -= step / max(1, 2 * np.abs(step).max())
            if np.abs(step).max() < 1e-7:
                break
        assert np.abs(step).max() < 1e-7
        assert (np.abs(gradient) <= lasso + 1e-9)[~free].all()
        for i, at in places.items():
            rows[i] = x[at]
    return (rows + rows.T) / 2


def packed(fit):
    assert fit.ok, fit.message
    return fit.J + np.diag(fit.h)


def sampled(n, size, seed=0, **model):
    return ex.sample(ex.generate(n=n, seed=seed, **model), size, seed=seed)


def spikes(n, size):
    """Rare events that come in bursts. The first two variables never fire together."""
    rng = np.random.default_rng(0)
    fired = rng.random((size, n)) < rng.lognormal(0, 1, (size, 1)) * np.geomspace(2e-3, 0.05, n)
    fired[:, 0] &= ~fired[:, 1]
    return ex.Samples(*merge_rows(np.where(fired, 1, -1), np.ones(size, int)))


def heavy():
    """10⁸ samples of a cold model, as counts, with one combination of three values missing."""
    data = sampled(7, 10**6, sigma=0.6)
    keep = np.abs(data.spins[:, :3].sum(axis=1)) < 3
    return ex.Samples(data.spins[keep], data.counts[keep] * 100)


DATA = {
    "small": lambda: sampled(6, 300, sigma=0.4),
    "warm": lambda: sampled(14, 2000, sigma=0.15),
    "cold": lambda: sampled(10, 20_000, sigma=0.7),
    "sparse": lambda: spikes(8, 30_000),
    "heavy": heavy,
}


@pytest.mark.parametrize("l2", [0, 1])
@pytest.mark.parametrize("method", ["plm", "plm-nodewise", "mpf", "rise"])
def test_golden(golden, method, l2):
    case = golden["sampled"]
    expected = case["fits"][f"{method}{' l1=0' * (method == 'rise')} l2={l2}"]
    fit = ex.infer(ex.Samples(case["spins"], case["counts"], case["beta"]), method, l1=0, l2=l2)
    assert np.abs(packed(fit) - expected["J"] - np.diag(expected["h"])).max() < 1e-6


@pytest.mark.parametrize("kind", DATA)
@pytest.mark.parametrize("method", METHODS)
def test_ridge_fits_match_a_plain_solver(method, kind):
    data = DATA[kind]()
    assert np.abs(packed(ex.infer(data, method, l1=0)) - reference(method, data)).max() < 1e-5


@pytest.mark.parametrize("kind", ["small", "warm", "sparse"])
@pytest.mark.parametrize("method", METHODS)
def test_lasso_fits_meet_the_optimality_conditions(method, kind):
    data = DATA[kind]()
    fit, expected = packed(ex.infer(data, method, l1=0.5)), reference(method, data, l1=0.5)
    assert np.abs(fit - expected).max() < 1e-5
    assert (expected == 0).any()
    assert ((fit == 0) == (expected == 0)).all()


def test_nodewise_is_scikit_learns_regression():
    data = sampled(24, 4000, sigma=0.15)
    rows = []
    for i in range(data.n):
        peer = LogisticRegression(C=4 / 3, solver="newton-cholesky", tol=1e-10)
        peer.fit(np.delete(data.spins, i, 1) * 1.0, data.spins[:, i], data.counts)
        rows.append(np.insert(peer.coef_[0], i, peer.intercept_[0]) / 2)
    expected = (np.array(rows) + np.transpose(rows)) / 2
    assert np.abs(packed(ex.infer(data, "plm-nodewise", l2=3)) - expected).max() < 1e-5
    assert np.abs(packed(ex.infer(data, "plm-nodewise", l2=1)) - expected).max() > 1e-4


@pytest.mark.parametrize("l1", [0, 0.3])
@pytest.mark.parametrize("method", METHODS)
def test_the_paths_for_large_n_agree_with_those_for_small(monkeypatch, method, l1):
    data = spikes(30, 20_000)
    expected = packed(ex.infer(data, method, l1=l1))
    monkeypatch.setattr(quadratic, "_EVER_DENSE", 0)
    assert np.abs(packed(ex.infer(data, method, l1=l1)) - expected).max() < 1e-5
    monkeypatch.setattr(newton, "EXACT_UP_TO", 0)
    assert np.abs(packed(ex.infer(data, method, l1=l1)) - expected).max() < 1e-5


def wide(size, n):
    """Few rows of correlated variables, some of them rare."""
    rng = np.random.default_rng(0)
    z = rng.normal(size=(size, n)) + rng.normal(size=(size, 3)) @ rng.normal(size=(3, n))
    spins = np.where(z > rng.uniform(0, 3, n), 1, -1)
    spins[0, np.ptp(spins, axis=0) == 0] *= -1
    return ex.Samples(spins)


@pytest.mark.parametrize("l1", [0, 0.1])
@pytest.mark.parametrize("method", METHODS)
def test_few_rows_need_no_full_hessians(monkeypatch, method, l1):
    data = wide(40, 66)
    with monkeypatch.context() as patch:
        patch.setattr(rowwise, "suits", lambda _: False)
        expected = packed(ex.infer(data, method, l1=l1))
    monkeypatch.setattr(curvature, "exact", pytest.fail)
    fit = ex.infer(data, method, l1=l1)
    assert np.abs(packed(fit) - expected).max() < 1e-5
    assert "The prior, more than the data, sets the couplings" in fit.message


@pytest.mark.parametrize("l1", [0, 0.1])
def test_few_rows_match_a_plain_solver(l1):
    data = wide(30, 66)
    fit = ex.infer(data, "plm-nodewise", l1=l1)
    assert np.abs(packed(fit) - reference("plm-nodewise", data, l1)).max() < 1e-5


@pytest.mark.parametrize(("n", "sigma", "beta"), [(12, 0.2, 1), (8, 0.5, 2), (10, 0.5, 5)])
@pytest.mark.parametrize("method", METHODS)
def test_exact_statistics_return_the_model(method, n, sigma, beta):
    model = ex.generate(n=n, sigma=sigma, beta=beta)
    fit = ex.infer(ex.exact_moments(model), method)
    assert np.abs(packed(fit) - model.J - np.diag(model.h)).max() * beta < 1e-6


@pytest.mark.parametrize("method", METHODS)
def test_frozen_models_come_back_right_or_not_at_all(method):
    statuses = set()
    for seed, beta in enumerate(np.geomspace(3, 30, 10)):
        model = ex.generate(n=6, sigma=0.6, beta=beta, seed=seed, field_sigma=0.05)
        fit = ex.infer(ex.exact_moments(model), method)
        statuses.add(fit.status)
        if fit.ok:
            assert np.abs(fit.J - model.J).max() * beta < 1e-6
        else:
            assert "Lower β" in fit.message
    assert statuses == {"ok", "undetermined"}


def separable(data, method):
    """Whether some direction raises z in one row and lowers it in none, by linear programming."""
    for places in problems(data.n, method):
        blocks = []
        for i, at in places.items():
            blocks.append(np.zeros((len(data.spins), data.n**2)))
            blocks[-1][:, at] = data.spins * data.spins[:, [i]]
            blocks[-1][:, at[i]] = data.spins[:, i]
        A = np.vstack(blocks)
        if linprog(-A.sum(axis=0), A_ub=-A, b_ub=np.zeros(len(A)), bounds=(-1, 1)).fun < -1e-6:
            return True
    return False


@pytest.mark.parametrize("method", METHODS)
def test_unpenalised_fits_are_ok_exactly_where_an_optimum_exists(method):
    verdicts = set()
    for seed in range(16):
        data = sampled(6, 40 + 10 * seed, seed, sigma=0.35)
        fit = ex.infer(data, method, l1=0, l2=0)
        assert fit.status == ("undetermined" if separable(data, method) else "ok")
        verdicts.add(fit.status)
    assert len(verdicts) == 2


def twins():
    data = sampled(5, 200)
    return ex.Samples(np.c_[data.spins, -data.spins[:, 0]], data.counts)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (twins, "fixes the other in 1 pair: s1–s6"),
        (lambda: sampled(24, 20, sigma=0.02), "20 samples are too few for 24 variables"),
        (lambda: spikes(6, 30_000), "never occurs in .* s1–s2"),
        (heavy, "Nothing holds the coupling of 3 pairs"),
    ],
)
@pytest.mark.parametrize("method", METHODS)
def test_data_with_no_finite_optimum(method, make, reason):
    bare, default = ex.infer(make(), method, l1=0, l2=0), ex.infer(make(), method, l1=0)
    assert bare.status == "undetermined"
    assert np.isnan(bare.h).all()
    assert re.search(reason, bare.message)
    assert default.ok
    assert "The prior" in default.message


def test_logrise_with_a_lasso_alone_can_run_away():
    spins = np.random.default_rng(0).choice([-1, 1], (300, 3))
    data = ex.Samples(np.c_[spins, np.sign(spins.sum(axis=1))])
    assert ex.infer(data, "logrise", l2=0).status == "undetermined"
    assert ex.infer(data, "rise", l2=0).ok


@pytest.mark.parametrize("method", METHODS)
def test_one_variable_and_overwhelming_penalties_leave_only_fields(method):
    assert ex.infer(ex.Samples([[1], [-1]], [3, 1]), method).h == pytest.approx(np.arctanh(0.5))
    data = DATA["warm"]()
    for penalty in ("l1", "l2"):
        fit = ex.infer(data, method, **{penalty: 1e12})
        assert np.abs(packed(fit) - np.diag(np.arctanh(data.moments().m))).max() < 1e-5


@pytest.mark.parametrize("method", METHODS)
def test_counts_equal_repeated_rows(method):
    data = sampled(9, 5000)
    rows = np.random.default_rng(0).permutation(np.repeat(data.spins, data.counts, axis=0))
    assert np.allclose(packed(ex.infer(ex.Samples(rows), method)), packed(ex.infer(data, method)))


@pytest.mark.parametrize(
    ("samples", "published", "method", "l1"),
    [
        ("lanl_output_samples", "lanl_reconstructed_couplings", "logrise", None),
        ("mvt_samples", "mvt_RISE_learned", "rise", 0.2),
        ("mvt_samples", "mvt_logRISE_learned", "logrise", 0.2),
        ("mvt_samples", "mvt_RPLE_learned", "plm-nodewise", 0.2),
    ],
)
def test_published_reconstructions(reference_data, samples, published, method, l1):
    table = np.loadtxt(reference_data / f"{samples}.csv", delimiter=",").astype(int)
    expected = np.loadtxt(reference_data / f"{published}.csv", delimiter=",")
    fit = ex.infer(ex.Samples(table[:, 1:], table[:, 0]), method, l1=l1, l2=0)
    assert np.abs(packed(fit) - (expected + expected.T) / 2).max() < 3e-4


def test_house_votes(reference_data):
    votes = np.loadtxt(reference_data / "house-votes-84.data", str, delimiter=",")[:, 1:]
    data = ex.Samples(np.where(votes[(votes != "?").all(axis=1)] == "y", 1, -1))
    fit, bare = ex.infer(data, "plm"), ex.infer(data, "plm", l2=0)
    assert np.abs(fit.J).max() == pytest.approx(1.1961, abs=1e-4)
    assert bare.status == "undetermined"
    for pair in ("s4–s5", "s4–s6", "s5–s6"):
        assert pair in fit.message
        assert pair in bare.message
