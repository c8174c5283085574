"""Rows of spins as integers, and repeated rows as counts."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from explorer.model import Spins

Weight = TypeVar("Weight", bound=np.number)

_BLOCK_CELLS = 2**18
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def bit_codes(spins: Spins) -> NDArray[np.uint64]:
    """Shape (M, ⌈N/64⌉). Bit i % 64 of word i // 64 is set where spin i is +1."""
    size, n = spins.shape
    bits = next((bits for bits in (8, 16, 32) if n <= bits), 64)
    words = -(-n // bits)
    codes = np.empty((size, words), np.uint64)
    step = max(_BLOCK_CELLS // n, 1)
    # Padded to whole words, a block packs in one run, which is far quicker than row by row.
    padded = np.zeros((min(step, size), words * bits), np.int8)
    for start in range(0, size, step):
        block = np.ascontiguousarray(spins[start : start + step], np.int8)
        padded[: len(block), :n].view(f"V{n}")[:] = block.view(f"V{n}")
        packed = np.packbits(padded[: len(block)] > 0, bitorder="little")
        codes[start : start + step] = packed.view(f"<u{bits // 8}").reshape(-1, words)
    return codes


def decode(codes: NDArray[np.integer], n: int) -> Spins:
    """The rows of n spins that have these codes: one word a row, or the shape of `bit_codes`."""
    words = np.ascontiguousarray(codes[:, None] if codes.ndim == 1 else codes, "<u8")
    spins = np.unpackbits(words.view(np.uint8), axis=1, count=n, bitorder="little").view(np.int8)
    spins += spins
    spins -= 1
    return spins


def merge_codes(
    codes: NDArray[np.uint64], weights: NDArray[Weight], n: int
) -> tuple[NDArray[np.uint64], NDArray[Weight]]:
    """The distinct rows of `bit_codes` and their summed weights; ascending up to N = 64."""
    if not len(codes):
        return codes, weights
    if 2**n <= 4 * len(codes):
        index = codes[:, 0].view(np.int64)
        totals, seen = np.zeros(2**n, weights.dtype), np.zeros(2**n, bool)
        np.add.at(totals, index, weights)
        seen[index] = True
        return np.flatnonzero(seen).astype(np.uint64)[:, None], totals[seen]
    key = codes[:, 0]
    for word in codes.T[1:]:  # the hash only brings equal rows together: whole codes decide
        for _ in range(2):
            key = (key ^ (key >> np.uint64(32))) * _GOLDEN
        key += word
    order = np.argsort(key)
    codes = codes.take(order, axis=0)
    starts = np.flatnonzero(np.append(True, (codes[1:] != codes[:-1]).any(axis=1)))
    return codes[starts], np.add.reduceat(weights[order], starts, dtype=weights.dtype)


def merge_rows(spins: Spins, weights: NDArray[Weight]) -> tuple[Spins, NDArray[Weight]]:
    """The distinct rows, and the summed weight of each in the weights' own dtype."""
    n = spins.shape[1]
    codes, totals = merge_codes(bit_codes(spins), weights, n)
    return decode(codes, n), totals
