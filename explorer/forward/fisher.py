"""The exact Fisher information, from the same three factors as the moments.

Its entries are averages of up to four spins. Such a product has at most one spin in some third,
so it can be read from the table of the other two thirds, weighted by that spin or by nothing.
"""

from functools import lru_cache
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from explorer.forward.exact import SMALLEST_SAFE_Z, scaled_factors, third_sizes
from explorer.model import Array, pairs

Masks = NDArray[np.int64]


def fisher_information(J: Array, h: Array) -> Array:
    """The covariance of (s_i, then s_i s_j in the order of `pairs`), with β absorbed in J and h.

    It is NaN where frustration at a very low temperature underflows the factors.
    """
    factors, _ = scaled_factors(J, h)
    sizes, sums = third_sizes(len(h)), []
    for x, y, z, weighted in _TURNS:
        P, Q, R = factors[x], factors[y], factors[z]
        left, right = _products(sizes[x], 4)[1], _products(sizes[y], 4)[1]
        sums.append(left @ ((R.T @ Q.T) * P) @ right.T)
        if weighted:
            left, right = _products(sizes[x], 2)[1], _products(sizes[y], 2)[1]
            for spin in _products(sizes[z], 1)[1][1:]:
                table = (R.T * spin) @ Q.T
                table *= P
                sums.append(left @ table @ right.T)
    values = np.concatenate(sums, axis=None)
    total = values[0] if values[0] >= SMALLEST_SAFE_Z else np.nan
    products = (values / total)[_positions(len(h))]
    return products[1:, 1:] - products[0, 1:, None] * products[0, 1:]


# Thirds x and y are kept and z is summed over. Two weighted turns cover all products of three.
_TURNS = ((0, 1, 2, False), (1, 2, 0, True), (2, 0, 1, True))


@lru_cache(maxsize=12)
def _products(n: int, most: int) -> tuple[Masks, Array]:
    """The sets of at most `most` of n spins as bit masks, and their products in every state."""
    codes = np.arange(2**n)
    masks = codes[np.bitwise_count(codes) <= most]
    return masks, (-1.0) ** np.bitwise_count(masks[:, None] & ~codes)


@lru_cache(maxsize=4)
def _positions(n: int) -> NDArray[np.intp]:
    """Where among the sums above to find the product of any two of 1, s_i and s_i s_j."""
    sizes, held = third_sizes(n), []
    shifts = [0, *accumulate(sizes)]

    def masks(third: int, most: int) -> Masks:
        return _products(sizes[third], most)[0] << shifts[third]

    for x, y, z, weighted in _TURNS:
        held.append(masks(x, 4)[:, None] | masks(y, 4))
        if weighted:
            held += [masks(x, 2)[:, None] | masks(y, 2) | spin for spin in masks(z, 1)[1:]]
    known, places = np.unique(np.concatenate(held, axis=None), return_index=True)
    i, j = pairs(n)
    features = np.concatenate([[0], 1 << np.arange(n), 1 << i | 1 << j])
    return places[np.searchsorted(known, features[:, None] ^ features)]
