"""A model's graph as SVG: an edge's colour and width show its coupling, a site's fill its field."""

import math
from functools import lru_cache

import numpy as np

from explorer.forward.graphs import adjacency, lattice_width, nx
from explorer.model import Array, IsingModel, pairs
from explorer.plots.theme import NEGATIVE, POSITIVE

WIDTH, HEIGHT = 240, 170
_MOST_EDGES = 500  # the strongest; more would only fill the drawing in
Graph = tuple[str, int, float, int]  # the arguments of `adjacency`


def _ring(n: int, gap: int = 0) -> Array:
    angles = 2 * np.pi * (np.arange(n) + gap / 2 + 0.5) / (n + gap)
    return np.column_stack([-np.sin(angles), np.cos(angles)])


@lru_cache(maxsize=32)
def site_places(graph: Graph) -> Array:
    kind, n = graph[:2]
    if kind == "lattice":
        return np.column_stack(np.divmod(np.arange(n), lattice_width(n))[::-1]).astype(float)
    if kind in ("complete", "ring", "chain") or n > 60:
        return _ring(n, gap=(kind == "chain") * max(1, n // 8))
    network = nx.from_numpy_array(adjacency(*graph))
    network.add_edges_from(((n, site) for site in range(n)), weight=0.04)  # keeps loose parts near
    found = nx.spring_layout(network, seed=0, iterations=150, k=1.2 / math.sqrt(n))
    return np.array([found[site] for site in range(n)])


def draw_graph(model: IsingModel, graph: Graph | None, selected: tuple[int, int] | None) -> str:
    """Sites and edges carry `data-pick="i,j"`. They are placed to suit `graph`, or in a ring."""
    n = model.n
    places = _ring(n) if graph is None else site_places(graph)
    radius = min(9.0, max(1.6, 135 / n if graph is None or graph[0] != "lattice" else 40 / n**0.5))
    span = np.ptp(places, axis=0)
    centred = (places - places.min(axis=0) - span / 2) / np.where(span > 1e-6, span, 1)
    x, y = (centred * (np.array([WIDTH, HEIGHT]) - 2 * radius - 8)).round(1).T
    i, j = pairs(n)
    sizes = np.abs(model.J[i, j])
    shown = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _MOST_EDGES)][::-1]
    thickest = min(5.0, max(1.2, 26 / math.sqrt(len(shown) + 1)))
    parts = []
    for a, b, share in zip(i[shown], j[shown], sizes[shown] / (sizes.max() or 1), strict=True):
        ends = f'd="M{x[a]} {y[a]}L{x[b]} {y[b]}"'
        parts.append(
            f'<g class="edge{" selected" * ((a, b) == selected)}" data-pick="{a},{b}">'
            f'<path class="reach" {ends}/><path {ends} stroke="{_sign(model.J[a, b])}"'
            f' stroke-width="{0.4 + thickest * share:.1f}" opacity="{0.2 + 0.65 * share:.2f}"/></g>'
        )
    for a, share in enumerate(np.abs(model.h) / (np.abs(model.h).max() or 1)):
        parts.append(
            f'<g class="site{" selected" * ((a, a) == selected)}" data-pick="{a},{a}" role="button"'
            f' tabindex="{0 if a == (selected or (0,))[0] else -1}" aria-label="Site {a + 1}"'
            f' transform="translate({x[a]} {y[a]})"><circle r="{radius:.1f}"/>'
            f'<circle class="field" r="{radius:.1f}" fill="{_sign(model.h[a])}"'
            f' opacity="{0.55 * share:.2f}"/>'
            + (f'<text font-size="{radius * 1.1:.1f}">{a + 1}</text>' if radius > 5.5 else "")
            + "</g>"
        )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="graph" role="group" aria-label="The graph"'
        f' viewBox="{-WIDTH / 2} {-HEIGHT / 2} {WIDTH} {HEIGHT}">{"".join(parts)}</svg>'
    )


def _sign(value: float) -> str:
    return POSITIVE if value > 0 else NEGATIVE
