"""The cells of a file as they lie, before titles, header and orientation are known."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from explorer.coding.columns import Labels
from explorer.coding.values import spelled, tidy


@dataclass(frozen=True)
class Grid:
    """`cells` are numbers, or indices into `labels`.

    `lines` are the rows' places in the file. `ragged` maps each line that had to be padded or cut
    to the number of cells it had. `caption` holds the cells of a comment just above the table.
    `spaced` says that only spaces separate the cells. `thousands` is whichever of the point and
    the comma is not the decimal mark, to judge by the separator.
    """

    cells: np.ndarray
    labels: Labels = None
    lines: NDArray[np.integer] | None = None
    ragged: dict[int, int] = field(default_factory=dict)
    caption: list[str] = field(default_factory=list)
    spaced: bool = False
    thousands: str = ","

    def text(self, cell: Any) -> str:
        return spelled(float(cell)) if self.labels is None else tidy(self.labels[cell])

    def row(self, k: int) -> list[str]:
        return [self.text(cell) for cell in self.cells[k]]

    def line(self, k: int) -> int:
        return k + 1 if self.lines is None else int(self.lines[k])

    def rows(self, which: Any) -> Self:
        lines = None if self.lines is None else self.lines[which]
        return replace(self, cells=self.cells[which], lines=lines)
