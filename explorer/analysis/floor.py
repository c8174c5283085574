"""The Cramér-Rao floor that a model's Fisher information puts under the errors."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from explorer.analysis.experiment import Experiment
from explorer.analysis.summary import band
from explorer.errors import InputError, positive
from explorer.forward.exact import absorbed
from explorer.forward.fisher import fisher_information
from explorer.model import Array, IsingModel

QUICK_FLOOR = 22  # the largest N at which a floor can be drawn across a whole sweep

_LARGEST_VARIANCE = 1e11  # beyond this, rounding has taken most of the inverse's digits


class Floor(NamedTuple):
    """The least root-mean-square ΔJ and Δh of an unbiased method that is not told the graph."""

    error_J: float
    error_h: float


def noise_floor(model: IsingModel, size: float) -> Floor:
    """The Cramér-Rao bound for `size` samples, up to N = 30. It is infinite for a frozen model."""
    variance = inverse_information(model).diagonal() / positive("size", size)
    h, J = variance[: model.n], variance[model.n :]
    return Floor(*(float(np.sqrt(v.sum() / max(len(v), 1)) / model.beta) for v in (J, h)))


def median_floor(experiment: Experiment, instances: Iterable[int]) -> Floor:
    """The median floor of some instances of an experiment with samples."""
    if experiment.samples is None:
        raise InputError("exact statistics have no noise floor: set samples")
    chosen = [0] if experiment.single_model else instances
    floors = [noise_floor(experiment.model(k), experiment.samples) for k in chosen]
    return Floor(*map(float, band(np.reshape(floors, (-1, 2)).T).median))


def inverse_information(model: IsingModel) -> Array:
    """The inverse of `fisher_information`; infinite where it is singular to working precision."""
    matrix = fisher_information(*absorbed(model))
    try:
        half = np.linalg.inv(np.linalg.cholesky(matrix))
        inverse = half.T @ half
        if inverse.diagonal().max() < _LARGEST_VARIANCE:
            return inverse
    except np.linalg.LinAlgError:
        pass
    return np.full_like(matrix, np.inf)
