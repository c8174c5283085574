"""What a lesson computes its numbers and plots from."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from explorer.analysis.experiment import Experiment, Outcome, Series
from explorer.data import Data, Samples
from explorer.model import Array, IsingModel

_STAND_IN_SAMPLES = 10_000


@dataclass(frozen=True, eq=False)
class Scene:
    """One instance as the control has left it. Each part is computed once, when first asked for."""

    experiment: Experiment
    round: int = 1
    _outcomes: dict[Series, Outcome] = field(default_factory=dict)

    @cached_property
    def model(self) -> IsingModel:
        return self.experiment.model()

    @cached_property
    def data(self) -> Data:
        return self.experiment.data(self.model)

    @cached_property
    def m(self) -> Array:
        return self.data.moments().m

    @cached_property
    def samples(self) -> Samples:
        """The data, or some samples where a link has asked for exact statistics."""
        data = self.data
        return data if isinstance(data, Samples) else self.at(samples=_STAND_IN_SAMPLES).samples

    @property
    def sites(self) -> Array:
        return np.arange(1.0, self.model.n + 1)

    def outcome(self, method: str, given: bool = False) -> Outcome:
        """Any method's `fit`, `error_J` and `error_h`, which may be `given` the true couplings."""
        series = Series(method, given)
        if series not in self._outcomes:
            (self._outcomes[series],) = self.experiment.evaluate(self.model, self.data, [series])
        return self._outcomes[series]

    def at(self, **changes: Any) -> "Scene":
        """The same instance with other values for fields of the experiment."""
        return Scene(replace(self.experiment, **changes), self.round)

    def reaction(self, J: Array) -> Array:
        """Onsager's β Σ_j J_ij² (1 − m_j²), for each site."""
        return self.model.beta * (J * J) @ (1 - self.m**2)

    def triangles(self) -> Array:
        """β² Σ_jk J_ij J_jk J_ki (1 − m_j²)(1 − m_k²), for each site."""
        steps = self.model.beta * self.model.J * (1 - self.m**2)
        return (steps @ steps * self.model.J).sum(axis=1)


def rms(values: ArrayLike) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def ratio(a: float, b: float) -> float:
    """a / b, or NaN if either is a failure or b is 0."""
    return a / b if np.isfinite([a, b]).all() and b else np.nan


def slope(x: ArrayLike, y: ArrayLike) -> float:
    """On log axes, from the first point to the last."""
    with np.errstate(all="ignore"):
        across, up = np.log(x), np.log(y)
        return ratio(float(up[-1] - up[0]), float(across[-1] - across[0]))
