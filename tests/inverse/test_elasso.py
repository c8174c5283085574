"""eLasso against the whole path, solved by coordinate descent."""

import numpy as np
import pytest
from scipy.special import expit

import explorer as ex


def lasso_path(X, y, w):
    """Intercept and slopes at each of the 100 penalties, as glmnet finds them."""
    spread = np.sqrt(w @ X**2 - (w @ X) ** 2)
    X, beta = np.c_[np.ones(len(X)), X], np.zeros(X.shape[1] + 1)
    largest = np.abs((w * (y - w @ y)) @ X[:, 1:] / spread).max()
    for penalty in largest * (1 + 1e-9) * np.geomspace(1, 1e-4, 100):
        limits, before = penalty * np.r_[0, spread], np.inf
        while np.abs(beta - before).max() > 1e-8:
            p, before = expit(X @ beta), beta.copy()
            H, gradient = (X.T * w * p * (1 - p)) @ X, (w * (p - y)) @ X
            for j in list(range(len(beta))) * 3:
                pull = H[j, j] * beta[j] - gradient[j] - H[j] @ (beta - before)
                beta[j] = np.sign(pull) * max(abs(pull) - limits[j], 0) / H[j, j]
        yield (
            beta.copy(),
            -2 * w @ np.where(y, -np.logaddexp(0, -X @ beta), -np.logaddexp(0, X @ beta)),
        )


def reference(data, gamma=0.25):
    price, rows = np.log(data.size) + 2 * gamma * np.log(data.n - 1), []
    for i in range(data.n):
        X, y = np.delete(data.spins, i, 1) * 1.0, data.spins[:, i] > 0
        path = lasso_path(X, y, data.counts / data.size)
        beta, _ = min(
            path, key=lambda fit: data.size * fit[1] + price * np.count_nonzero(fit[0][1:])
        )
        rows.append(np.insert(beta[1:], i, beta[0]) / 2)
    rows = np.array(rows)
    return np.where(rows * rows.T != 0, (rows + rows.T) / 2, 0)


@pytest.mark.parametrize(
    ("graph", "n", "size"), [("chain", 7, 400), ("complete", 6, 1500), ("chain", 12, 5000)]
)
def test_it_takes_the_least_ebic_on_the_whole_path(graph, n, size):
    data = ex.sample(ex.generate(graph, n=n, sigma=0.3), size, seed=0)
    fit, expected = ex.infer(data, "elasso"), reference(data)
    assert (fit.status, fit.message) == ("ok", "")
    assert np.abs(fit.J + np.diag(fit.h) - expected).max() < 2e-5
    assert ((fit.J == 0) == (expected - np.diag(expected.diagonal()) == 0)).all()


def test_it_finds_a_chain_where_plm_fills_every_pair():
    model = ex.generate("chain", n=12, sigma=0.4, distribution="binary")
    data = ex.sample(model, 3000, seed=0)
    assert ((ex.infer(data, "elasso").J != 0) == (model.J != 0)).all()
    assert np.count_nonzero(ex.infer(data, "plm").J) == 12 * 11


def test_exact_statistics_return_the_model():
    model = ex.generate(n=7, sigma=0.4)
    assert np.abs(ex.infer(ex.exact_moments(model), "elasso").J - model.J).max() < 1e-6


def test_degenerate_data():
    spins = np.random.default_rng(0).choice([-1, 1], (200, 30))
    assert ex.infer(ex.Samples(spins[:25]), "elasso").ok
    assert ex.infer(ex.Samples(spins[:, :1]), "elasso").ok
    assert not ex.infer(ex.Samples([[1, 1], [1, -1], [-1, 1], [-1, -1]]), "elasso").J.any()
    twins = ex.infer(ex.Samples(spins[:, [0, 1, 2, 0]]), "elasso")
    assert twins.status == "undetermined"
    assert "s1–s4" in twins.message
    implied = ex.infer(ex.Samples(np.c_[spins[:, 0], spins[:, :2].max(axis=1)]), "elasso")
    assert implied.ok
    assert "The smallest penalty" in implied.message
