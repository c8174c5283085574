"""What every benchmark shares: a row of the table, and side-by-side timing."""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter


@dataclass(frozen=True)
class Row:
    """One measurement in seconds, beside its peer's.

    The target is `faster` (at least so many times faster than the peer) or `within` (at most so
    many times as long). `accuracy` compares the answers of both, and adds anything else measured.
    """

    what: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    faster: float | None = None
    within: float | None = None
    accuracy: str = ""
    through: str = "Python"

    @property
    def met(self) -> bool | None:
        if self.theirs is not None and self.faster is not None:
            return self.theirs / self.ours >= self.faster
        if self.theirs is not None and self.within is not None:
            return self.ours / self.theirs <= self.within
        return None

    def cells(self) -> list[str]:
        ratio = target = ""
        if self.theirs is not None:
            speed = self.theirs / self.ours
            slower = self.within is not None or speed < 1
            ratio = f"{1 / speed:.2f}× as long" if slower else f"{speed:,.1f}× faster"
        if self.met is not None:
            goal = f"≥ {self.faster:g}×" if self.faster else f"≤ {self.within:g}×"
            target = f"{goal}, {'met' if self.met else '**missed**'}"
        theirs = "" if self.theirs is None else f"{self.peer}: {duration(self.theirs)}"
        return [self.what, self.through, duration(self.ours), theirs, ratio, target, self.accuracy]


def duration(seconds: float) -> str:
    return f"{float(f'{seconds:.3g}'):,g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def best_times(*calls: Callable[[], object], budget: float = 1.0) -> list[float]:
    """Each call's best time. The calls take turns, so that a busy moment hits all alike.

    Each gets about `budget` seconds, and at least one run.
    """
    best, spent = [float("inf")] * len(calls), [0.0] * len(calls)
    for turn in range(1, 6):
        for k, call in enumerate(calls):
            while spent[k] < budget * turn / 5:
                start = perf_counter()
                call()
                elapsed = perf_counter() - start
                best[k], spent[k] = min(best[k], elapsed), spent[k] + elapsed
    return best
