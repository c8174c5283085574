"""Which method is best at each setting of a sweep, and a sentence that says so."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import scipy

from explorer.analysis.experiment import Series
from explorer.analysis.jobs import Row
from explorer.analysis.summary import EXACT, QUANTITIES, band, by_series
from explorer.model import Array

SYMBOLS = {"sigma": "σ", "beta": "β", "n": "N", "samples": "M"}
_NEGLIGIBLE = math.log(1.02)
_ROUT = math.log(10)  # a failure weighs as a tenfold error, and no single instance weighs more
_MOST_STRETCHES = 3


class Verdict(NamedTuple):
    """The `best` series, or None where all fail half the time, and those `tied` with it."""

    best: Series | None
    tied: tuple[Series, ...] = ()

    @property
    def leaders(self) -> tuple[Series, ...]:
        return () if self.best is None else (self.best, *self.tied)


def clearly_positive(mean: float, error: float, count: int) -> bool:
    """Student's test, two-sided at 5%, of a mean over `count` values with standard `error`."""
    return count > 1 and bool(mean > scipy.special.stdtrit(count - 1, 0.975) * error)


def verdict(rows: Iterable[Row], quantity: str = "error_J") -> Verdict:
    """Judge the rows of one setting.

    The best series has the lowest median of those that no other beats. One beats another if, on
    the same instances, its error is more than 2% lower and Student's test on the logarithms of
    their ratios says that this is no accident. A series that fails half the time is out.
    """
    errors = {
        series: np.maximum(table[0], EXACT)
        for series, table in by_series([rows], quantity).items()
        if not (series.given and quantity == "error_J")
    }
    medians = {series: float(band(values).median) for series, values in errors.items()}
    field = sorted((s for s in errors if medians[s] < np.inf), key=medians.__getitem__)
    if not field:
        return Verdict(None)
    unbeaten = (s for s in field if not any(_beats(errors[rival], errors[s]) for rival in field))
    best = next(unbeaten, field[0])
    return Verdict(
        best, tuple(s for s in field if s != best and not _beats(errors[best], errors[s]))
    )


def _beats(ours: Array, theirs: Array) -> bool:
    with np.errstate(invalid="ignore"):
        gains = np.where(ours == theirs, 0, np.log(theirs) - np.log(ours))
    gains = np.clip(gains[~np.isnan(gains)], -_ROUT, _ROUT)
    if len(gains) < 2 or gains.mean() < _NEGLIGIBLE:
        return False
    return clearly_positive(gains.mean(), gains.std(ddof=1) / len(gains) ** 0.5, len(gains))


def outcome(
    names: Collection[str], rows: Mapping[tuple[Any, ...], Sequence[Row]], *quantities: str
) -> str:
    """Say who wins a sweep over `names`, where it is a tie, and who failed how often.

    There is a sentence for each of `quantities`; by default for ΔJ.
    """
    rows = {point: found for point, found in rows.items() if found}
    everything = [row for found in rows.values() for row in found]
    if not everything:
        return "Nothing has been computed yet."
    order = list(dict.fromkeys(row.series for row in everything))

    def judged(quantity: str) -> str:
        if quantity == "error_J" and all(series.given for series in order):
            return "Every method was given the true J."
        leaders = {
            point: tuple(sorted(verdict(found, quantity).leaders, key=order.index))
            for point, found in rows.items()
        }
        return _winners(list(names), leaders, QUANTITIES[quantity])

    if len(order) == 1:
        results = [f"Only {series_name(order[0])} was run, so there is nothing to compare it with."]
    elif len({row.instance for row in everything}) == 1:
        results = ["One instance is too few to tell the methods apart."]
    else:
        results = [judged(quantity) for quantity in quantities or ["error_J"]]
    return " ".join(filter(None, [*results, _failures(everything), _doubts(rows.values())]))


def _winners(
    names: list[str], leaders: Mapping[tuple[Any, ...], tuple[Series, ...]], quantity: str
) -> str:
    stretches = [(who, list(points)) for who, points in groupby(leaders, leaders.__getitem__)]
    if len(stretches) == 1:
        clauses = [_claim(stretches[0][0], quantity) + " at every setting" * (len(leaders) > 1)]
    elif len(names) == 1 and len(stretches) <= _MOST_STRETCHES:
        clauses = [f"{_claim(who, quantity)} {_span(names[0], at)}" for who, at in stretches]
    else:
        ranked = Counter(leaders.values()).most_common()
        clauses = [
            f"{_claim(who, quantity)} at {count} of {len(leaders)} settings"
            for who, count in ranked[:_MOST_STRETCHES]
        ]
        if rest := sum(count for _, count in ranked[_MOST_STRETCHES:]):
            clauses.append(f"the outcome is different at the other {rest}")
    text = "; ".join(clauses)
    return f"{text[0].upper() + text[1:] if text.startswith('every') else text}."


def _claim(leaders: tuple[Series, ...], quantity: str) -> str:
    if not leaders:
        return "every method fails on half the instances or more"
    verb = "has" if len(leaders) == 1 else "tie for"
    return f"{joined([series_name(series) for series in leaders])} {verb} the lowest {quantity}"


def series_name(series: Series) -> str:
    """A label with no comma, which a list of names would make ambiguous."""
    return series.method.label + " (true J)" * series.given


def _span(name: str, points: list[tuple[Any, ...]]) -> str:
    first, last = (setting_text(name, point[0]) for point in (points[0], points[-1]))
    symbol = SYMBOLS.get(name, name)
    return f"at {symbol} = {first}" if len(points) == 1 else f"from {symbol} = {first} to {last}"


def setting_text(name: str, value: Any) -> str:
    if value is None:
        return "∞" if name == "samples" else "its default"
    if isinstance(value, str | bool):
        return str(value)
    return f"{value:,}" if isinstance(value, int) else f"{value:.3g}"


def _failures(rows: list[Row]) -> str:
    tried = Counter(row.series for row in rows)
    failed = Counter(row.series for row in rows if row.status != "ok")
    parts = [f"{series_name(s)} on {count:,} of {tried[s]:,}" for s, count in failed.most_common()]
    return f"Failed fits count against a method: {joined(parts)} instances." if parts else ""


def _doubts(points: Iterable[Sequence[Row]]) -> str:
    count = sum(len({row.instance for row in rows if row.warning}) for rows in points)
    return f"The sampler doubted its mixing on {count:,} of the instances." if count else ""


def joined(words: Sequence[str]) -> str:
    """The words as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
