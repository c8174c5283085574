"""What to say when the prior on J, and not the data, sets a coupling."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from explorer.data import Moments
from explorer.inverse.fit import listing
from explorer.inverse.tables import pair_tables
from explorer.model import Array

HELD = 0.1  # how far βJ must move, under a prior ten times weaker, to count as held by it


def held_pairs_message(
    J: Array, refit: Callable[[float], Array], moments: Moments, l2: float
) -> str:
    """Name the pairs whose βJ moves by more than 0.1 when l2 is divided by 10, if there are any.

    `refit(l2)` gives βJ at another l2, to 1e-3 or so. It is called only where some pair is rare
    or large. With no more samples than variables, the message is about all the couplings.
    """
    if moments.size is not None and moments.size <= moments.n:
        return (
            "The prior, more than the data, sets the couplings: there are only"
            f" {moments.size:,.0f} samples for {moments.n:,} variables."
            " Do not rely on their sizes; more samples would help."
        )
    if moments.size is None or l2 == 0 or not _rare_or_large(J, moments, moments.size, l2):
        return ""
    moved = np.abs(refit(l2 / 10) - J)
    if not (held := named_pairs(moved > HELD, moments.names, moved)):
        return ""
    return (
        f"The prior (l2 = {l2:g}), more than the data, sets the coupling of {held}."
        " Do not rely on its size there; more samples would help."
    )


def named_pairs(chosen: NDArray[np.bool_], names: Sequence[str], rank: Array | None = None) -> str:
    """The chosen pairs as "2 pairs: a–b, a–c", highest `rank` first; empty if there is none."""
    i, j = np.triu(chosen, 1).nonzero()
    if not i.size:
        return ""
    order = np.arange(i.size) if rank is None else np.argsort(-rank[i, j], kind="stable")
    shown = listing((f"{names[i[k]]}–{names[j[k]]}" for k in order), i.size, most=12)
    return f"{i.size:,} pair{'s' * (i.size > 1)}: {shown}"


def rarest_cells(moments: Moments) -> Array:
    """The probability of each pair's rarest joint state, which is 0 if it never occurs."""
    return np.nan_to_num(pair_tables(moments.m, moments.C).min(axis=(0, 1)), copy=False)


def _rare_or_large(J: Array, moments: Moments, size: float, l2: float) -> bool:
    return bool(
        size < 10 * moments.n
        or np.abs(J).max() > 0.75
        or (J * J).sum(axis=1).max() > 2
        or size * rarest_cells(moments).min() < 30 * max(l2, 1)
    )
