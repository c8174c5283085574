"""The data against the truth: correlations against couplings, and means against fields."""

from typing import Literal

import numpy as np
from bokeh.models import CustomJS, HoverTool, Line, Scatter

from explorer.data import Moments
from explorer.model import IsingModel
from explorer.plots.chart import Chart, set_range, swap
from explorer.plots.curves import dotted
from explorer.plots.scatters import ANNOUNCE_SITES, SteadyLimit, shown_pairs
from explorer.plots.theme import NEGATIVE, NEUTRAL, POSITIVE

_BY_SIGN = (NEUTRAL, POSITIVE, NEGATIVE)


class DataChart(Chart):
    """C_ij against J_ij, or m_i against h_i, beside what a pair or a spin would do alone."""

    def __init__(self, quantity: Literal["C", "m"]) -> None:
        self._paired = quantity == "C"
        truth, size = ("J", 6) if self._paired else ("h", 8)
        super().__init__(quantity, f"true {truth}", f"observed {quantity}")
        self.x_axis.ticker.desired_num_ticks = 3
        guide = Line(x="x", y="y", line_color=NEUTRAL, line_width=2, line_dash="2 3")
        self._alone = self.layer(guide, "x", "y")
        dots = Scatter(
            x="x", y="y", size=size, fill_color="colour", fill_alpha=0.7, line_color=None
        )
        self._points = self.layer(dots, "x", "y", "i", "j", "colour", name="points")
        ring = Scatter(
            x="x", y="y", size=size + 7, fill_color=None, line_color=NEUTRAL, line_width=2
        )
        self.layer(ring, "x", "y", level="overlay", name="rings", syncable=False)
        where = "pair @i{0}, @j{0}" if self._paired else "site @i{0}"
        self.figure.add_tools(
            HoverTool(
                renderers=[self._points], limit=3, callback=CustomJS(code=ANNOUNCE_SITES),
                tooltips=f"{where}<br>{truth} = @x{{0.0000}}, {quantity} = @y{{0.0000}}",
            )
        )  # fmt: skip
        alone = "a lone pair, tanh βJ" if self._paired else "a lone spin, tanh βh"
        self.figure.tags = [{"legend": [dotted(alone)]}]
        self._x, self._y = SteadyLimit(), SteadyLimit()

    def show(self, model: IsingModel, moments: Moments) -> None:
        if self._paired:
            i, j = shown_pairs((model.J != 0).tobytes(), model.n)
            x, y = model.J[i, j], moments.C[i, j]
        else:
            i = j = np.arange(model.n)
            x, y = model.h, moments.m
        colours = [_BY_SIGN[sign] for sign in np.sign(x).astype(int)]
        swap(self._points, {"x": x, "y": y, "i": i + 1, "j": j + 1, "colour": colours})
        width, height = self._x.fit(np.abs(x).max()), min(self._y.fit(np.abs(y).max()), 1.08)
        set_range(self.figure.x_range, -width, width)
        set_range(self.figure.y_range, -height, height)
        across = np.linspace(-width, width, 61)
        swap(self._alone, {"x": across, "y": np.tanh(model.beta * across)})
