"""Samples of large models from many Markov chains, with tempering where plain chains stick.

Chains run until they have forgotten their different starts, and rows are then taken one
autocorrelation time apart. Effort is counted in spin updates, so a seed fixes the result.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from explorer.counting import bit_codes
from explorer.forward.gibbs import Floats, Gibbs
from explorer.forward.mixing import steadiest, watch
from explorer.forward.tempering import Ladders, anneal
from explorer.model import Array

EFFORT = 250_000_000  # the most spin updates for settling, and again for sampling
EFFORT_PER_CELL = 30  # further updates for sampling, for each spin of each row

_FORGOTTEN = 8  # autocorrelation times that a window must span
_MELTED = 0.9  # the share of tempered states that must reach the hottest rung in a window
_STRONGEST_FIELD = 1e5  # beyond this, float32 rounding is felt beside the thermal noise
_ADVICE = "Lower β or σ, or use N ≤ 30, where samples are exact."


@dataclass(frozen=True)
class _Source:
    """Running chains: the spin updates in a step, their memory in steps, and whether they mix."""

    run: Iterator[Floats]
    chains: int
    updates: int
    memory: float
    mixed: bool


def draw(J: Array, h: Array, size: int, rng: np.random.Generator) -> tuple[NDArray[np.uint64], str]:
    """The `bit_codes` of `size` rows, and a warning or "", with β absorbed in J and h."""
    gibbs = Gibbs(J, h, rng)
    chains = 1024 if size > 20_000 and gibbs.n <= 256 else 256
    states = _scattered_starts(gibbs, chains)
    source = _plain(gibbs, states)
    if not source.mixed:
        source = _tempered(gibbs, states, size)

    takes = math.ceil(size / source.chains)
    allowed = EFFORT * source.mixed + EFFORT_PER_CELL * size * gibbs.n
    spacing = max(min(math.ceil(source.memory - 0.25), allowed // (takes * source.updates)), 1)
    rows = np.argsort(gibbs.order)
    taken = islice(source.run, spacing - 1, spacing * takes, spacing)
    codes = np.concatenate([bit_codes(x.astype(np.int8)[rows].T) for x in taken])[:size]

    warning = ""
    if not source.mixed:
        warning = "The Markov chains did not mix, so some states may have the wrong weight."
    elif source.memory > 2 * spacing:
        worth = int(float(f"{size * spacing / source.memory:.2g}"))
        warning = f"The Markov chains mix slowly: these rows are worth about {worth:,} samples."
    elif np.abs(J).sum(axis=1).max() > _STRONGEST_FIELD:
        warning = "At couplings this strong, rounding may give states the wrong weight."
    return codes, warning and f"{warning} {_ADVICE}"


def _scattered_starts(gibbs: Gibbs, chains: int) -> Floats:
    """Random states, and for every other chain one that the couplings alone favour.

    From random states alone, the fields can lead every chain into the same wrong valley.
    """
    states, ordered = gibbs.random_states(chains), gibbs.random_states(chains // 2)
    for _ in range(4):
        gibbs.sweep(ordered, gibbs.scale, fields=False)
    states[:, ::2] = ordered
    return states


def _plain(gibbs: Gibbs, states: Floats) -> _Source:
    """Watch untempered chains over doubling windows, for as long as they look promising."""
    run, anchor = gibbs.run(states, gibbs.scale), steadiest(gibbs, states)
    window = watch(gibbs, run, 8, anchor)
    # Tempering needs about √N rungs, so larger models are worth a longer wait.
    longest = min(4 * gibbs.n, EFFORT // (2 * states.size))
    while True:
        earlier, window = window, watch(gibbs, run, 2 * window.sweeps, anchor)
        mixed = _FORGOTTEN * window.memory < window.sweeps and not window.drifted_from(earlier)
        stuck = window.sweeps >= 32 and window.memory > 1.7 * earlier.memory
        if mixed or stuck or 2 * window.sweeps > longest:
            return _Source(run, states.shape[1], states.size, window.memory, mixed)


def _tempered(gibbs: Gibbs, quenched: Floats, size: int) -> _Source:
    """Watch ladders over doubling windows, until they mix or the effort is spent."""
    rungs = anneal(gibbs)
    count = 128 if len(rungs) <= 6 else 64
    # Annealing can miss a valley that the plain chains found, so half the ladders start there.
    rungs[-1][1][:, : count // 2] = quenched[:, : count // 2]
    ladders = Ladders(gibbs, rungs, count)
    run, anchor = ladders.run(), steadiest(gibbs, rungs[-1][1])
    window = watch(gibbs, run, 16, anchor)
    left = EFFORT // ladders.states.size - window.sweeps
    while True:
        ladders.melted[:] = False
        sweeps = 2 * window.sweeps if left >= 6 * window.sweeps else max(left, window.sweeps)
        earlier, window = window, watch(gibbs, run, sweeps, anchor)
        left -= sweeps
        mixed = (
            _FORGOTTEN * window.memory < sweeps
            and ladders.melted.mean() > _MELTED
            and not window.drifted_from(earlier)
        )
        if mixed or left <= 0:
            return _Source(run, count, ladders.states.size, window.memory, mixed)
