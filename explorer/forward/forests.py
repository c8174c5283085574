"""Exact, independent samples of models without loops, at any size and temperature.

Summing out a leaf only changes its parent's field. Once all are summed out, the spins can be
drawn in the opposite order, each given its parent.
"""

import numpy as np
from numpy.typing import NDArray

from explorer.counting import bit_codes
from explorer.model import Array

_BLOCK_ROWS = 8192


def peel(J: Array) -> list[tuple[int, int]] | None:
    """Each spin and its parent, leaves first, or None if there is a loop. A root is its own."""
    links = J != 0
    degrees = links.sum(axis=1)
    queue, order = np.flatnonzero(degrees <= 1).tolist(), []
    for leaf in queue:
        parent = int(links[leaf].argmax()) if degrees[leaf] else leaf
        order.append((leaf, parent))
        links[parent, leaf] = False
        degrees[parent] -= 1
        if degrees[parent] == 1:
            queue.append(parent)
    return order if len(order) == len(J) else None


def draw(
    J: Array, h: Array, order: list[tuple[int, int]], size: int, rng: np.random.Generator
) -> NDArray[np.uint64]:
    """The `bit_codes` of `size` rows, with β absorbed in J and h."""
    fields = h.copy()
    for leaf, parent in order:
        fields[parent] += _passed_on(J[leaf, parent], fields[leaf])
    blocks = []
    for start in range(0, size, _BLOCK_ROWS):
        up = np.zeros((len(h), min(_BLOCK_ROWS, size - start)), np.int8)
        for leaf, parent in reversed(order):
            chances = 0.5 + 0.5 * np.tanh(fields[leaf] + J[leaf, parent] * np.array([-1, 1]))
            up[leaf] = rng.random(up.shape[1]) < chances.take(up[parent])
        blocks.append(bit_codes(up.T))
    return np.concatenate(blocks)


def _passed_on(coupling: float, field: float) -> float:
    """atanh(tanh J tanh h), in a form that keeps a weak field beside a huge coupling."""
    a, b = abs(coupling), abs(field)
    softening = np.log1p(np.exp(-2 * (a + b))) - np.log1p(np.exp(-2 * abs(a - b)))
    return np.sign(coupling) * np.sign(field) * (min(a, b) + 0.5 * softening)
