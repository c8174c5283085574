"""Damaged or oversized input gives an answer or an InputError, without taking the memory."""

import gzip
import io
import tracemalloc
from contextlib import suppress
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer as ex
from explorer.files.limits import PAGE_LIMITS, Limits
from explorer.files.results import open_result
from tests.files.test_reader import (
    MOMENTS,
    WITH_NAMES,
    WITHOUT_NAMES,
    matlab73,
    written,
    zipped,
)

FILES = [*WITH_NAMES.items(), *WITHOUT_NAMES.items(), *MOMENTS.items()]


def damaged(content, rng):
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(rng.integers(1, 4)):
        at = int(rng.integers(len(content) + 1) ** rng.choice([0.6, 1]))
        piece = rng.choice([b"", b'"', b"\n", b",", b"\xff", b"9", b"-", rng.bytes(2)])
        content[at : at + rng.choice([0, len(piece), len(piece), 40, len(content)])] = bytes(piece)
    return bytes(content)


def check(content, **options):
    with suppress(ex.InputError):
        data = ex.read(content, limits=PAGE_LIMITS, **options)
        assert np.isfinite(data.moments().C).all()
        assert len(set(data.names)) == data.n
        if isinstance(data, ex.Samples):
            assert (np.abs(data.spins) == 1).all() and (data.counts > 0).all()


@pytest.mark.parametrize("k", range(len(FILES)), ids=[name for name, _ in FILES])
def test_damaged_files(k):
    rng, (name, content) = np.random.default_rng(k), FILES[k]
    for _ in range(12):
        check(damaged(content, rng), name=name)


@pytest.mark.parametrize("form", ["mat", "sparse mat"])
def test_every_tag_of_a_matlab_file(form):
    content = dict(FILES)[form]
    for at in [
        *range(128, 200, 4),
        *range(129, 200, 4),
        *range(len(content) - 64, len(content), 4),
    ]:
        for byte in (b"\0", b"\x08", b"\x0e", b"\xc8"):
            check(content[:at] + byte + content[at + 1 :])


CELLS = st.sampled_from(["0", "1", "-1", "2", "", "?", "y", "n", "count", "id", "011", "inf", '"'])
OPTIONS = {
    "header": st.booleans(),
    "axis": st.sampled_from(["rows", 1]),
    "threshold": st.sampled_from(["mean", "median", 0]),
    "missing": CELLS,
    "positive": CELLS,
    "counts": st.sampled_from([False, 0, "count"]),
    "drop": st.sampled_from([0, "y"]),
}


@settings(max_examples=300)
@given(
    st.integers(1, 4).flatmap(lambda n: st.lists(st.lists(CELLS, min_size=n, max_size=n))),
    st.sampled_from(",; "),
    st.fixed_dictionaries({}, optional=OPTIONS),
)
def test_arbitrary_tables(rows, separator, options):
    check("\n".join(map(separator.join, rows)).encode(), **options)


def test_damaged_results():
    content = (Path(__file__).parents[1] / "fixtures" / "result-0.1.json").read_bytes()
    rng = np.random.default_rng(0)
    for _ in range(300):
        with suppress(ex.InputError):
            result = open_result(damaged(content, rng))
            assert all(fit.J.shape == (len(result.names),) * 2 for fit in result.fits)


def far_corner(file):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save(file)


def huge_header(file):
    header = {"descr": "|i1", "fortran_order": False, "shape": (10**9, 100)}
    np.lib.format.write_array_header_1_0(file, header)


def zeros():
    return np.zeros((10**6, 60), np.uint8)


OVERSIZED = {
    "gzip": lambda: gzip.compress(zeros().data, 1),
    "zip": lambda: zipped(a=zeros().tobytes()),
    "npy": lambda: written(huge_header),
    "xlsx": lambda: written(far_corner),
    "mat": lambda: written(lambda f: scipy.io.savemat(f, {"x": zeros()}, do_compression=True)),
    "sparse": lambda: written(
        lambda file: scipy.io.savemat(file, {"x": scipy.sparse.csc_array((10**8, 100))})
    ),
    "mat 7.3": lambda: matlab73(lambda file: file.create_dataset("x", (100, 10**6), "f8")),
    "variables": lambda: written(lambda file: np.save(file, np.ones((700, 600), bool))),
    "cells": lambda: b"0,1," * 200 + b"0\n" + (b"," * 400 + b"\n") * 300 + b"\n" * 10**6,
}


@pytest.mark.parametrize("form", OVERSIZED)
def test_limits_come_before_the_memory(form):
    file = io.BytesIO(OVERSIZED[form]())
    tracemalloc.start()
    try:
        with pytest.raises(ex.InputError, match="limit"):
            ex.read(file, limits=Limits(size=2 * 10**6, variables=500, cells=10**8))
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
