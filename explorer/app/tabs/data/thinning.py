"""Which couplings of a fit are drawn as edges."""

from typing import NamedTuple

import numpy as np

from explorer.model import Array, pairs
from explorer.plots.network import MOST_EDGES

_USUAL_EDGES = 150


class Thinned(NamedTuple):
    """`J` is zero where there is no edge, and `left_out` says why, for the legend."""

    J: Array
    errors: Array | None
    left_out: list[str]
    summary: str


def thinned(J: Array, errors: Array | None, doubtful: bool, most: int | None) -> Thinned:
    """At `most` so many edges, and `doubtful` ones, within two standard errors, only if asked.

    The clearest go before the strongest, since the largest couplings are often the noisiest.
    """
    i, j = pairs(len(J))
    merit, order, left_out, summary = np.nan_to_num(np.abs(J[i, j])), "strongest", [], ""
    (edges,) = merit.nonzero()
    if errors is None or np.isnan(errors[i, j]).all():
        errors = None
    else:
        merit, order = merit / np.maximum(errors[i, j], 1e-12), "clearest"
        clear = np.count_nonzero(merit >= 2)
        summary = f"{clear:,} of {len(i):,} couplings are over 2 s.e. from zero."
        if not doubtful:
            edges = edges[merit[edges] >= 2]
            left_out.append("hidden: within 2 s.e. of zero")
    most = most or min(max(_USUAL_EDGES, 3 * len(J) // 2), MOST_EDGES)
    if len(edges) > most:
        left_out.append(f"{order} {most:,} of {len(edges):,} drawn")
        edges = edges[np.argpartition(-merit[edges], most)[:most]]
    drawn = np.zeros_like(J)
    drawn[i[edges], j[edges]] = drawn[j[edges], i[edges]] = J[i[edges], j[edges]]
    return Thinned(drawn, errors, left_out, summary)
