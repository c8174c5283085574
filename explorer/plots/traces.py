"""Named lines and points as plain data, so that they can be made without loading Bokeh."""

from typing import NamedTuple

from explorer.model import Array
from explorer.plots.theme import Style


class Trace(NamedTuple):
    """Its `label` is written on the plot, in its colour. NaN leaves a gap."""

    label: str
    x: Array
    y: Array
    look: Style
    line: bool = False
    marks: bool = True


class Axes(NamedTuple):
    """`log` names the logarithmic axes: "x", "y" or "xy".

    `diagonal` gives both one scale, and draws y = x. `least` is the |y| that a linear axis always
    reaches on both sides. `gutter` puts the labels at the lines' ends rather than in the corner.
    """

    x: str
    y: str
    log: str = ""
    diagonal: bool = False
    least: float = 0.0
    gutter: bool = False
