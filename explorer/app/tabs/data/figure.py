"""The fit on show: its network, its matrix, and its tables of edges and fields."""

import asyncio
from collections.abc import Iterator
from typing import Any

import numpy as np

from explorer.analysis.experiment import Series
from explorer.app.address import parse_number
from explorer.app.markup import macro
from explorer.app.sheet import Sheet
from explorer.app.tabs.data.desk import Desk
from explorer.app.tabs.data.downloads import Downloads, use_as_truth
from explorer.app.tabs.data.remarks import remark
from explorer.app.tabs.data.study import Study
from explorer.app.tabs.data.thinning import Thinned, thinned
from explorer.errors import choice
from explorer.inverse.fit import Fit
from explorer.inverse.methods import TABLE
from explorer.model import Array, pairs
from explorer.plots.matrices import MatrixChart
from explorer.plots.network import MOST_EDGES, NetworkChart, arrange
from explorer.plots.theme import entry

_SMALL = 40  # variables that are arranged at once, and then stay put when the method changes
_TABLE_ROWS = 100


class Figure:
    """`sheet` holds the plots, and `tables` the numbers."""

    def __init__(self, desk: Desk, network: NetworkChart, matrix: MatrixChart) -> None:
        self._desk, self.network, self.matrix = desk, network, matrix
        self._doubtful = False
        self._most: int | None = None
        self._arranged: tuple[object, Array] | None = None
        self._drawn: object = None
        self.tables = Sheet(desk.session, "data_tables.html")
        self.sheet = sheet = Sheet(
            desk.session, "data_figure.html", network=network.figure, matrix=matrix.figure
        )
        Downloads(desk, sheet)
        sheet.follow(lambda _: self._wanted(), self._follow)
        sheet.follow(lambda _: (desk.version, self._drawn), self._describe)
        sheet.on("shown", lambda key: desk.choose(shown=choice("method", key, TABLE)))
        sheet.on("doubtful", self._show_doubtful)
        sheet.on("most", self._limit_edges)
        sheet.on("truth", lambda _: use_as_truth(desk.session, desk.required()))

    def _show_doubtful(self, value: object) -> None:
        self._doubtful = value == "1"
        self._desk.changed()

    def _limit_edges(self, value: object) -> None:
        text = str(value).strip()
        self._most = int(parse_number("the number of edges", text, 1, MOST_EDGES)) if text else None
        self._desk.changed()

    def _wanted(self) -> tuple[Any, ...] | None:
        study = self._desk.study
        if not (study and (focus := study.focus())):
            return None
        return study.found("fit", focus), study.found("errors", focus), self._doubtful, self._most

    async def _follow(self, _: object) -> None:
        if not (wanted := self._wanted()):
            return
        dataset, (fit, errors, *choices) = self._desk.required().dataset, wanted
        edges = thinned(fit.J, errors.J if errors else None, *choices)
        if dataset.n > _SMALL:
            places = await self._desk.session.workers.run("upload", arrange, edges.J)
        elif self._arranged and self._arranged[0] is dataset:
            places = self._arranged[1]
        else:
            places = await asyncio.to_thread(arrange, fit.J)
        self._arranged = dataset, places

        def draw() -> None:
            self._draw(fit, edges, dataset.labels, places)
            self._tabulate(fit, errors, dataset.labels)
            self._drawn = wanted
            self._desk.session.refresh()

        self._desk.session.paint(draw)

    def _draw(self, fit: Fit, edges: Thinned, names: list[str], places: Array) -> None:
        self.network.show(edges.J, names, edges.errors, places=places)
        legend = [x for x in self.network.legend if self._doubtful or "within" not in x["label"]]
        legend += [entry(text, "") for text in edges.left_out]
        self.network.figure.tags = [{"legend": legend}]
        self.matrix.show(fit.J, names)
        entries = macro("structures.html", "entries")(legend)
        self.sheet.fill(title=Series(fit.method).label, legend=entries, count=edges.summary)

    def _tabulate(self, fit: Fit, errors: Any, names: list[str]) -> None:
        i, j = pairs(len(names))
        sizes = np.nan_to_num(np.abs(fit.J[i, j]))
        total = np.count_nonzero(sizes)
        shown = np.argsort(-sizes, kind="stable")[: min(total, _TABLE_ROWS)]
        i, j, rows = i[shown], j[shown], macro("data_parts.html", "estimates")
        ends = [f"{names[a]} – {names[b]}" for a, b in zip(i, j, strict=True)]
        cut = f"The strongest {len(shown)} of {total:,}. The edge list has them all."
        self.tables.fill(
            edges=rows(_estimates(ends, fit.J[i, j], errors.J[i, j] if errors else np.nan)),
            fields=rows(_estimates(names, fit.h, errors.h if errors else np.nan)),
            cut=cut if len(shown) < total else "",
        )

    def _describe(self, _: object) -> None:
        if (study := self._desk.study) is None:
            return
        focus = study.focus()
        state = "current" if focus and self._drawn == self._wanted() else "stale"
        if not (focus or study.fits_to_do()):
            state = "none"
        for sheet in (self.sheet, self.tables):
            sheet.set(figure=state)
        self.sheet.set(shown=focus, doubtful=self._doubtful, most=self._most or "")
        self.sheet.fill(
            options=macro("data_parts.html", "options")(study.fits()), **_remarks(study)
        )


def _estimates(names: list[str], values: Array, errors: Any) -> Iterator[tuple[Any, ...]]:
    """Each name, with its value, its error and their ratio."""
    errors = np.broadcast_to(errors, values.shape)
    return zip(names, values, errors, values / np.where(errors > 0, errors, np.nan), strict=True)


def _remarks(study: Study) -> dict[str, Any]:
    focus, first = study.focus(), next(iter(study.methods), "")
    if not focus:
        return {"caution": "", "errors": "", "nothing": _nothing(study)}
    if not study.shown and study.job("fit", first) in study.fits_to_do():
        waiting = f"A quick first look, while {Series(first).label} is fitted…"
        errors: str = macro("data_parts.html", "working")(waiting)
    else:
        errors = remark(study, "errors", focus)
    return {"caution": remark(study, "fit", focus), "errors": errors}


def _nothing(study: Study) -> str:
    if study.methods:
        return "No chosen method has a fit to draw. The table below says why, and what to try."
    return "Choose a method."
