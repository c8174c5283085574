"""The plot, the sentences and the table of a comparison."""

import asyncio
from typing import Any, NamedTuple

import numpy as np

from explorer.analysis.experiment import Series
from explorer.analysis.findings import Finding, Findings
from explorer.analysis.remarks import setting, symbol
from explorer.analysis.summary import QUANTITIES
from explorer.analysis.verdict import setting_text
from explorer.app.markup import macro
from explorer.app.session import Session
from explorer.app.sheet import Holder, Sheet
from explorer.errors import InputError, number
from explorer.model import Array
from explorer.plots.comparisons import ParameterChart, TimeChart
from explorer.plots.winners import WinnerMap


class Shown(NamedTuple):
    """`floors` holds the noise floor's ΔJ and Δh at each point, NaN where there is none."""

    findings: Findings
    floors: Array


class FindingsView:
    """Draws `shown` as a "curve", against "time", or, if it has two axes, as a "map"."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._curve, self._time = ParameterChart(), TimeChart()
        self._map: WinnerMap | None = None
        self.plots = {
            "curve": self._curve.figure,
            "time": self._time.figure,
            "map": Holder(session),
        }
        self.shown: Shown | None = None

    async def prepare(self, shown: Shown) -> None:
        if len(shown.findings.axes) == 2 and self._map is None:
            self._map = await asyncio.to_thread(WinnerMap)
        self.shown = shown

    def draw(self, sheet: Sheet, against_time: bool) -> None:
        if self.shown is None:
            return
        (findings, floors), settings = self.shown, self._session.settings
        quantity = f"error_{settings.metric}"
        finding, axes = findings.errors[quantity], findings.axes
        here = findings.nearest(vars(settings.experiment))
        names = [setting(axes, point) for point in findings.points]
        scales = [(symbol(x), [setting_text(x, value) for value in findings.grid[x]]) for x in axes]
        chart: Any
        if self._map is not None and len(axes) == 2:
            kind, chart = "map", self._map
            chart.show(scales, finding.leaders, names, here)
            self.plots["map"].show(chart.figure)
        elif against_time:
            kind, chart = "time", self._time
            chart.show(finding.bands, findings.seconds, names, here)
            chart.y_axis.axis_label = QUANTITIES[quantity]
        else:
            kind, chart = "curve", self._curve
            title, labels = scales[0] if axes else ("", names)
            floor = floors[:, "Jh".index(settings.metric)]
            values = findings.grid[axes[0]] if axes else [None]
            chart.show_along(values, labels, finding.bands, floor if (floor > 0).any() else None)
            chart.mark(float(chart.x[here]), {})
            chart.x_axis.axis_label, chart.y_axis.axis_label = title, QUANTITIES[quantity]
        sheet.set(view=kind)
        sheet.fill(
            legend=macro("structures.html", "entries")(chart.figure.tags[0]["legend"]),
            error=QUANTITIES[quantity],
            outcome=finding.sentence,
            more=finding.speed if kind == "time" else finding.needed,
            here=names[here],
            table=macro("findings.html", "rows")(findings, finding, here, _ranked(finding, here)),
            notes=macro("findings.html", "notes")(findings.notes),
        )

    def place_of(self, tap: Any) -> int | None:
        """The point nearest to a click at (x, y) on the curves or the map."""
        if not isinstance(tap, list) or len(tap) != 2:
            raise InputError("a click has an x and a y")
        x, y = (number("a click's place", value) for value in tap)
        if self.shown is None:
            return None
        findings = self.shown.findings
        if len(findings.axes) < 2:
            distances = np.abs(np.log(self._curve.x / max(x, 1e-30)))
            return min(int(distances.argmin()), len(findings.points) - 1)
        shape = [len(findings.grid[name]) for name in findings.axes]
        cell = [min(max(round(at), 0), size - 1) for at, size in zip((x, y), shape, strict=True)]
        return cell[0] * shape[1] + cell[1]


def _ranked(finding: Finding, here: int) -> list[Series]:
    medians = {
        one: band.median[here] for one, band in finding.bands.items() if band.instances[here]
    }
    return sorted(medians, key=medians.__getitem__)
