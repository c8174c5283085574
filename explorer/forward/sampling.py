"""Samples of a model: exact where that is possible, and otherwise from Markov chains."""

import numpy as np

from explorer.counting import decode, merge_codes
from explorer.data import Samples
from explorer.errors import InputError, whole
from explorer.forward import forests, independent, markov
from explorer.forward.exact import MAX_EXACT, absorbed
from explorer.model import IsingModel

MAX_SAMPLES = 10**15  # counts stay exact as float64
MAX_CELLS = 10**9


def checked_size(n: int, size: int) -> int:
    size = whole("the number of samples", size, 1, MAX_SAMPLES)
    if min(size, 2**n) * n > MAX_CELLS:
        raise InputError(
            f"{size:,} samples of {n:,} spins are too many to keep: take at most {MAX_CELLS // n:,}"
        )
    return size


def sample(model: IsingModel, size: int, seed: int = 0) -> Samples:
    """`size` samples, as distinct patterns in random order and their counts.

    Up to N = 30, and on chains and trees, they are exact and independent at any temperature.
    Otherwise they come from Markov chains, and `warning` is set if those may not have mixed.
    """
    J, h = absorbed(model)
    n, size = model.n, checked_size(model.n, size)
    rng = np.random.default_rng(whole("seed", seed))
    warning = ""
    if n <= MAX_EXACT:
        codes, counts = independent.draw(J, h, size, rng)
    else:
        if leaves := forests.peel(J):
            rows = forests.draw(J, h, leaves, size, rng)
        else:
            rows, warning = markov.draw(J, h, size, rng)
        codes, counts = merge_codes(rows, np.ones(size, np.int64), n)
    # In any other order, neighbouring rows would be alike, as in a time series.
    order = rng.permutation(len(counts))
    return Samples(decode(codes[order], n), counts[order], model.beta, warning=warning)
