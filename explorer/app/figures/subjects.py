"""What a plot is of: an experiment, and those of its series that the plot can show."""

from dataclasses import replace
from typing import Any

from explorer.analysis.experiment import Experiment, Series
from explorer.app.notebook import as_experiment
from explorer.errors import InputError
from explorer.plots.scatters import has_lambda

Drawn = tuple[Any, list[str]]  # a chart, and what must be said beside it


def described(subject: Any, changes: dict[str, Any]) -> Experiment:
    return replace(as_experiment(subject), **changes)


def showable(quantity: str, experiment: Experiment) -> list[Series]:
    """The series that have a quantity of J, of h or of Lambda."""
    series, reason = experiment.series(), "the experiment has no methods: name at least one"
    if series and "Lambda" in quantity:
        series = list(filter(has_lambda, series))
        reason = "no method here has a Λ: choose one with +dm or +adaptive"
    elif series and quantity.endswith("J"):
        series = [one for one in series if not one.given]
        reason = "every method here is given the couplings: plot the fields"
    if not series:
        raise InputError(reason)
    return series
