"""Moments on which several methods run, doing what they have in common once."""

from collections.abc import Callable, Hashable
from time import perf_counter
from typing import Any

from explorer.data import Data, Moments, T


class SharedMoments(Moments):
    """Remembers each derived result and its cost, so that every method can be charged for it."""

    def __init__(self, data: Data) -> None:
        start = perf_counter()
        vars(self).update(vars(data.moments()))
        self._own_seconds = perf_counter() - start
        self._results: dict[Hashable, tuple[Any, float, set[Hashable]]] = {}
        self._used: set[Hashable] = set()
        self._borrowed = 0.0

    def derived(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        key = (compute, arguments)
        if key not in self._results:
            start, before = perf_counter(), self._borrowed
            result = compute(self, *arguments)
            seconds = perf_counter() - start + self._borrowed - before
            self._results[key] = result, seconds, self._used | {key}
        elif key not in self._used:
            self._borrowed += self._results[key][1]
        result, _, parts = self._results[key]
        self._used |= parts
        return result

    def take_credit(self) -> float:
        """The seconds that the last method saved by sharing."""
        seconds, self._borrowed, self._used = self._own_seconds + self._borrowed, 0.0, set()
        return seconds
