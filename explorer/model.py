"""The Ising model: P(s) ∝ exp β(Σ_{i<j} J_ij s_i s_j + Σ_i h_i s_i), with s = ±1."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explorer.errors import InputError, finite_array, positive, symmetric_matrix

Array = NDArray[np.float64]
Spins = NDArray[np.int8]

MAX_VARIABLES = 5_000


@lru_cache(maxsize=4)
def pairs(n: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The indices of all pairs i < j, in row order."""
    rows, columns = np.triu_indices(n, 1)
    return rows, columns


def coupling_matrix(name: str, value: ArrayLike, n: int) -> Array:
    J = symmetric_matrix(name, value, n)
    if J.diagonal().any():
        raise InputError(f"{name} must have a zero diagonal: fields belong in h")
    return J


class IsingModel:
    """Couplings `J` (N×N, symmetric, zero diagonal) and fields `h` at inverse temperature β."""

    def __init__(self, J: ArrayLike, h: ArrayLike, beta: float = 1.0) -> None:
        self.h = finite_array("h", h)
        if self.h.ndim != 1 or not self.h.size:
            raise InputError(f"h must hold one field per spin, not have shape {self.h.shape}")
        self.J = coupling_matrix("J", J, self.h.size)
        self.beta = positive("beta", beta)

    @property
    def n(self) -> int:
        return self.h.size

    def __repr__(self) -> str:
        return f"IsingModel(N={self.n}, edges={np.count_nonzero(self.J) // 2}, beta={self.beta:g})"
