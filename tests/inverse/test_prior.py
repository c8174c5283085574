import numpy as np
import pytest

import explorer as ex
from explorer.inverse.prior import held_pairs_message, named_pairs


@pytest.mark.parametrize("method", ["plm", "plm-nodewise", "mpf"])
def test_the_message_counts_the_pairs_that_move_under_a_weaker_prior(method):
    counts = set()
    for seed, size in enumerate(np.geomspace(60, 6000, 12).astype(int)):
        data = ex.sample(ex.generate(n=8, sigma=0.4, seed=seed), size, seed=seed)
        fit = ex.infer(data, method)
        moved = np.abs(ex.infer(data, method, l2=0.1).J - fit.J)
        count = np.count_nonzero(moved > 0.1) // 2
        assert f" {count} pair" in fit.message if count else not fit.message
        counts.add(min(count, 1))
    assert counts == {0, 1}


def test_plentiful_data_needs_no_second_fit():
    model = ex.generate(n=8)
    moments = ex.sample(model, 10_000, seed=0).moments()
    assert held_pairs_message(model.J, pytest.fail, moments, 1) == ""


def test_no_more_samples_than_variables_leaves_every_coupling_to_the_prior():
    spins = np.where(np.eye(8), 1, -1)
    message = held_pairs_message(np.zeros((8, 8)), pytest.fail, ex.Samples(spins).moments(), 1)
    assert "only 8 samples for 8 variables" in message


def test_pairs_are_named_strongest_first():
    rank = np.array([[0, 1, 5], [1, 0, 0], [5, 0, 0]])
    assert named_pairs(rank > 0, "abc", rank) == "2 pairs: a–c, a–b"
    assert named_pairs(rank > 9, "abc") == ""
