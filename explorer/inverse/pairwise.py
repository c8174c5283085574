"""Methods built from isolated pairs. Sessak and Monasson, J. Phys. A 42, 055001 (2009)."""

import numpy as np

from explorer.data import Moments
from explorer.inverse import matching
from explorer.inverse.fit import Estimate
from explorer.inverse.tables import pair_coupling, pair_tables, unsolved_pairs


def independent_pair(data: Moments) -> Estimate:
    """Each pair's own coupling, and each spin's field summed over the pairs that it is in."""
    p, alone = pair_tables(data.m, data.C), np.arctanh(data.m)
    J = pair_coupling(p)
    fields = 0.25 * np.log(p[0, 0] * p[0, 1] / (p[1, 0] * p[1, 1]))
    h = alone + (fields - alone[:, None]).sum(axis=1)
    if unsolved := unsolved_pairs(J):
        message = f"One of the four joint states never occurs for {unsolved}. Try plm."
        return Estimate(J, h, None, "no-solution", message)
    return Estimate(J, h)


def sessak_monasson(data: Moments) -> Estimate:
    """Pairs plus loops, less the lone pair's loop that both count. h is resummed as J is."""
    m, C, L = data.m, data.C.copy(), data.C.diagonal()
    np.fill_diagonal(C, 0)
    pair, loops = independent_pair(data), matching.solve(data, "nmf", "dm")
    D = L[:, None] * L - C * C
    twice_counted = m[:, None] * (L / D - 1 / L[:, None]) - C * m / D
    h = pair.h + loops.h - np.arctanh(m) - twice_counted.sum(axis=1)
    return Estimate(pair.J + loops.J - C / D, h, None, pair.status, pair.message)
