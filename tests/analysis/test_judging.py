import pickle
from itertools import product

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import explorer as ex
from explorer.analysis.checks import check_fit
from explorer.analysis.edges import edges_at, precision_recall
from explorer.analysis.folds import Folds
from explorer.analysis.heldout import held_out, rank, rank_methods

MODEL = ex.generate("complete", n=6, sigma=0.2, beta=2.0, seed=1)


def enumerated(model):
    states = np.array(list(product([-1, 1], repeat=model.n)))
    weights = np.exp(model.beta * (((states @ model.J) * states).sum(1) / 2 + states @ model.h))
    return states, weights / weights.sum()


def test_held_out_scores_of_ample_data_are_the_models_entropies():
    _, p = enumerated(MODEL)
    flipped = p[np.arange(64)[:, None] ^ (1 << np.arange(6))]
    conditional = p @ np.log(p[:, None] / (p[:, None] + flipped)).mean(axis=1)
    result = pickle.loads(pickle.dumps(held_out(ex.sample(MODEL, 10**12), "mle")))
    assert result.likelihood.mean == pytest.approx(p @ np.log(p) / 6, abs=2e-6)
    assert result.pseudolikelihood.mean == pytest.approx(conditional, abs=2e-6)


def test_a_scores_error_is_its_spread_over_fresh_data():
    scores = [held_out(ex.sample(MODEL, 3000, seed=k), "nmf+dm").likelihood for k in range(80)]
    spread = np.std([score.mean for score in scores])
    assert np.mean([score.error for score in scores]) == pytest.approx(spread, rel=0.2)


def test_ranking_calls_ties_losses_and_failures():
    data = ex.sample(MODEL, 20_000)
    methods = ["plefka", "nmf", "plm", "mle"]
    table = rank_methods(data, methods, l2=0.5)
    assert {line.method for line in table[:2]} == {"plm", "mle"}
    assert [line.verdict for line in table] == ["best", "tied", "worse", "failed"]
    assert table[1].gap_error < table[1].pseudolikelihood_error / 20  # because it is paired
    assert table[3].status == "unsupported" and np.isnan(table[3].gap)
    alone = [held_out(data, "nmf"), held_out(data, "plm", l2=0.5), held_out(data, "mle", l2=0.5)]
    assert rank(alone) == table[:3]
    with pytest.raises(ex.InputError, match="same data"):
        rank([*alone, held_out(ex.sample(MODEL, 100), "plm")])
    with pytest.raises(ex.InputError, match="l3"):
        rank_methods(data, methods, l3=1)


def test_overfitting_shows_in_held_out_rows():
    noise = ex.Samples(np.random.default_rng(0).choice([-1, 1], (200, 35)))
    loose, tight = (held_out(noise, "plm", l2=l2) for l2 in (1, 1e4))
    assert loose.pseudolikelihood.mean < -0.75 < tight.pseudolikelihood.mean
    assert loose.likelihood is None


def test_folds_share_out_every_sample_once():
    data = ex.sample(MODEL, 300)
    folds = Folds(data, 5, None, np.random.default_rng(0))
    np.testing.assert_array_equal(np.bincount(folds.rows, folds.counts), data.counts)
    assert [rest.size + folds.counts[held].sum() for rest, held in folds] == [300] * 5


def test_folds_are_contiguous_for_a_time_series_only():
    rng = np.random.default_rng(0)
    rows = np.repeat(rng.choice([-1, 1], (200, 4)), 5, axis=0)

    def contiguous(rows, independent=None):
        return (np.diff(Folds(ex.Samples(rows), 5, independent, rng).fold) >= 0).all()

    assert contiguous(rows)
    assert not contiguous(rows, independent=True)
    assert not contiguous(rows[np.lexsort(rows.T)])


def test_a_variable_seen_once_is_left_out_and_too_little_data_fails():
    rows = np.random.default_rng(0).choice([-1, 1], (200, 4))
    rows[:, 2] = np.where(np.arange(200) == 9, 1, -1)
    result = held_out(ex.Samples(rows), "plm")
    assert result.status == "ok" and "s3" in result.note
    assert held_out(ex.Samples(rows[:3]), "plm").status == "undetermined"
    assert held_out(ex.exact_moments(MODEL), "mle").status == "unsupported"


def test_checks_equal_plain_sums_over_the_states():
    data, other = ex.sample(MODEL, 5000), ex.generate(n=6, seed=5)
    checks = check_fit(data, other)
    for side, (states, p) in {
        "data": (data.spins, data.counts / 5000),
        "model": enumerated(other),
    }.items():
        centred = states - p @ states
        np.testing.assert_allclose(getattr(checks.means, side), p @ states)
        for found in (checks.pairs, checks.triplets):
            expected = p @ centred[:, found.where].prod(axis=2)
            np.testing.assert_allclose(getattr(found, side), expected, atol=1e-12)
        active = [p[(states > 0).sum(axis=1) == k].sum() for k in range(7)]
        np.testing.assert_allclose(getattr(checks.active, side), active)
    assert checks.share < 0


def test_a_pairwise_model_captures_pairwise_data_and_none_of_parity():
    data = ex.exact_moments(MODEL)
    assert check_fit(data, ex.infer(data, "mle")).share == pytest.approx(1, abs=1e-6)
    parity = ex.Samples([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]], [500] * 4)
    checks = check_fit(parity, ex.infer(parity, "mle"))
    assert (checks.share, checks.pairs.rms, checks.triplets.rms) == pytest.approx((0, 0, 1))


def test_the_published_share_of_the_multi_information(reference_data):
    data = ex.Samples(np.loadtxt(reference_data / "testdata_1.dat").T)
    assert check_fit(data, ex.infer(data, "mle", l2=0)).share == pytest.approx(0.904497, abs=2e-6)
    assert "contiguous" in held_out(data, "mle").note


@pytest.mark.parametrize(("n", "reason"), [(22, "seen only once"), (32, "up to N = 30")])
def test_large_models_are_checked_by_sampling_and_say_why_they_have_no_share(n, reason):
    model = ex.generate("chain", n=n, sigma=0.5)
    data = ex.sample(model, 5000, seed=7)
    checks = check_fit(data, model)
    assert np.isnan(checks.share) and reason in checks.message
    assert len(np.unique(checks.triplets.where, axis=0)) == 1000
    assert max(checks.means.rms, checks.pairs.rms, checks.triplets.rms) < 0.02


def test_moments_alone_check_means_and_pairs():
    moments = ex.sample(MODEL, 5000).moments()
    checks = check_fit(moments, ex.infer(moments, "mle", l2=0))
    assert checks.pairs.rms < 1e-6 and checks.triplets is None and "samples" in checks.message


def test_precision_and_recall_agree_with_scikit_learn_and_with_the_edges():
    truth = ex.generate("erdos-renyi", n=12).J
    noise = np.random.default_rng(0).normal(0, 0.05, (12, 12))
    J = np.round(np.abs(truth + noise + noise.T) + 0.01, 2)
    upper = np.triu_indices(12, 1)
    curve = precision_recall(J, truth)
    expected = average_precision_score(truth[upper] != 0, J[upper])
    assert curve.average_precision == pytest.approx(expected)
    for threshold, precision, recall in zip(*curve, strict=True):
        found, missed, spurious = map(len, edges_at(J, truth, threshold))
        assert (precision, recall) == (found / (found + spurious), found / (found + missed))


def test_an_unsolved_or_zero_coupling_is_no_edge():
    truth = ex.generate("chain", n=4).J
    J = truth.copy()
    J[0, 1] = J[1, 0] = np.nan
    assert edges_at(J, truth, 0).missed.tolist() == [[0, 1]]
    assert precision_recall(J, truth).recall.max() == pytest.approx(2 / 3)
    assert not precision_recall(J * np.nan, truth).recall.size
