"""Everything that a link holds: the experiment, and how it is being looked at."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from explorer.analysis.experiment import Experiment

TABS = {
    "explore": "Explore",
    "compare": "Compare",
    "structure": "Structure",
    "data": "Your data",
    "lessons": "Lessons",
    "theory": "Theory",
}
_EXPERIMENT_FIELDS = {entry.name for entry in fields(Experiment)}


@dataclass(frozen=True)
class Settings:
    experiment: Experiment = field(default_factory=Experiment)
    pin: Experiment | None = None  # drawn as a grey ghost
    tab: str = "explore"
    theme: str = "auto"
    present: bool = False
    residuals: bool = False
    signed: bool = False  # the Λ curve shows this instance's sites
    spins: bool = False  # they flip on the drawing of the graph
    versus: str = "samples"  # Compare: what the error is plotted against
    metric: str = "J"  # Compare: which error
    instances: int = 20  # Compare
    focus: str = ""  # Structure: the method on show, or "" for the first
    threshold: float = 0.5  # Structure: the least |J| that counts as an edge, in units of σ
    lesson: str = ""
    round: int = 1  # of susceptibility propagation, in its lesson
    section: str = ""  # of the theory

    def get(self, name: str) -> Any:
        """A setting, or a field of the experiment."""
        return getattr(self.experiment if name in _EXPERIMENT_FIELDS else self, name)

    def changed(self, **changes: Any) -> Self:
        """A copy with other settings, or other fields of the experiment."""
        inner = {name: changes.pop(name) for name in changes.keys() & _EXPERIMENT_FIELDS}
        if inner:
            changes["experiment"] = replace(changes.get("experiment", self.experiment), **inner)
        return replace(self, **changes)
