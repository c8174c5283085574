"""Plots of a sweep's table."""

from dataclasses import replace
from typing import Any

import pandas as pd

from explorer.analysis import summary
from explorer.analysis.findings import find
from explorer.analysis.plan import Plan
from explorer.analysis.remarks import setting, symbol
from explorer.analysis.sweeps import plan_of, rows_of, sweep
from explorer.analysis.verdict import setting_text
from explorer.app.figures.subjects import Drawn, described, showable
from explorer.app.grid import INSTANCES, Grid
from explorer.errors import InputError, choice
from explorer.plots.comparisons import ParameterChart, TimeChart
from explorer.plots.winners import WinnerMap


class _Table:
    """A sweep's rows, or a selection of them, in which just so many parameters vary."""

    def __init__(self, frame: Any, quantity: str, varying: int) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"expected the table of a sweep, not {type(frame).__name__}")
        plan = plan_of(frame)
        self.series = showable(quantity, plan.experiment)
        self.rows = {point: found for point, found in rows_of(frame, plan).items() if found}
        grid = {name: dict.fromkeys(x[k] for x in self.rows) for k, name in enumerate(plan.grid)}
        axes = [name for name, values in grid.items() if len(values) > 1]
        if len(axes) != varying:
            raise InputError(
                f"this plot needs rows in which {varying} of the swept parameters"
                f" ({', '.join(grid)}) take several values, not {len(axes)}"
            )
        self.findings = found = find(Plan(plan.experiment, grid, plan.instances), self.rows, axes)
        self.scales = [
            (symbol(x), [setting_text(x, value) for value in found.grid[x]]) for x in axes
        ]
        self.settings = [setting(axes, point) for point in found.points]
        self.own = found.nearest(vars(plan.experiment))


def _against_sigma(kind: str, subject: Any, instances: int = INSTANCES, **changes: Any) -> Any:
    """The sweep behind the curves of the Explore tab."""
    experiment = described(subject, changes)
    showable(kind, experiment)
    grid = Grid.around(experiment)
    sigmas = grid.values() / experiment.beta
    return sweep(replace(experiment, seed=grid.experiment.seed), "sigma", sigmas, instances)


def curves(kind: str, subject: Any, **options: Any) -> Drawn:
    if not isinstance(subject, pd.DataFrame):
        subject = _against_sigma(kind, subject, **options)
    elif options:
        raise InputError(f"a sweep's table is already computed: leave out {', '.join(options)}")
    table = _Table(subject, kind, varying=1)
    findings, ((title, labels),) = table.findings, table.scales
    points = [tuple(getattr(one, name) for name in findings.grid) for one in findings.experiments]
    bands = summary.curves([table.rows[point] for point in points], kind)
    shown = {one: bands[one] for one in table.series if one in bands}
    chart = ParameterChart()
    chart.show_along(findings.grid[findings.axes[0]], labels, shown, None)
    chart.figure.name = kind
    chart.x_axis.axis_label, chart.y_axis.axis_label = title, summary.QUANTITIES[kind]
    return chart, findings.notes


def _error(name: str) -> str:
    return f"error_{choice('error', name, ('J', 'h'))}"


def against_time(kind: str, subject: Any, error: str = "J") -> Drawn:
    table = _Table(subject, quantity := _error(error), varying=1)
    findings, chart = table.findings, TimeChart()
    chart.show(findings.errors[quantity].bands, findings.seconds, table.settings, table.own)
    chart.y_axis.axis_label = summary.QUANTITIES[quantity]
    return chart, findings.notes


def winners(kind: str, subject: Any, error: str = "J") -> Drawn:
    table = _Table(subject, quantity := _error(error), varying=2)
    finding, chart = table.findings.errors[quantity], WinnerMap()
    chart.show(table.scales, finding.leaders, table.settings, table.own)
    return chart, [finding.sentence, *table.findings.notes]
