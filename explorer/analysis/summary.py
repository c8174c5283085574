"""Medians and quartiles over instances, with a failed fit counted as an infinite error."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from explorer.analysis.experiment import Series
from explorer.analysis.jobs import Row
from explorer.errors import choice
from explorer.model import Array

QUANTITIES = {"error_J": "ΔJ", "error_h": "Δh", "rms_Lambda": "rms Λ", "seconds": "time"}
EXACT = 1e-9  # an error below this is rounding


class Band(NamedTuple):
    """The quartiles, the `failed` share and the number of `instances` behind them.

    A quartile is infinite once it reaches the failures, so the median ends where half the
    instances fail. With no instance yet, the rest are NaN.
    """

    low: Array
    median: Array
    high: Array
    failed: Array
    instances: Array


def band(errors: ArrayLike) -> Band:
    """Summarise the last axis, in which infinity is a failure and NaN is not yet computed."""
    ordered = np.sort(np.asarray(errors, float), axis=-1)
    if not ordered.shape[-1]:
        ordered = np.full((*ordered.shape[:-1], 1), np.nan)
    count = np.count_nonzero(~np.isnan(ordered), axis=-1)
    place = np.multiply.outer(np.maximum(count - 1, 0), [0.25, 0.5, 0.75])
    below = np.take_along_axis(ordered, np.floor(place).astype(int), -1)
    above = np.take_along_axis(ordered, np.ceil(place).astype(int), -1)
    with np.errstate(invalid="ignore"):
        quartiles = np.where(np.isinf(above), np.inf, below + place % 1 * (above - below))
        failed = np.isinf(ordered).sum(axis=-1) / count
    return Band(quartiles[..., 0], quartiles[..., 1], quartiles[..., 2], failed, count)


def by_series(points: Sequence[Iterable[Row]], quantity: str) -> dict[Series, Array]:
    """Each series' `quantity` as an array of points × instances, NaN where a row is missing."""
    choice("quantity", quantity, QUANTITIES)
    rows = [(place, row) for place, point in enumerate(points) for row in point]
    columns = {k: column for column, k in enumerate(sorted({row.instance for _, row in rows}))}
    tables: dict[Series, Array] = {}
    for place, row in rows:
        if (series := row.series) not in tables:
            tables[series] = np.full((len(points), len(columns)), np.nan)
        # A method that gives up quickly has not been quick.
        value = getattr(row, quantity) if row.status == "ok" else np.inf
        tables[series][place, columns[row.instance]] = value
    return tables


def curves(points: Sequence[Iterable[Row]], quantity: str) -> dict[Series, Band]:
    """Each series' band of one of `QUANTITIES`, given the rows so far at each point of a curve."""
    return {series: band(table) for series, table in by_series(points, quantity).items()}
