"""An experiment with a known truth: make a model, make data, run methods and score them."""

import math
from dataclasses import dataclass
from functools import lru_cache
from time import perf_counter
from typing import Any, NamedTuple, Self

import numpy as np

from explorer.analysis.sharing import SharedMoments
from explorer.data import Data
from explorer.errors import InputError, choice, number, whole
from explorer.forward.exact import MAX_EXACT, exact_moments
from explorer.forward.instances import Ensemble
from explorer.forward.sampling import checked_size, sample
from explorer.inverse.fit import Fit
from explorer.inverse.inference import OPTION_CHECKS, infer, solver
from explorer.inverse.methods import TABLE, Method, lookup
from explorer.model import Array, IsingModel

COUPLINGS = ("inferred", "true", "both")
Edit = tuple[int, int, float]


class Series(NamedTuple):
    """A method, and whether it is `given` the true couplings and so infers only the fields."""

    key: str
    given: bool = False

    @property
    def method(self) -> Method:
        return TABLE[self.key]

    @property
    def label(self) -> str:
        return f"{self.method.label}, true J" if self.given else self.method.label


class Outcome(NamedTuple):
    """A fit and its root-mean-square errors, which are infinite where it failed."""

    series: Series
    fit: Fit
    error_J: float
    error_h: float
    rms_Lambda: float
    seconds: float


@dataclass(frozen=True)
class Experiment(Ensemble):
    """An ensemble of models, the data taken from each, and the methods to run.

    `samples` is M, or None for exact statistics. `couplings` says what the fields are computed
    from, for methods that have the choice. `l1`, `l2` and `order` go to the methods that take
    them. Each of `edits`, (i, j, x), sets J_ij = σx, or h_i = σx where i = j. `template` replaces
    the random model by one whose J and h are multiplied by σ; see `Experiment.of`.
    """

    methods: tuple[str, ...] = ("nmf", "nmf+dm", "tap", "tap+dm", "bethe", "bethe+dm")
    samples: int | None = None
    couplings: str = "inferred"
    l1: float | None = None
    l2: float | None = None
    order: int | None = None
    edits: tuple[Edit, ...] = ()
    template: IsingModel | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        keys = (self.methods,) if isinstance(self.methods, str) else self.methods
        self._set(methods=tuple(dict.fromkeys(lookup(key).key for key in keys)))
        choice("couplings", self.couplings, COUPLINGS)
        if self.samples is not None:
            self._set(samples=whole("samples", self.samples, 1))
        for name, check in OPTION_CHECKS.items():
            if getattr(self, name) is not None:
                self._set(**{name: check(getattr(self, name))})
        self._set(
            edits=tuple(
                (whole("a site", i), whole("a site", j), number("an edit", value))
                for i, j, value in self.edits
            )
        )
        if self.template is not None and self.template.n != self.n:
            raise InputError(f"this experiment's model has N = {self.template.n}, not {self.n}")

    @classmethod
    def of(cls, model: IsingModel, **options: Any) -> Self:
        """An experiment on one given model. Its σ is the root mean square of the couplings."""
        sigma = float(f"{_rms(model.J, np.count_nonzero(model.J)):.3g}") or 1.0
        template = IsingModel(model.J / sigma, model.h / sigma)
        return cls(n=model.n, sigma=sigma, beta=model.beta, template=template, **options)

    @property
    def single_model(self) -> bool:
        """Whether all instances share one model, and differ only in their samples."""
        return self.template is not None or any(max(i, j) < self.n for i, j, _ in self.edits)

    @property
    def mean_degree(self) -> float:
        if self.template is None:
            return super().mean_degree
        return float(np.count_nonzero(self.template.J) / self.n)

    def instance_seed(self, instance: int) -> int:
        """Instance 0 has the experiment's own seed. Other seeds' instances do not overlap."""
        return _derived_seed(self.seed, instance) if instance else self.seed

    def model(self, instance: int = 0) -> IsingModel:
        if self.template is None:
            model = self.draw(self.seed if self.single_model else self.instance_seed(instance))
        else:
            J, h = self.sigma * self.template.J, self.sigma * self.template.h
            model = IsingModel(J, h, self.beta)
        for i, j, value in self.edits:
            if i == j < self.n:
                model.h[i] = self.sigma * value
            elif max(i, j) < self.n:
                model.J[i, j] = model.J[j, i] = self.sigma * value
        return model

    def check_size(self) -> None:
        """Refuse, before any work, data that could not be made."""
        if self.samples is not None:
            checked_size(self.n, self.samples)
        elif self.n > MAX_EXACT:
            raise InputError(
                f"exact statistics go up to N = {MAX_EXACT}, not {self.n}: set samples"
            )

    def data(self, model: IsingModel, instance: int = 0) -> Data:
        self.check_size()
        if self.samples is None:
            return exact_moments(model)
        # One more than the model's seed, so that the two never share random numbers.
        return sample(model, self.samples, seed=self.instance_seed(instance) + 1)

    def series(self) -> list[Series]:
        optional = {"inferred": (False,), "true": (True,), "both": (False, True)}[self.couplings]
        choices = {"never": (False,), "required": (True,), "optional": optional}
        return [
            Series(key, given) for key in self.methods for given in choices[TABLE[key].couplings]
        ]

    def options(self, method: Method) -> dict[str, Any]:
        """The options that are set and that `method` takes."""
        chosen = {name: getattr(self, name) for name in method.options}
        return {name: value for name, value in chosen.items() if value is not None}

    def evaluate(
        self, model: IsingModel, data: Data, series: list[Series] | None = None
    ) -> list[Outcome]:
        """Fit and score each series. Work is shared, but each is timed as if it ran alone."""
        series = self.series() if series is None else series
        shared = SharedMoments(data) if any(s.method.needs == "moments" for s in series) else None
        outcomes = []
        for one in series:
            method, options = one.method, self.options(one.method)
            if one.given:
                options["couplings"] = model.J
            solver(method)  # its import is no part of its time
            moments = shared if method.needs == "moments" else None
            start = perf_counter()
            fit = infer(moments or data, one.key, **options)
            seconds = perf_counter() - start + (moments.take_credit() if moments else 0)
            outcomes.append(Outcome(one, fit, *_errors(fit, model), seconds))
        return outcomes


@lru_cache(maxsize=1024)
def _derived_seed(seed: int, instance: int) -> int:
    return int(np.random.SeedSequence([seed, instance]).generate_state(1)[0])


def _errors(fit: Fit, model: IsingModel) -> tuple[float, float, float]:
    if not fit.ok:
        return math.inf, math.inf, math.inf
    n = model.n
    return _rms(fit.J - model.J, n * (n - 1)), _rms(fit.h - model.h, n), _rms(fit.Lambda, n)


def _rms(values: Array, count: int | np.integer) -> float:
    flat = values.ravel()
    return math.sqrt(flat.dot(flat) / max(count, 1))
