"""Random models. One seed fixes the graph and the unit draws; σ and β only rescale them."""

from dataclasses import dataclass
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from explorer.errors import InputError, choice, number, positive, whole
from explorer.forward.graphs import GRAPHS, adjacency
from explorer.model import MAX_VARIABLES, Array, IsingModel

DISTRIBUTIONS = ("normal", "binary")


@cached(LRUCache(2**24, getsizeof=lambda draws: 2 * draws[1].nbytes + 1024), lock=Lock())
def _unit_draws(
    graph: str, n: int, degree: float, seed: int
) -> tuple[NDArray[np.bool_], Array, Array]:
    edges = adjacency(graph, n, degree, seed)
    # Drawn site by site, so that raising N adds spins and keeps those already there.
    draws = np.zeros((n, n))
    draws[np.tri(n, dtype=bool)] = np.random.default_rng(seed).standard_normal(n * (n + 1) // 2)
    return edges, (draws + draws.T) * edges, draws.diagonal().copy()


@dataclass(frozen=True)
class Ensemble:
    """A family of random models, and the `seed` that picks one.

    J = mean + σ × (a `normal` or a `binary` ±1 draw) on each edge, and h is normal with width
    `field_sigma`, or σ where that is None. `scale_by_degree` divides the couplings' σ by the
    root of the mean degree. `degree` applies to regular, Erdős–Rényi and scale-free graphs.
    """

    graph: str = "complete"
    n: int = 16
    sigma: float = 0.2
    beta: float = 1.0
    seed: int = 0
    degree: float = 3
    distribution: str = "normal"
    mean: float = 0.0
    field_sigma: float | None = None
    scale_by_degree: bool = False

    def __post_init__(self) -> None:
        choice("graph", self.graph, GRAPHS)
        choice("distribution", self.distribution, DISTRIBUTIONS)
        if self.scale_by_degree not in (False, True):
            raise InputError(f"scale_by_degree is true or false, not {self.scale_by_degree!r}")
        self._set(
            n=whole("n", self.n, 2, MAX_VARIABLES),
            sigma=number("sigma", self.sigma, 0),
            beta=positive("beta", self.beta),
            seed=whole("seed", self.seed),
            degree=number("degree", self.degree, 0),
            mean=number("mean", self.mean),
        )
        if self.field_sigma is not None:
            self._set(field_sigma=number("field_sigma", self.field_sigma, 0))

    def _set(self, **checked: Any) -> None:
        vars(self).update(checked)

    @property
    def mean_degree(self) -> float:
        """The degree that the graph really has, which is the same for every seed."""
        return np.count_nonzero(_unit_draws(self.graph, self.n, self.degree, self.seed)[0]) / self.n

    def draw(self, seed: int) -> IsingModel:
        edges, couplings, fields = _unit_draws(self.graph, self.n, self.degree, seed)
        if self.distribution == "binary":
            couplings = np.sign(couplings)
        width = self.sigma / max(self.mean_degree, 1) ** 0.5 if self.scale_by_degree else self.sigma
        field_width = self.sigma if self.field_sigma is None else self.field_sigma
        return IsingModel(width * couplings + self.mean * edges, field_width * fields, self.beta)


def generate(
    graph: str = "complete",
    n: int = 16,
    sigma: float = 0.2,
    beta: float = 1.0,
    seed: int = 0,
    **options: Any,
) -> IsingModel:
    """A random model; by default the Sherrington-Kirkpatrick model with J, h ~ N(0, σ²).

    The options are `degree`, `distribution`, `mean`, `field_sigma` and `scale_by_degree`, as
    described for `Ensemble`.
    """
    if unknown := options.keys() - Ensemble.__dataclass_fields__:
        known = ", ".join(Ensemble.__dataclass_fields__)
        raise InputError(f"unknown option {min(unknown)!r}: choose from {known}")
    ensemble = Ensemble(graph, n, sigma, beta, seed, **options)
    return ensemble.draw(ensemble.seed)
