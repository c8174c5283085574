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
from explorer.forward.mixing import FORGOTTEN, steadiest, watch
from explorer.forward.tempering import Ladders, anneal
from explorer.model import Array

EFFORT = 500_000_000  # the most spin updates for settling, and again for sampling, up to N = 200
_SWEEPS_PER_ROW = 20  # further effort for sampling
_MELTED = 0.9  # the share of tempered states that must have been on the hottest rung
_MOST_REDUNDANCY = 4  # of the slowest quantity watched; most are then well below 2
_STRONGEST_FIELD = 1e5  # beyond this, float32 rounding is felt beside the thermal noise
_ADVICE = "Lower β or σ, or use N ≤ 30, where samples are exact."


@dataclass(frozen=True)
class _Source:
    """Running chains: the cost of a step, their memory in steps, and whether they mix."""

    run: Iterator[Floats]
    chains: int
    cost: int
    anchor: int
    memory: float
    mixed: bool


def draw(J: Array, h: Array, size: int, rng: np.random.Generator) -> tuple[NDArray[np.uint64], str]:
    """The `bit_codes` of `size` rows, and a warning or "", with β absorbed in J and h."""
    gibbs = Gibbs(J, h, rng)
    chains = 1024 if size > 20_000 and gibbs.n <= 256 else 256
    states = _scattered_starts(gibbs, chains)
    effort = int(EFFORT * max(gibbs.n / 200, 1) ** 0.5)
    source = _plain(gibbs, states, effort // 2)
    if not source.mixed:
        source = _tempered(gibbs, states, effort)

    allowed = effort + _SWEEPS_PER_ROW * size * gibbs.cost if source.mixed else 0
    codes, redundancy = _collect(gibbs, source, size, allowed)

    warning = ""
    if not source.mixed:
        warning = "The Markov chains did not mix, so some states may have the wrong weight."
    elif redundancy > _MOST_REDUNDANCY:
        worth = int(float(f"{size / redundancy:.2g}"))
        warning = f"The Markov chains mix slowly: these rows are worth about {worth:,} samples."
    elif np.abs(J).sum(axis=1).max() > _STRONGEST_FIELD:
        warning = "At couplings this strong, rounding may give states the wrong weight."
    return codes, warning and f"{warning} {_ADVICE}"


def _collect(
    gibbs: Gibbs, source: _Source, size: int, effort: int
) -> tuple[NDArray[np.uint64], float]:
    """The rows' codes, and how many of them turn out to be worth one independent sample."""
    takes, spins, blocks = math.ceil(size / source.chains), np.argsort(gibbs.order), []
    spacing = max(min(math.ceil(source.memory - 0.25), effort // (takes * source.cost)), 1)

    def kept() -> Iterator[Floats]:
        for states in islice(source.run, spacing - 1, None, spacing):
            blocks.append(bit_codes(states.astype(np.int8)[spins].T))
            yield states

    redundancy = watch(kept(), takes, source.anchor).memory
    return np.concatenate(blocks)[:size], redundancy


def _scattered_starts(gibbs: Gibbs, chains: int) -> Floats:
    """Random states, and for every other chain one that the couplings alone favour.

    From random states alone, the fields can lead every chain into the same wrong valley.
    """
    states, ordered = gibbs.random_states(chains), gibbs.random_states(chains // 2)
    for _ in range(4):
        gibbs.sweep(ordered, gibbs.scale, fields=False)
    states[:, ::2] = ordered
    return states


def _plain(gibbs: Gibbs, states: Floats, effort: int) -> _Source:
    """Watch untempered chains over doubling windows, for as long as they look promising."""
    run, anchor = gibbs.run(states, gibbs.scale), steadiest(gibbs, states)
    window = watch(run, 8, anchor)
    # Tempering needs about √N rungs, so larger models are worth a longer wait.
    cost = states.shape[1] * gibbs.cost
    longest = min(4 * gibbs.n, effort // (2 * cost))
    while True:
        earlier, window = window, watch(run, 2 * window.sweeps, anchor)
        mixed = window.settled_since(earlier)
        stuck = window.sweeps >= 32 and window.memory > 1.7 * earlier.memory
        if mixed or stuck or 2 * window.sweeps > longest:
            return _Source(run, states.shape[1], cost, anchor, window.memory, mixed)


def _tempered(gibbs: Gibbs, quenched: Floats, effort: int) -> _Source:
    """Watch ladders over doubling windows, until they mix or the effort is spent."""
    rungs = anneal(gibbs, quenched, effort)
    count = 128 if len(rungs) <= 3 else 64
    # Annealing can miss a valley that the plain chains found, so half the ladders start there.
    rungs[-1].states[:, : count // 2] = quenched[:, : count // 2]
    ladders = Ladders(gibbs, rungs, count)
    run, anchor = ladders.run(), steadiest(gibbs, rungs[-1].states)
    window = watch(run, 16, anchor)
    cost = ladders.place.size * gibbs.cost
    left = effort // cost - window.sweeps
    while True:
        sweeps = 2 * window.sweeps if left >= 6 * window.sweeps else max(left, window.sweeps)
        earlier, window = window, watch(run, sweeps, anchor)
        left -= sweeps
        mixed = window.settled_since(earlier) and ladders.melted.mean() > _MELTED
        if mixed or left < FORGOTTEN * window.memory:
            return _Source(run, count, cost, anchor, window.memory, mixed)
