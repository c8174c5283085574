import numpy as np
import pytest

import explorer as ex

both = pytest.mark.parametrize("method", ["ratio", "ratio+step"])


@both
def test_golden_values_from_counts_and_from_rows(golden, method):
    case = golden["sampled"]
    rows = np.random.default_rng(0).permutation(np.repeat(case["spins"], case["counts"], axis=0))
    for spins, counts in ((case["spins"], case["counts"]), (rows, None)):
        fit = ex.infer(ex.Samples(spins, counts, case["beta"]), method)
        np.testing.assert_allclose(fit.J, case["fits"][method]["J"], atol=1e-9)
        np.testing.assert_allclose(fit.h, case["fits"][method]["h"], atol=1e-9)


def test_many_spins_with_few_patterns_against_plain_least_squares():
    n, rng = 34, np.random.default_rng(0)
    centres = rng.choice([-1, 1], (60, n))
    spins = (centres[:, None] * np.vstack([np.ones(n), 1 - 2 * np.eye(n)])).reshape(-1, n)
    counts = rng.integers(1, 50, (60, n + 1))
    upper, design, targets = np.triu_indices(n), [], []
    for centre, (own, *flipped) in zip(centres, counts, strict=True):
        for i, other in enumerate(flipped):
            row, root = np.zeros((n, n)), np.sqrt(own * other / (own + other))
            row[i] = row[:, i] = centre
            row[i, i] = 1
            design.append(root * row[upper])
            targets.append(root * centre[i] * np.log(own / other) / 2)
    fit = ex.infer(ex.Samples(spins, counts.ravel()), "ratio")
    expected = np.linalg.lstsq(design, targets)[0]
    np.testing.assert_allclose((fit.J + np.diag(fit.h))[upper], expected, atol=1e-9)


@both
def test_exact_statistics_return_the_model_or_a_refusal_when_frozen(method):
    statuses = {}
    for sigma in (0.3, 1, 3):
        for seed in range(15):
            model = ex.generate(n=10, sigma=sigma, seed=seed)
            fit = ex.infer(ex.exact_moments(model), method)
            statuses.setdefault(sigma, set()).add(fit.status)
            assert not fit.ok or np.abs(np.append(fit.J - model.J, fit.h - model.h)).max() < 1e-4
    assert statuses == {0.3: {"ok"}, 1: {"ok"}, 3: {"ok", "undetermined"}}


@both
def test_one_variable(method):
    assert ex.infer(ex.Samples([[1], [-1]], [3, 1]), method).h == pytest.approx(np.log(3) / 2)


@pytest.mark.parametrize(
    ("method", "consistent"), [("ratio", True), ("ratio+step", True), ("mle", True), ("nmf", False)]
)
def test_errors_fall_as_the_root_of_the_sample_size(method, consistent):
    model = ex.generate(n=8, sigma=0.3)

    def error(size):
        fits = [ex.infer(ex.sample(model, size, seed), method) for seed in range(10)]
        return np.std([fit.J - model.J for fit in fits])

    assert (80 < error(10**5) / error(10**9) < 125) == consistent


def test_it_says_how_little_it_used_where_patterns_seldom_repeat():
    model = ex.generate(n=16, sigma=0.2)
    samples = ex.sample(model, 10_000)
    fit, stepped = ex.infer(samples, "ratio"), ex.infer(samples, "ratio+step")
    seen = {row.tobytes() for row in samples.spins}
    flips = (1 - 2 * np.eye(16)).astype(np.int8)
    partners = [sum(x.tobytes() in seen for x in row * flips) for row in samples.spins]
    share = np.average(partners, weights=samples.counts) / 16
    assert fit.ok
    assert f"only {int(100 * share)}" in fit.message
    assert "ratio+step" in fit.message
    assert "plm" in stepped.message
    slopes = [np.vdot(x.J, model.J) / np.vdot(model.J, model.J) for x in (fit, stepped)]
    assert slopes[0] < 0.65 < 0.85 < slopes[1]
    assert not ex.infer(ex.sample(model, 10**9), "ratio").message


@both
def test_too_few_partners_are_undetermined(method):
    spins = np.random.default_rng(0).choice([-1, 1], (400, 30))
    reasons = {
        "No two patterns in the data are one flip apart": spins[:20],
        "differ only in one of s1, s4": spins[:, [0, 1, 2, 0]],
        "Too few": np.vstack([np.ones(5), 1 - 2 * np.eye(5)]),
    }
    for reason, rows in reasons.items():
        fit = ex.infer(ex.Samples(rows), method)
        assert fit.status == "undetermined"
        assert reason in fit.message
