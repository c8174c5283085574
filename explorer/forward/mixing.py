"""How long chains remember, judged by how far independent chains disagree.

A chain's average over T sweeps has the variance Var(x) τ/T, where τ is the integrated
autocorrelation time of x. Chains stuck in different states therefore give τ near T.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from explorer.forward.gibbs import Floats, Gibbs
from explorer.model import Array

FORGOTTEN = 8  # autocorrelation times that a window must span


@dataclass(frozen=True, eq=False)
class Window:
    """Each chain's average of each watched quantity, and the longest τ among them, in sweeps."""

    sweeps: int
    averages: Array
    memory: float

    def settled_since(self, earlier: "Window") -> bool:
        """Whether memory is short, and no average has moved the same way in all chains."""
        change = self.averages - earlier.averages
        error = change.std(axis=1) / np.sqrt(change.shape[1])
        drifted = (np.abs(change.mean(axis=1)) > 5 * error + 1e-4).any()
        return FORGOTTEN * self.memory < self.sweeps and not drifted


def watch(run: Iterator[Floats], sweeps: int, anchor: int) -> Window:
    """Follow every spin, and its product with the `anchor` spin.

    Reversing whole chains can make frozen spins look lively. It leaves their products alone.
    """
    spins = next(run).copy()
    products = spins * spins[anchor]
    for states in islice(run, sweeps - 1):
        spins += states
        products += states * states[anchor]
    averages = np.vstack([spins, products], dtype=float) / sweeps
    variances = 1 - averages.mean(axis=1) ** 2
    memory = sweeps * averages.var(axis=1, ddof=1) / np.maximum(variances, 1e-9)
    return Window(sweeps, averages, max(float(memory.max()), 1.0))


def steadiest(gibbs: Gibbs, states: Floats) -> int:
    """The spin that its local field holds most firmly."""
    return int(((gibbs.J @ states + gibbs.h[:, None]) * states).sum(axis=1).argmax())
