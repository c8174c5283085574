"""Fits with what is needed to interpret them, and the JSON file that holds them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self, get_args

import numpy as np

from explorer.data import Data, Samples
from explorer.errors import InputError, choice, positive
from explorer.files.limits import LIMITS, Limits
from explorer.files.sources import load, parsing
from explorer.inverse.fit import Fit, Status
from explorer.model import Array

FORMAT = 1
CONVENTIONS = {
    "±1": "P(s) ∝ exp β(Σ_{i<j} J_ij s_i s_j + Σ_i h_i s_i), with s = ±1",
    "0/1": "P(x) ∝ exp β(Σ_{i<j} J_ij x_i x_j + Σ_i h_i x_i), with x = 0 or 1",
}
_TYPED = {"pm1": "±1", "01": "0/1"}


class Errors(Protocol):
    """What `standard_errors` returns. `h01` is the error of the field for 0/1 variables."""

    @property
    def J(self) -> Array: ...
    @property
    def h(self) -> Array: ...
    @property
    def h01(self) -> Array: ...
    @property
    def message(self) -> str: ...


class SavedErrors(NamedTuple):
    J: Array
    h: Array
    h01: Array
    message: str


class Parameters(NamedTuple):
    """A fit's numbers in one convention."""

    fit: Fit
    J: Array
    h: Array
    J_error: Array | None
    h_error: Array | None


def checked_convention(convention: str) -> str:
    name = choice("convention", convention, [*CONVENTIONS, *_TYPED])
    return _TYPED.get(name, name)


def _row_sums(J: Array, h: Array) -> Array:
    """Σ_j J_ij, without the variables that the fit left out altogether."""
    left_out = np.isnan(h) & (np.isnan(J).sum(axis=1) == len(h) - 1)
    return J[:, ~left_out].sum(axis=1)


@dataclass(frozen=True, eq=False)
class Result:
    """Fits to one set of data. `errors` holds the standard errors that there are, by method."""

    fits: Sequence[Fit]
    samples: float | None = None
    notes: Sequence[str] = ()
    errors: Mapping[str, Errors] = field(default_factory=dict)
    levels: Sequence[tuple[str, str]] | None = None
    sources: Sequence[str] = ()  # the files that `save` must not replace

    def __post_init__(self) -> None:
        if not isinstance(self.fits, Sequence) or not all(isinstance(f, Fit) for f in self.fits):
            raise InputError("fits must be a list of what infer() returns, such as [fit]")
        if not isinstance(self.errors, Mapping) or not all(
            hasattr(found, "h01") for found in self.errors.values()
        ):
            raise InputError("errors must map methods to standard errors, as {fit.method: errors}")
        if len({fit.names for fit in self.fits}) != 1:
            raise InputError("a result holds one or more fits, all to the same variables")
        if any([fit.method for fit in self.fits].count(key) != 1 for key in self.errors):
            raise InputError("each set of errors must belong to the method of exactly one fit")

    @classmethod
    def of(
        cls, data: Data, fits: Sequence[Fit], errors: Mapping[str, Errors] | None = None
    ) -> Self:
        if not isinstance(data, Data):
            raise InputError(f"data must be Samples or Moments, not {type(data).__name__}")
        levels = data.levels if isinstance(data, Samples) else None
        fits = list(fits) if isinstance(fits, Iterable) else fits
        errors = dict(errors) if isinstance(errors, Mapping) else errors or {}
        return cls(fits, data.size, list(data.notes), errors, levels, data.sources)

    @property
    def names(self) -> tuple[str, ...]:
        return self.fits[0].names

    def parameters(self, convention: str = "±1") -> list[Parameters]:
        """With s = 2x - 1, the 0/1 couplings are 4J and the fields 2h_i - 2Σ_j J_ij."""
        binary, found = checked_convention(convention) == "0/1", []
        for fit in self.fits:
            J, h = (4 * fit.J, 2 * (fit.h - _row_sums(fit.J, fit.h))) if binary else (fit.J, fit.h)
            if (errors := self.errors.get(fit.method)) is None:
                found.append(Parameters(fit, J, h, None, None))
            elif binary:
                found.append(Parameters(fit, J, h, 4 * errors.J, errors.h01))
            else:
                found.append(Parameters(fit, J, h, errors.J, errors.h))
        return found


def checked_result(result: Any) -> Result:
    if not isinstance(result, Result):
        raise InputError(
            f"only a Result can be written, not {type(result).__name__}: make one with"
            " Result.of(data, [fit])"
        )
    return result


def to_json(result: Result, convention: str = "±1") -> str:
    """Strict JSON, with null for NaN."""
    convention = checked_convention(convention)
    fits = []
    for fit, J, h, J_error, h_error in result.parameters(convention):
        entry: dict[str, Any] = {"method": fit.method, "status": fit.status, "message": fit.message}
        entry |= {"options": dict(fit.options), "beta": fit.beta}
        entry |= {"J": J, "h": h, "Lambda": fit.Lambda, "errors": None}
        if errors := result.errors.get(fit.method):
            entry["errors"] = {"J": J_error, "h": h_error, "message": errors.message}
            entry["errors"] |= {"h_pm1": errors.h, "h_01": errors.h01}
        fits.append(entry)
    document = {
        "format": FORMAT,
        "convention": convention,
        "model": CONVENTIONS[convention],
        "names": result.names,
        "levels": result.levels,
        "samples": result.samples,
        "notes": result.notes,
        "fits": fits,
    }
    return json.dumps(document, allow_nan=False, default=_with_nulls) + "\n"


def _with_nulls(array: Array) -> Any:
    finite = np.isfinite(array)
    return (array if finite.all() else np.where(finite, array, np.array(None))).tolist()


def open_result(source: Any, *, limits: Limits = LIMITS) -> Result:
    """Open a result file from a path, bytes or an open file. Its fits come back in ±1."""
    content = load(source, limits)
    with parsing("result file"):
        document = json.loads(content)
        if (version := document["format"]) != FORMAT:
            raise InputError(f"this release opens results of format {FORMAT}, not {version!r:.20}")
        names = tuple(map(str, document["names"]))
        if not 0 < len(names) <= limits.variables:
            raise InputError(f"a result holds from 1 to {limits.variables:,} variables")
        binary = checked_convention(document.get("convention", "±1")) == "0/1"
        fits = [_fit(entry, names, binary) for entry in document["fits"]]
        errors = {
            fit.method: _errors(entry["errors"], len(names), binary)
            for fit, entry in zip(fits, document["fits"], strict=True)
            if entry.get("errors")
        }
        if (samples := document["samples"]) is not None:
            positive("samples", samples)
        levels = [(str(low), str(high)) for low, high in document.get("levels") or ()]
        return Result(fits, samples, list(map(str, document["notes"])), errors, levels or None)


def _array(entry: Mapping[str, Any], key: str, *shape: int) -> Array:
    array = np.array(entry[key], float)
    if array.shape != shape or np.isinf(array).any():
        raise InputError(f"{key} in this result is not a finite array of shape {shape}")
    return array


def _fit(entry: Mapping[str, Any], names: tuple[str, ...], binary: bool) -> Fit:
    n = len(names)
    J, h = _array(entry, "J", n, n), _array(entry, "h", n)
    if not np.allclose(J, J.T, equal_nan=True) or J.diagonal().any():
        raise InputError("J in this result is not symmetric with a zero diagonal")
    if binary:
        J, h = J / 4, h / 2 + _row_sums(J, h) / 4
    status: Any = choice("status", entry["status"], get_args(Status))
    if status == "ok" and np.isnan(J.sum() + h.sum()):
        raise InputError("a fit in this result is marked ok, but has missing numbers")
    Lambda = _array(entry, "Lambda", n) if "Lambda" in entry else np.zeros(n)
    options = dict(entry.get("options", {}))
    if "couplings" in options:
        options["couplings"] = _array(options, "couplings", n, n)
    beta = positive("beta", entry.get("beta", 1.0))
    method, message = str(entry["method"]), str(entry["message"])
    return Fit(method, J, h, Lambda, status, message, names, beta, options)


def _errors(entry: Mapping[str, Any], n: int, binary: bool) -> SavedErrors:
    J = _array(entry, "J", n, n) / (4 if binary else 1)
    return SavedErrors(
        J, _array(entry, "h_pm1", n), _array(entry, "h_01", n), str(entry["message"])
    )
