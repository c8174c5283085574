"""What a sweep will do: an experiment, a grid of its parameters and a number of instances."""

import json
import math
import shlex
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import fields, replace
from itertools import product
from typing import Any, Self

from explorer.analysis.experiment import Experiment
from explorer.analysis.jobs import Job, instances_per_job
from explorer.errors import InputError, choice, whole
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
            setting.check_size()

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

    def conflict_with(self, earlier: "Plan") -> str:
        """What `earlier` has that this plan lacks, or nothing if this one only adds to it."""
        if list(earlier.grid) != list(self.grid):
            return f"a sweep over {', '.join(earlier.grid) or 'instances alone'}"
        ours = self.fixed()
        for name, value in earlier.fixed().items():
            if value != ours[name]:
                return "another model" if name == "template" else f"{name} = {value}"
        for name, values in earlier.grid.items():
            if extra := set(values) - set(self.grid[name]):
                return f"{name} = {min(extra, key=values.index)}"
        return f"{earlier.instances} instances" if earlier.instances > self.instances else ""

    def command(self, out: str = "rows.csv") -> str:
        """The `ising-explorer sweep` command for this plan. A template is read from truth.json."""
        defaults, words = vars(Experiment()), ["ising-explorer", "sweep"]
        for name, value in vars(self.experiment).items():
            if name in self.grid or (name in SWEEPABLE and value != defaults[name]):
                values = self.grid.get(name, [value])
                text = ",".join(str(v).lower() for v in values)
                lone = name in self.grid and len(values) == 1
                words.append(f"--{name.replace('_', '-')}={text}{',' * lone}")
        words.append(f"--method={','.join(self.experiment.methods)}")
        if self.experiment.couplings != defaults["couplings"]:
            words.append(f"--couplings={self.experiment.couplings}")
        for edit in self.experiment.edits:
            words += ["--edit", *map(str, edit)]
        if self.experiment.template:
            words.append("--truth=truth.json")
        return shlex.join([*words, f"--instances={self.instances}", f"--out={out}"])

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
