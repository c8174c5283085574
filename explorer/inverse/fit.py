"""What a method returns, and how it declines."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from html import escape
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np

from explorer.errors import InputError
from explorer.model import Array, IsingModel, pairs

Status = Literal["ok", "no-solution", "undetermined", "not-converged", "unsupported"]


class Estimate(NamedTuple):
    """A solver's answer, with β absorbed: J, h and Lambda stand for βJ, βh and βΛ."""

    J: Array
    h: Array
    Lambda: Array | None = None
    status: Status = "ok"
    message: str = ""


class Declined(Exception):
    """Raised by a solver that has no numbers to offer. `infer` makes it a fit full of NaN."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Inferred couplings, fields and diagonal-matching terms, in the units of the data's β.

    Status `ok` means that every number is finite and solves the method's equations. Otherwise
    `message` says why and what to try, and whatever the method could not find is NaN.
    """

    method: str
    J: Array
    h: Array
    Lambda: Array
    status: Status
    message: str
    names: tuple[str, ...]
    beta: float = 1.0
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    def model(self) -> IsingModel:
        if not self.ok:
            raise InputError(f"the {self.method} fit is no model: {self.message}")
        return IsingModel(self.J, self.h, self.beta)

    def __repr__(self) -> str:
        message = f": {self.message}" if self.message else ""
        return f"<Fit {self.method}, N={len(self.h)}, {self.status}{message}>"

    def _repr_html_(self) -> str:
        i, j = pairs(len(self.h))
        strongest = np.argsort(-np.abs(self.J[i, j]))[:5]
        rows = "".join(
            f"<tr><td>{escape(self.names[a])}</td><td>{escape(self.names[b])}</td>"
            f"<td>{self.J[a, b]:+.4f}</td></tr>"
            for a, b in zip(i[strongest], j[strongest], strict=True)
            if np.isfinite(self.J[a, b])
        )
        table = f"<table><tr><th colspan=2>Strongest pairs</th><th>J</th></tr>{rows}</table>"
        return (
            f"<p><b>{self.method}</b> on {len(self.h)} variables: <b>{self.status}</b>. "
            f"{escape(self.message)}</p>{table if rows else ''}"
        )


def listing(items: Iterable[str], total: int, most: int = 6) -> str:
    """The first few of `total` items, for a message: "a, b and 3 more"."""
    shown = ", ".join(islice(items, most))
    return shown if total <= most else f"{shown} and {total - most:,} more"
