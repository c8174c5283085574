"""Plots of the couplings of a fit or a model."""

from collections.abc import Sequence
from typing import Any

from explorer.analysis.edges import edges_at
from explorer.analysis.uncertainty import StandardErrors
from explorer.app.figures.subjects import Drawn
from explorer.errors import InputError, number
from explorer.inverse.fit import Fit
from explorer.model import Array, IsingModel
from explorer.plots.matrices import MatrixChart
from explorer.plots.network import NetworkChart


def _couplings(subject: Any) -> tuple[Array, Sequence[str] | None, str]:
    if isinstance(subject, Fit):
        return subject.J, subject.names, subject.message
    if isinstance(subject, IsingModel):
        return subject.J, None, ""
    raise InputError(f"expected a Fit or an IsingModel, not {type(subject).__name__}")


def matrix(kind: str, subject: Any) -> Drawn:
    J, names, message = _couplings(subject)
    chart = MatrixChart(kind)
    chart.show(J, names)
    return chart, [message]


def network(
    kind: str, subject: Any, errors: Any = None, threshold: float = 0, truth: Any = None
) -> Drawn:
    J, names, message = _couplings(subject)
    threshold = number("threshold", threshold, 0)
    if len(J) < 2:
        raise InputError("a network needs at least two variables")
    if errors is not None and not (isinstance(errors, StandardErrors) and len(errors.J) == len(J)):
        raise InputError("errors must be what standard_errors gives for the same data")
    if errors is not None and truth is not None:
        raise InputError("a network shows errors or truth, not both")
    chart = NetworkChart(kind)
    if truth is None:
        chart.show(J, names, None if errors is None else errors.J, threshold)
    else:
        true_J = _couplings(truth)[0]
        chart.show_verdicts(edges_at(J, true_J, threshold), J, true_J, names)
    return chart, [message, chart.remark]
