"""Parallel tempering, on many independent ladders of temperatures at once.

Hukushima and Nemoto, J. Phys. Soc. Jpn. 65, 1604 (1996). Even and odd rungs swap in turn, so
that a state keeps its direction: Syed et al., J. R. Stat. Soc. B 84, 321 (2022).
"""

from collections.abc import Iterator
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from explorer.forward.gibbs import Floats, Gibbs
from explorer.forward.mixing import steadiest, watch

_POPULATION = 256
_MOST_RUNGS = 48
_SPACING = 1.2  # Δβ times the energy's spread; about two swaps in five succeed
_SETTLING, _WATCHED = 5, 8  # sweeps at each rung
_QUICK = 3.0  # the longest memory, in sweeps, that the hottest rung may have
_HOTTEST = 1e-30  # as good as β = 0


class Rung(NamedTuple):
    beta: float
    states: Floats


def anneal(gibbs: Gibbs, quenched: Floats, effort: float) -> list[Rung]:
    """Rungs from hot to cold, by annealing a population with resampling.

    The hottest is the last at which the `quenched` states, which are stuck, melt quickly.
    """
    affordable = effort / (gibbs.cost * _POPULATION * 2 * (_SETTLING + _WATCHED))
    rungs, melting = [Rung(_HOTTEST, gibbs.random_states(_POPULATION))], True
    for _ in range(min(int(affordable), _MOST_RUNGS)):
        rung = _colder(gibbs, rungs[-1])
        if rung.beta == gibbs.scale:
            return [*rungs, rung]
        if melting:
            run = islice(gibbs.run(quenched[:, :_POPULATION].copy(), rung.beta), _SETTLING, None)
            melting = watch(run, _WATCHED, steadiest(gibbs, quenched)).memory < _QUICK
        rungs = [rung] if melting else [*rungs, rung]
    return [*rungs, _cooled(gibbs, rungs[-1], gibbs.scale)]


def _colder(gibbs: Gibbs, rung: Rung) -> Rung:
    """The next rung, near enough for the two distributions of energy to overlap."""
    before = gibbs.log_weights(rung.states)
    beta = min(rung.beta + _SPACING / max(float(before.std()), 1e-300), gibbs.scale)
    for _ in range(4):  # the spread foretells nothing of a phase transition within the step
        colder = _cooled(gibbs, rung, beta)
        gain = gibbs.log_weights(colder.states).mean() - before.mean()
        if (beta - rung.beta) * float(gain) < 2 * _SPACING**2:
            break
        beta = (rung.beta + beta) / 2
    return colder


def _cooled(gibbs: Gibbs, rung: Rung, beta: float) -> Rung:
    before = gibbs.log_weights(rung.states)
    weights = np.exp((beta - rung.beta) * (before - before.max()))
    survivors = gibbs.rng.choice(_POPULATION, _POPULATION, p=weights / weights.sum())
    run = gibbs.run(rung.states.take(survivors, axis=1), beta)
    return Rung(beta, next(islice(run, _SETTLING, None)))


class Ladders:
    """States stay in their columns and trade temperatures: `place[rung, ladder]` is a column."""

    def __init__(self, gibbs: Gibbs, rungs: list[Rung], count: int) -> None:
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
