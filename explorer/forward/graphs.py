"""The graphs that instances live on. Every N from 2 works with every graph."""

import math
from collections.abc import Callable
from typing import Any

import lazy_loader
import numpy as np
from numpy.typing import NDArray

nx = lazy_loader.load("networkx")  # slow to import, and the complete graph does without it

WITH_DEGREE = ("regular", "erdos-renyi", "scale-free")


def lattice_width(n: int) -> int:
    return math.ceil(math.sqrt(n))


def _lattice(n: int, degree: float, seed: int) -> Any:
    width = lattice_width(n)
    return nx.convert_node_labels_to_integers(nx.grid_2d_graph(width, width)).subgraph(range(n))


def _regular(n: int, degree: float, seed: int) -> Any:
    possible = (d for d in range(1, n) if n * d % 2 == 0)
    nearest = min(possible, key=lambda d: abs(d - degree))
    if 2 * nearest < n:
        return nx.random_regular_graph(nearest, n, seed)
    # Pairing stubs at random seldom succeeds in a dense graph, so draw its complement.
    return nx.complement(nx.random_regular_graph(n - 1 - nearest, n, seed))


def _scale_free(n: int, degree: float, seed: int) -> Any:
    # Each new site brings `links` edges to a seed clique of links + 1 sites.
    links = min(range(1, n), key=lambda k: abs(k * (2 * n - k - 1) / n - degree))
    return nx.barabasi_albert_graph(n, links, seed, initial_graph=nx.complete_graph(links + 1))


_SPARSE: dict[str, Callable[[int, float, int], Any]] = {
    "chain": lambda n, degree, seed: nx.path_graph(n),
    "ring": lambda n, degree, seed: nx.cycle_graph(n),
    "tree": lambda n, degree, seed: nx.random_labeled_tree(n, seed=seed),
    "lattice": _lattice,
    "regular": _regular,
    "erdos-renyi": lambda n, degree, seed: nx.gnm_random_graph(n, round(n * degree / 2), seed),
    "scale-free": _scale_free,
}
GRAPHS = ("complete", *_SPARSE)


def adjacency(graph: str, n: int, degree: float, seed: int) -> NDArray[np.bool_]:
    """The N×N edge mask, at the possible mean degree nearest to `degree`.

    The number of edges does not depend on the seed.
    """
    if graph == "complete":
        return ~np.eye(n, dtype=bool)
    return nx.to_numpy_array(_SPARSE[graph](n, min(degree, n), seed), range(n), dtype=bool)
