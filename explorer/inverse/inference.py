"""The one way into every method: checks before the solver, and honesty after it."""

import math
from collections.abc import Callable, Mapping
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any

import numpy as np

from explorer.data import Data, Moments, Patterns, Samples
from explorer.errors import InputError, number, whole
from explorer.forward.exact import MAX_TABULATED, exact_patterns
from explorer.inverse.fit import Declined, Estimate, Fit, listing
from explorer.inverse.methods import HIGHEST_ORDER, Method, lookup
from explorer.model import coupling_matrix

OPTION_CHECKS: dict[str, Callable[[Any], Any]] = {
    "l1": partial(number, "l1", low=0, high=10**12),
    "l2": partial(number, "l2", low=0, high=10**12),
    "order": partial(whole, "order", low=1, high=HIGHEST_ORDER),
}
_FROZEN = 1e-13  # a variance this small is rounding error


@np.errstate(all="ignore")  # solvers mark what has no solution with NaN
def infer(data: Data, method: str, **options: Any) -> Fit:
    """Fit couplings and fields to `data` with one of `METHODS`.

    Options, where the method takes them: `couplings` (infer only h), `l1`, `l2` and `order`.
    A method that fails says so in the fit's `status` and `message`; only bad arguments raise.
    """
    entry = lookup(method)
    if not isinstance(data, Data):
        raise InputError(
            f"data must be Samples or Moments, not {type(data).__name__}:"
            " use Samples(array), read(path) or exact_moments(model)"
        )
    options = _checked(entry, options, data.n)
    try:
        estimate = _estimate(entry, data, options)
    except Declined as refusal:
        J = np.full((data.n, data.n), np.nan)
        estimate = Estimate(J, J[0].copy(), J[0].copy(), refusal.status, str(refusal))
    return as_fit(estimate, method, data, options)


def as_fit(estimate: Estimate, method: str, data: Data, options: Mapping[str, Any]) -> Fit:
    """Return to the data's units, and let no non-finite number pass as `ok`."""
    J, h = estimate.J / data.beta, estimate.h / data.beta
    J.flat[:: len(J) + 1] = 0
    Lambda = np.zeros(data.n) if estimate.Lambda is None else estimate.Lambda / data.beta
    status, message = estimate.status, estimate.message
    if not math.isfinite(J.ravel().dot(J.ravel()) + h.dot(h) + Lambda.dot(Lambda)):
        for values in (J, h, Lambda):
            values[np.isinf(values)] = np.nan
        if status == "ok" and np.isnan(J.sum() + h.sum() + Lambda.sum()):
            status, message = "no-solution", "The method's equations have no finite solution here."
    return Fit(method, J, h, Lambda, status, message, data.names, data.beta, options)


def _checked(method: Method, given: Mapping[str, Any], n: int) -> dict[str, Any]:
    options = dict(method.options)
    for name, value in given.items():
        if value is None:
            continue
        if name == "couplings" and method.couplings != "never":
            options[name] = coupling_matrix(name, value, n)
        elif name in method.options:
            options[name] = OPTION_CHECKS[name](value)
        else:
            known = ", ".join(method.takes) or "none"
            raise InputError(f"{method.key} has no option {name!r}: it takes {known}")
    return options


@cache
def solver(method: Method) -> Callable[..., Estimate]:
    return partial(resolve_name(f"{__package__}.{method.solver}"), **method.fixed)


def _estimate(method: Method, data: Data, options: Mapping[str, Any]) -> Estimate:
    if data.n > method.max_n:
        raise Declined(
            "unsupported",
            f"{method.label} goes up to N = {method.max_n:,}, and this has N = {data.n:,}."
            " Try plm or bethe+dm.",
        )
    if "couplings" in options:
        options = {**options, "couplings": data.beta * options["couplings"]}
    elif method.couplings == "required":
        raise Declined("unsupported", f"{method.label} infers only fields: give it couplings=.")
    given = _patterns(method, data) if method.needs == "patterns" else data.moments()
    constant = data.constant() if isinstance(data, Samples) else data.derived(_frozen)
    if not constant.size:
        return solver(method)(given, **options)
    return _without_constants(method, data, options, constant)


def _frozen(data: Moments) -> np.ndarray:
    return np.flatnonzero(data.C.diagonal() < _FROZEN)


def _patterns(method: Method, data: Data) -> Patterns:
    if isinstance(data, Samples):
        return data.patterns()
    if data.model is None:
        raise Declined(
            "unsupported",
            f"{method.label} needs the samples themselves, not only their moments."
            " Try mle or bethe+dm.",
        )
    if data.n > MAX_TABULATED:
        raise Declined(
            "unsupported",
            f"With exact statistics {method.label} goes up to N = {MAX_TABULATED}. Use samples.",
        )
    return exact_patterns(data.model)


def _without_constants(
    method: Method, data: Data, options: Mapping[str, Any], constant: np.ndarray
) -> Estimate:
    """A variable that never changes has an infinite field; the others can still be fitted."""
    names = listing((data.names[i] for i in constant), constant.size)
    subject = f"{names} never changes" if constant.size == 1 else f"{names} never change"
    exact = isinstance(data, Moments) and data.model is not None
    advice = "Lower β or σ." if exact else "Take more samples, or leave constant variables out."
    message = f"{subject}, so C is singular and no finite field fits. {advice}"
    rest = np.setdiff1d(np.arange(data.n), constant)
    if exact or not rest.size or "couplings" in options:
        raise Declined("undetermined", message)
    try:
        part = _estimate(method, data.select(rest), options)
    except Declined:
        raise Declined("undetermined", message) from None
    J, h, Lambda = np.full((data.n, data.n), np.nan), *np.full((2, data.n), np.nan)
    J[np.ix_(rest, rest)], h[rest] = part.J, part.h
    Lambda[rest] = 0 if part.Lambda is None else part.Lambda
    return Estimate(J, h, Lambda, "undetermined", message)
