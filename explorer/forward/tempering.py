"""Parallel tempering, on many independent ladders of temperatures at once.

Hukushima and Nemoto, J. Phys. Soc. Jpn. 65, 1604 (1996). Even and odd rungs swap in turn, so
that a state keeps its direction: Syed et al., J. R. Stat. Soc. B 84, 321 (2022).
"""

from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np

from explorer.forward.gibbs import Floats, Gibbs
from explorer.forward.mixing import watch

_POPULATION = 256
_MOST_RUNGS = 48
_SPACING = 1.2  # Δβ times the energy's spread; about two swaps in five succeed
_SETTLING, _WATCHED = 3, 8  # sweeps at each rung
_QUICK = 3.0  # the longest memory, in sweeps, that the hottest rung may have


def anneal(gibbs: Gibbs) -> list[tuple[float, Floats]]:
    """Rungs from hot to cold, as β and a population of states, by annealing with resampling."""
    beta, states = 0.0, gibbs.random_states(_POPULATION)
    rungs: list[tuple[float, Floats]] = [(1e-30, states)]  # as good as β = 0
    quick = True
    while beta < gibbs.scale:
        before = gibbs.log_weights(states)
        step = gibbs.scale - beta
        if len(rungs) < _MOST_RUNGS and step * before.std() > _SPACING:
            step = _SPACING / before.std()
        for step in step / 2.0 ** np.arange(4):  # noqa: B020
            weights = np.exp(step * (before - before.max()))
            colder = states.take(
                gibbs.rng.choice(_POPULATION, _POPULATION, p=weights / weights.sum()), axis=1
            )
            run = islice(gibbs.run(colder, beta + step), _SETTLING, None)
            memory = watch(gibbs, run, _WATCHED).memory
            # The spread foretells nothing of a phase transition within the step.
            gap = step * (gibbs.log_weights(colder).mean() - before.mean())
            if gap < 2 * _SPACING**2 or len(rungs) >= _MOST_RUNGS:
                break
        beta, states = gibbs.scale if step == gibbs.scale - beta else beta + step, colder
        quick = quick and memory < _QUICK and beta < gibbs.scale
        rungs = [(beta, states)] if quick else [*rungs, (beta, states)]
    return rungs


class Ladders:
    """States stay in their columns and trade temperatures: `place[rung, ladder]` is a column."""

    def __init__(self, gibbs: Gibbs, rungs: list[tuple[float, Floats]], count: int) -> None:
        self.gibbs = gibbs
        self.betas = np.array([beta for beta, _ in rungs])[:, None]
        self.states = np.hstack([states[:, :count] for _, states in rungs])
        self.place = np.arange(self.states.shape[1]).reshape(len(rungs), count)
        self.melted = np.zeros(self.place.size, bool)  # has been on the hottest rung

    def run(self) -> Iterator[Floats]:
        """Sweep and swap for ever, handing out the coldest rung's states each time."""
        gibbs, beta, gaps = self.gibbs, np.empty(self.place.size), np.diff(self.betas, axis=0)
        for first in cycle((0, 1)):
            beta[self.place] = self.betas
            gibbs.sweep(self.states, beta)
            gibbs.reverse(self.states, beta)
            self.melted[self.place[0]] = True
            weights = gibbs.log_weights(self.states)
            hot, cold = self.place[first:-1:2], self.place[first + 1 :: 2]
            gain = gaps[first::2] * (weights[hot] - weights[cold])
            swap = gain > -gibbs.rng.standard_exponential(gain.shape)
            hot[swap], cold[swap] = cold[swap], hot[swap]
            yield self.states.take(self.place[-1], axis=1)
