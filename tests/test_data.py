import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import explorer as ex

BITS = np.random.default_rng(0).integers(0, 2, (50, 3))
SPINS = 2 * BITS - 1


@pytest.mark.parametrize(
    "table",
    [
        SPINS.tolist(),
        SPINS.astype(float),
        BITS.astype(np.uint8),
        BITS + 1,
        BITS.astype(bool),
        np.where(BITS, "Yes", "no"),
        pd.DataFrame(BITS),
        pd.DataFrame(BITS).astype("boolean"),
        pd.DataFrame(np.where(BITS, "y", "n")).astype("category"),
    ],
    ids=range(9),
)
def test_any_coding_gives_spins(table):
    data = ex.Samples(table)
    assert data.spins.dtype == np.int8 and data.names == ("s1", "s2", "s3")
    np.testing.assert_array_equal(data.spins, SPINS)


def test_a_frame_gives_names_and_notes():
    frame = pd.DataFrame(BITS, columns=list("abc")).astype("Int64").assign(id=range(50), e=0)
    frame.loc[4, "b"] = pd.NA
    data = ex.Samples(frame, counts=np.arange(1, 51))
    assert (data.names, data.size) == (tuple("abce"), 50 * 51 // 2 - 5)
    assert data.constant().tolist() == [3] and data.select([1]).levels == (("0", "1"),)
    assert "identifier: id" in data.notes[0] and "incomplete" in data.notes[1]


def test_spins_are_not_copied():
    spins = SPINS.astype(np.int8)
    assert ex.Samples(spins).spins is spins


def test_moments_weigh_counts_as_repeated_rows():
    counts = np.arange(50) % 4
    rows, moments = np.repeat(SPINS, counts, axis=0), ex.Samples(BITS, counts).moments()
    assert moments.size == len(rows)
    np.testing.assert_allclose(moments.m, rows.mean(axis=0), atol=1e-14)
    np.testing.assert_allclose(moments.C, np.cov(rows.T, bias=True), atol=1e-14)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([1, -1],), "shape"),
        ((np.ones((0, 3)),), "shape"),
        (([[1, 1], [1]],), "differ in length"),
        (([[1], [-1], [0]],), "third value, '0', in row 3"),
        (([[1, 0], [-1, 1]],), "more than two values"),
        (([[1, 0], [np.inf, 1]],), "inf"),
        (([[1j]],), "real"),
        ((np.ones((1, 5001)),), "limit"),
        ((SPINS, [1, 2]), "50 counts"),
        ((SPINS, np.full(50, 0.5)), "whole"),
        ((SPINS, np.full(50, -1)), "negative"),
        ((SPINS, np.zeros(50)), "add up"),
        ((SPINS, None, 0), "beta"),
    ],
)
def test_bad_samples(arguments, cause):
    with pytest.raises(ex.InputError, match=cause):
        ex.Samples(*arguments)


def test_moments_must_be_those_of_spins():
    with pytest.raises(ex.InputError, match="connected correlations"):
        ex.Moments([0.5, 0], np.eye(2))


def test_reading_text_needs_neither_pandas_nor_scipy():
    script = "import sys, explorer; explorer.read(b'0,1\\n1,0'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "explorer.data" in modules and not {"pandas", "scipy"} & set(modules)
