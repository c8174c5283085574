"""A network of named variables: its couplings by sign and strength, or its edges by verdict."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy
from bokeh.models import HoverTool

from explorer.analysis.edges import Edges
from explorer.forward.graphs import nx
from explorer.model import Array, pairs
from explorer.plots.chart import clear, set_range, swap
from explorer.plots.rendering import INK, bind, rendered, shortened
from explorer.plots.theme import FONT, NEGATIVE, NEUTRAL, POSITIVE, entry

MOST_EDGES = 400  # more would only fill the drawing in
_MOST_IN_A_RING = 40
_MOST_LABELS = 15  # on a network too large for a ring


class _Kind(NamedTuple):
    label: str
    colour: str
    dash: str = "solid"

    def entry(self, label: str = "") -> dict[str, str]:
        dash = "none" if self.dash == "solid" else self.dash
        line = f'stroke="{self.colour}" stroke-width="2.5" stroke-dasharray="{dash}"'
        return entry(label or self.label, f'<path d="M2 6h30" {line}/>')


_SIGNS = (_Kind("positive", POSITIVE), _Kind("negative", NEGATIVE))
_DOUBTFUL = _Kind("within 2 s.e. of zero", NEUTRAL, "3 4")
_HALO = entry(
    "pale edge: |J| + 2 s.e.",
    f'<g stroke="{NEUTRAL}"><path d="M2 6h30" stroke-width="9" opacity="0.3"/>'
    '<path d="M2 6h30" stroke-width="3"/></g>',
)
_VERDICTS = (
    _Kind("found", "#1F9E89"),
    _Kind("missed", NEUTRAL, "4 3"),
    _Kind("spurious", "#F07818"),
)


def arrange(J: Array) -> Array:
    """Places (N × 2) that keep coupled variables near. Past N = 40 this is work for a worker."""
    n, strength = len(J), np.abs(np.nan_to_num(J, posinf=0, neginf=0))
    strength /= strength.max() or 1
    if n <= _MOST_IN_A_RING:
        tree = scipy.cluster.hierarchy.linkage(
            1 - strength[pairs(n)], "average", optimal_ordering=True
        )
        return _ring(n)[np.argsort(scipy.cluster.hierarchy.leaves_list(tree))]
    i, j = _strongest(np.column_stack(pairs(n)), strength, MOST_EDGES).T
    network = nx.empty_graph(n + 1)
    network.add_weighted_edges_from(zip(i, j, strength[i, j], strict=True))
    network.add_edges_from(((n, site) for site in range(n)), weight=0.04)  # keeps loose parts near
    found = nx.spring_layout(network, seed=0, iterations=60, k=1.5 / math.sqrt(n))
    return np.array([found[site] for site in range(n)])


def _ring(n: int) -> Array:
    """Down the right and up the left, evenly spaced in height so that labels do not collide."""
    y = np.concatenate([np.linspace(1, -1, (n + 1) // 2), np.linspace(-1, 1, n // 2) * (n > 3)])
    side = np.where(np.arange(n) < (n + 1) // 2, 1, -1)
    return np.column_stack([side * np.sqrt(1.12 - y**2), y])


def _strongest(ends: np.ndarray, strength: Array, most: int) -> np.ndarray:
    """Up to `most` of the pairs that have any strength, the strongest last."""
    sizes = strength[ends[:, 0], ends[:, 1]]
    (kept,) = (sizes > 0).nonzero()
    if len(kept) > most:
        kept = kept[np.argpartition(-sizes[kept], most)[:most]]
    return ends[kept[np.argsort(sizes[kept])]]


def _describe(hv: Any) -> Any:
    return hv.Path([]) * hv.Path([]) * hv.Points([]) * hv.Labels([])


def _paths(places: Array, ends: np.ndarray) -> dict[str, list[Any]]:
    """On a full ring, lines bow inwards so as not to run over the variables between their ends."""
    bowed = 10 < len(places) <= _MOST_IN_A_RING and np.hypot(*places.T).min() > 0.9
    t = np.linspace(0, 1, 9 if bowed else 2)[:, None]
    start, stop = places[ends[:, :1]], places[ends[:, 1:]]
    bow = np.minimum(np.linalg.norm(stop - start, axis=2, keepdims=True), 0.7) * t * (1 - t)
    x, y = (((1 - t) * start + t * stop) * (1 - bow)).round(3).transpose(2, 0, 1)
    return {"xs": x.tolist(), "ys": y.tolist()}


class NetworkChart:
    """A Bokeh `figure`, slow to make (see `rendered`) and quick to show.

    `legend` lists what the lines mean, and `remark` says what had to be left out.
    """

    def __init__(self, name: str) -> None:
        self.figure = figure = rendered(name, _describe, xaxis=None, yaxis=None)
        self._halos, self._edges, self._nodes, self._labels = figure.renderers
        bind(self._halos, "halos", ("xs", "ys"), line_color="colour", line_width="width")
        bind(
            self._edges, "edges", ("xs", "ys", "pair", "value"),
            line_color="colour", line_width="width", line_alpha="alpha", line_dash="dash",
        )  # fmt: skip
        bind(self._nodes, "nodes", ("x", "y", "name"), size="size")
        bind(self._labels, "labels", ("x", "y"), text="text", anchor="anchor", x_offset="offset")
        self._halos.glyph.line_alpha = 0.2
        self._nodes.glyph.update(fill_color=INK, line_color=None)
        self._labels.glyph.update(
            text_font={"value": FONT},
            text_font_size="11px",
            padding=1,
            background_fill_color="white",
        )
        self._labels.level = "annotation"  # so that names may run into the border
        figure.add_tools(
            HoverTool(renderers=[self._nodes], tooltips=[("variable", "@name")], limit=1),
            HoverTool(
                renderers=[self._edges], line_policy="interp", limit=2,
                tooltips=[("pair", "@pair"), ("J", "@value")],
            ),
        )  # fmt: skip
        for axis_range in (figure.x_range, figure.y_range):
            set_range(axis_range, -1.1, 1.1)
        self.remark = ""

    @property
    def legend(self) -> list[dict[str, str]]:
        return self.figure.tags[0]["legend"]

    def show(
        self,
        J: Array,
        names: Sequence[str] | None = None,
        errors: Array | None = None,
        threshold: float = 0,
        places: Array | None = None,
    ) -> None:
        """The couplings stronger than `threshold`, with their standard `errors` if given.

        `places` are by default those of `arrange(J)`.
        """
        strength = np.abs(np.where(np.isfinite(J), J, 0))
        strength[strength <= threshold] = 0
        ends = _strongest(np.column_stack(pairs(len(J))), strength, MOST_EDGES)
        values = J[ends[:, 0], ends[:, 1]]
        kinds = [_SIGNS[int(value < 0)] for value in values]
        texts = [f"{value:+.3g}" for value in values]
        legend, reach = [kind.entry() for kind in _SIGNS], None
        if errors is not None:
            spread = np.nan_to_num(errors[ends[:, 0], ends[:, 1]], nan=np.inf, posinf=np.inf)
            reach = np.abs(values) + 2 * spread
            for k, error in enumerate(spread):
                texts[k] += f" ± {error:.2g}" if error < np.inf else ", with no standard error"
                if abs(values[k]) < 2 * error:
                    kinds[k] = kinds[k]._replace(dash=_DOUBTFUL.dash)
            legend += [_DOUBTFUL.entry(), _HALO]
        places = arrange(J) if places is None else places
        self._draw(places, names, ends, np.abs(values), kinds, texts, reach)
        self._explain(legend, len(ends), int(np.count_nonzero(strength)) // 2, "The strongest")

    def show_verdicts(
        self,
        edges: Edges,
        J: Array,
        truth: Array,
        names: Sequence[str] | None = None,
        places: Array | None = None,
    ) -> None:
        """The `edges` of a fit `J`: found, missed and spurious, each kind in its true share."""
        total = sum(map(len, edges))
        share = min(1, MOST_EDGES / max(total, 1))
        strength = np.abs(np.where(truth == 0, np.nan_to_num(J), truth))
        parts = [_strongest(kind, strength, max(1, int(share * len(kind)))) for kind in edges]
        ends = np.concatenate(parts)
        kinds = [kind for kind, part in zip(_VERDICTS, parts, strict=True) for _ in part]
        texts = [
            f"{kind.label}: true {truth[i, j]:.3g}, inferred {J[i, j]:.3g}"
            for kind, (i, j) in zip(kinds, ends, strict=True)
        ]
        places = arrange(truth) if places is None else places
        self._draw(places, names, ends, strength[ends[:, 0], ends[:, 1]], kinds, texts)
        counts = zip(_VERDICTS, map(len, edges), strict=True)
        legend = [kind.entry(f"{count:,} {kind.label}") for kind, count in counts]
        self._explain(legend, len(ends), total, "The strongest of each kind:")

    def _explain(self, legend: list[dict[str, str]], drawn: int, total: int, which: str) -> None:
        self.remark = f"{which} {drawn:,} of {total:,} edges are drawn." if drawn < total else ""
        cut = [entry(f"{drawn:,} of {total:,} drawn", "")] if self.remark else []
        self.figure.tags = [{"legend": legend + cut}]

    def _draw(
        self,
        places: Array,
        names: Sequence[str] | None,
        ends: np.ndarray,
        sizes: Array,
        kinds: Sequence[_Kind],
        texts: list[str],
        reach: Array | None = None,
    ) -> None:
        names = list(names or map(str, range(1, len(places) + 1)))
        span = np.ptp(places, axis=0)
        places = (2 * (places - places.min(axis=0)) - span) / np.where(span > 1e-6, span, 1)
        lines = _paths(places, ends)
        top, thickest = sizes.max(initial=0) or 1, np.clip(40 / math.sqrt(len(ends) + 1), 2, 7)
        colours = [kind.colour for kind in kinds]
        swap(self._edges, lines | {
            "colour": colours,
            "dash": [kind.dash for kind in kinds],
            "width": 0.7 + thickest * sizes / top,
            "alpha": 0.45 + 0.5 * sizes / top,
            "pair": [f"{names[i]} – {names[j]}" for i, j in ends],
            "value": texts,
        })  # fmt: skip
        if reach is None:
            clear(self._halos)
        else:
            widths = 0.7 + thickest * np.minimum(reach / top, 3)
            swap(self._halos, lines | {"colour": colours, "width": widths})
        self._draw_nodes(places, names, np.bincount(ends.ravel(), sizes.repeat(2), len(names)))

    def _draw_nodes(self, places: Array, names: list[str], strength: np.ndarray) -> None:
        n, (x, y) = len(names), places.T
        size = float(np.clip(44 / math.sqrt(n), 4, 13))
        swap(self._nodes, {"x": x, "y": y, "name": names, "size": np.full(n, size)})
        crowded = n > _MOST_IN_A_RING
        named = _well_apart(places, strength) if crowded else np.arange(n)
        self._labels.glyph.update(
            text_color="#1f2937" if crowded else INK, background_fill_alpha=0.8 * crowded
        )
        labels = [shortened(names[k]) for k in named]
        swap(self._labels, {
            "x": x[named],
            "y": y[named],
            "text": labels,
            "anchor": ["center_right" if left else "center_left" for left in x[named] < 0],
            "offset": np.where(x[named] < 0, -1, 1) * (size / 2 + 3),
        })  # fmt: skip
        room = 6 + 6 * max(map(len, labels))
        self.figure.update(min_border_left=room, min_border_right=room)


def _well_apart(places: Array, strength: Array) -> np.ndarray:
    """The most strongly coupled variables whose labels stay clear of each other."""
    chosen: list[int] = []
    for k in np.argsort(-strength, kind="stable")[: 4 * _MOST_LABELS]:
        if not (np.abs(places[chosen] - places[k]) < (0.7, 0.14)).all(axis=1).any():
            chosen.append(k)
    return np.array(chosen[:_MOST_LABELS])
