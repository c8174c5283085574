"""What a sweep will do: an experiment, a grid of its parameters and a number of instances."""

import json
import math
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import fields, replace
from itertools import product
from typing import Any, Self

from explorer.analysis.experiment import Experiment
from explorer.analysis.jobs import Job, instances_per_job
from explorer.errors import InputError, choice, whole
from explorer.forward.exact import MAX_EXACT
from explorer.model import IsingModel

Point = tuple[Any, ...]

SWEEPABLE = tuple(
    field.name
    for field in fields(Experiment)
    if field.name not in ("methods", "couplings", "edits", "template")
)
MAX_POINTS = 100_000
MAX_ROWS = 10_000_000


class Plan:
    """A sweep, checked in full before any of it runs.

    `grid` maps each swept name to its distinct values, and `settings` maps each point of their
    product, with the last name changing fastest, to the experiment there.
    """

    def __init__(
        self, experiment: Experiment, grid: Mapping[str, Iterable[Any]], instances: int = 20
    ) -> None:
        if not isinstance(experiment, Experiment):
            raise InputError(f"expected an Experiment, not {type(experiment).__name__}")
        if not experiment.methods:
            raise InputError("the experiment has no methods: name at least one")
        self.experiment = experiment
        self.instances = whole("instances", instances, 1)
        self.grid = {name: _values(experiment, name, values) for name, values in grid.items()}
        points = math.prod(map(len, self.grid.values()))
        rows = points * self.instances * len(experiment.series())
        if points > MAX_POINTS or rows > MAX_ROWS:
            raise InputError(
                f"a sweep has at most {MAX_POINTS:,} settings and {MAX_ROWS:,} rows,"
                f" not {points:,} and {rows:,}: split it"
            )
        self.settings: dict[Point, Experiment] = {
            point: replace(experiment, **dict(zip(self.grid, point, strict=True)))
            for point in product(*self.grid.values())
        }
        for setting in self.settings.values():
            _check_data(setting)

    @property
    def size(self) -> int:
        """The number of instances over all settings."""
        return len(self.settings) * self.instances

    def jobs(self, done: Container[tuple[Point, int]] = ()) -> Iterator[Job]:
        """Small jobs that cover every (point, instance) not yet `done`."""
        for point, setting in self.settings.items():
            left = [k for k in range(self.instances) if (point, k) not in done]
            step = instances_per_job(setting)
            for start in range(0, len(left), step):
                yield Job(point, setting, left[start : start + step])

    def fixed(self) -> dict[str, Any]:
        """The experiment's fields that are not swept, as plain values."""
        plain = {key: value for key, value in vars(self.experiment).items() if key not in self.grid}
        if template := self.experiment.template:
            plain["template"] = {"J": template.J.tolist(), "h": template.h.tolist()}
        return plain

    def to_json(self) -> str:
        parts = {"experiment": self.fixed(), "grid": self.grid, "instances": self.instances}
        return json.dumps(parts, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        try:
            parts = json.loads(text)
            options = parts["experiment"] | {name: v[0] for name, v in parts["grid"].items()}
            if options.get("template"):
                options["template"] = IsingModel(**options["template"])
            return cls(Experiment(**options), parts["grid"], parts["instances"])
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise InputError(f"the sweep's description is damaged: {error}") from None


def _values(experiment: Experiment, name: str, values: Iterable[Any]) -> tuple[Any, ...]:
    choice("parameter to sweep", name, SWEEPABLE)
    try:
        given = [] if isinstance(values, str) else list(values)
    except TypeError:
        given = []
    if not given:
        raise InputError(f"give a list of one or more values for {name}, not {values!r}")
    return tuple(dict.fromkeys(getattr(replace(experiment, **{name: v}), name) for v in given))


def _check_data(setting: Experiment) -> None:
    if setting.samples is None and setting.n > MAX_EXACT:
        raise InputError(f"exact statistics go up to N = {MAX_EXACT}, not {setting.n}: set samples")
