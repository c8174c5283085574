"""A sweep's file to and from the page. Both ways are work for a worker."""

from typing import Any, NamedTuple

from explorer.analysis.findings import Findings, find
from explorer.analysis.plan import Plan
from explorer.analysis.sweeps import as_frame
from explorer.files import rows as files

MOST_BYTES = 50 * 10**6


class Opened(NamedTuple):
    """A file and how it is being looked at: along `axes`, or by default its widest parameter.

    `held` gives the values of the other swept parameters.
    """

    name: str
    content: bytes
    axes: tuple[str, ...] = ()
    held: tuple[tuple[str, Any], ...] = ()


def look_at(opened: Opened) -> tuple[Findings, str]:
    """The findings, and a line that describes the file."""
    plan, rows = files.parse(opened.content)
    widest = sorted(plan.grid, key=lambda name: -len(plan.grid[name]))[:1]
    findings = find(plan, rows, opened.axes or widest, dict(opened.held))
    count, planned = sum(map(len, rows.values())), plan.size * len(plan.experiment.series())
    size = f"{count:,} rows" if count == planned else f"{count:,} of its {planned:,} rows"
    return findings, f"{opened.name} holds {size}, made by: {plan.command(opened.name)[:2000]}"


def as_csv(plan: Plan, rows: files.Rows) -> bytes:
    return files.to_bytes(as_frame(plan, rows))
