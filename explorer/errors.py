"""The one error that bad input raises, and the checks of single arguments."""

import math
from collections.abc import Collection
from difflib import get_close_matches
from numbers import Real
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray


class InputError(ValueError):
    """A bad argument or file. The message names the cause."""


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """Return `value` as a finite float within [low, high]."""
    if isinstance(value, bool) or not isinstance(value, float | int | Real):
        raise InputError(f"{name} must be a number, not {value!r}")
    size = cast(float, value)  # an int may be too large to convert
    if not abs(size) < 1e308:
        raise InputError(f"{name} must be finite, not {value}")
    if size < low:
        raise InputError(f"{name} must be at least {low:,}, not {value}")
    if size > high:
        raise InputError(f"{name} must be at most {high:,}, not {value}")
    return float(value)


def positive(name: str, value: Any) -> float:
    if number(name, value) <= 0:
        raise InputError(f"{name} must be above 0, not {value}")
    return float(value)


def whole(name: str, value: Any, low: float = 0, high: float = math.inf) -> int:
    """Return `value` as an int within [low, high]; 1e4 counts as whole."""
    if number(name, value, low, high) % 1:
        raise InputError(f"{name} must be a whole number, not {value}")
    return int(value)


def choice(name: str, value: Any, options: Collection[str]) -> str:
    if isinstance(value, str) and value in options:
        return value
    close = get_close_matches(str(value).lower(), options, n=1)
    hint = f"did you mean {close[0]!r}? " if close else ""
    raise InputError(f"unknown {name} {value!r}: {hint}choose from {', '.join(options)}")


def finite_array(name: str, value: ArrayLike) -> NDArray[np.float64]:
    """Return a float copy of `value`."""
    try:
        array = np.asarray(value)
        if array.dtype.kind == "c":
            raise TypeError("they are complex")
        array = array.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, but holds NaN or infinity")
    return array


def symmetric_matrix(name: str, value: ArrayLike, n: int) -> NDArray[np.float64]:
    """Return a copy of an n×n matrix that is symmetric up to rounding, made exactly so."""
    matrix = finite_array(name, value)
    if matrix.shape != (n, n):
        raise InputError(f"{name} must have shape ({n}, {n}), not {matrix.shape}")
    if (matrix == matrix.T).all():
        return matrix
    gap = np.abs(matrix - matrix.T)
    if gap.max() > 1e-9 * np.abs(matrix).max():
        i, j = np.unravel_index(gap.argmax(), gap.shape)
        raise InputError(
            f"{name} must be symmetric, but [{i}, {j}] is {matrix[i, j]:g}"
            f" and [{j}, {i}] is {matrix[j, i]:g}"
        )
    return (matrix + matrix.T) / 2
