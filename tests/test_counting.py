from collections import Counter

import numpy as np
import pytest

from explorer.counting import bit_codes, decode, merge_rows


def sparse_rows(n, size=3000):
    return np.where(np.random.default_rng(n).random((size, n)) < 1.5 / (n + 2), 1, -1).astype("i1")


@pytest.mark.parametrize("n", [1, 7, 8, 9, 17, 33, 64, 65, 200])
def test_codes_hold_one_bit_a_spin(n):
    spins = sparse_rows(n)
    codes = bit_codes(spins)
    for row, words in zip(spins[:50], codes, strict=False):
        number = sum(int(word) << 64 * k for k, word in enumerate(words))
        assert number == sum(1 << i for i in range(n) if row[i] > 0)
    assert np.array_equal(decode(codes, n), spins)
    assert np.array_equal(bit_codes(np.asfortranarray(spins)), codes)


@pytest.mark.parametrize("n", [1, 9, 33, 64, 65, 200])
@pytest.mark.parametrize("dtype", [np.int64, np.float32])
def test_merged_rows_agree_with_a_counter(n, dtype):
    spins = sparse_rows(n)
    weights = (np.arange(len(spins)) % 5).astype(dtype)
    expected = Counter()
    for row, weight in zip(spins, weights, strict=True):
        expected[row.tobytes()] += weight
    rows, totals = merge_rows(spins, weights)
    assert (rows.dtype, totals.dtype, len(rows)) == (np.int8, dtype, len(expected))
    assert dict(zip(map(bytes, rows), totals, strict=True)) == dict(expected)


def test_huge_counts_stay_exact():
    _, totals = merge_rows(np.ones((3, 2), np.int8), np.array([2**60, 1, 1]))
    assert totals.tolist() == [2**60 + 2]


def test_no_rows_merge_to_no_rows():
    rows, totals = merge_rows(np.ones((0, 5), np.int8), np.ones(0))
    assert (rows.shape, totals.shape) == ((0, 5), (0,))
