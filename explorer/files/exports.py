"""A result as a file for other programs: a matrix, an edge list, GraphML or JSON."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np

from explorer.errors import choice
from explorer.files.results import (
    CONVENTIONS,
    Parameters,
    Result,
    checked_convention,
    checked_result,
    to_json,
)

_LABELS = {"±1": "spins -1/+1", "0/1": "binary 0/1"}  # which no spreadsheet takes for a date
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def inert(text: str) -> str:
    """Text on one line, which no spreadsheet takes for a formula."""
    line = " ".join(text.split())
    return f"'{line}" if line.startswith(("=", "+", "-", "@")) else line


def _csv(rows: Iterable[Sequence[Any]], names: Sequence[str]) -> str:
    text = io.StringIO()
    if not "".join(names).isascii():
        text.write("\ufeff")  # or Excel takes the file for its own code page
    # Where the list separator is a semicolon, an unquoted one would start a cell of its own.
    quoting: Any = csv.QUOTE_NONNUMERIC if ";" in "".join(names) else csv.QUOTE_MINIMAL
    csv.writer(text, lineterminator="\n", quoting=quoting).writerows(rows)
    return text.getvalue()


def _cells(*numbers: float) -> list[float | str]:
    return [float(number) if math.isfinite(number) else "" for number in numbers]


def _tail(found: Parameters, convention: str) -> list[Any]:
    return [inert(found.fit.method), found.fit.status, found.fit.beta, _LABELS[convention]]


_TAIL = ["method", "status", "beta", "convention"]


def _errors(found: Parameters) -> tuple[np.ndarray, np.ndarray]:
    if found.J_error is None or found.h_error is None:
        return np.broadcast_to(np.nan, found.J.shape), np.broadcast_to(np.nan, found.h.shape)
    return found.J_error, found.h_error


def _edges(found: Parameters) -> Iterator[tuple[int, int]]:
    """The pairs whose coupling is not zero, in row order."""
    return zip(*(part.tolist() for part in np.nonzero(np.triu(found.J, 1))), strict=True)


def _matrix(result: Result, convention: str) -> str:
    """A row per variable and fit: its row of J, its h, then the errors of both."""
    names = list(map(inert, result.names))
    errors = [*(f"error {name}" for name in names), "error h"] if result.errors else []

    def rows() -> Iterator[list[Any]]:
        yield ["variable", *names, "h", *errors, *_TAIL]
        for found in result.parameters(convention):
            J_error, h_error = _errors(found)
            for i, name in enumerate(names):
                extra = _cells(*J_error[i], h_error[i]) if errors else []
                yield [name, *_cells(*found.J[i], found.h[i]), *extra, *_tail(found, convention)]

    return _csv(rows(), names)


def _edge_list(result: Result, convention: str) -> str:
    names = list(map(inert, result.names))
    errors = ["J_error", "h_source_error", "h_target_error"] if result.errors else []

    def rows() -> Iterator[list[Any]]:
        yield ["source", "target", "J", "h_source", "h_target", *errors, *_TAIL]
        for found in result.parameters(convention):
            (J_error, h_error), tail = _errors(found), _tail(found, convention)
            for i, j in _edges(found):
                values = _cells(found.J[i, j], found.h[i], found.h[j])
                extra = _cells(J_error[i, j], h_error[i], h_error[j]) if errors else []
                yield [names[i], names[j], *values, *extra, *tail]

    return _csv(rows(), names)


def _xml(text: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", text))


def _data(**values: float | str) -> str:
    return "".join(
        f'<data key="{key}">{_xml(value) if isinstance(value, str) else float(value)}</data>'
        for key, value in values.items()
        if isinstance(value, str) or math.isfinite(value)
    )


_GRAPHML_KEYS = (
    ("graph", "string", ("method", "status", "message", "convention", "model", "notes")),
    ("graph", "double", ("beta",)),
    ("node", "string", ("label",)),
    ("node", "double", ("h", "h_error")),
    ("edge", "double", ("weight", "J", "J_error")),
)


def _graphml(result: Result, convention: str) -> str:
    """A graph per fit. Nodes go by their names, where those can tell them apart."""
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
    ]
    for owner, kind, keys in _GRAPHML_KEYS:
        lines += (f'<key id="{k}" for="{owner}" attr.name="{k}" attr.type="{kind}"/>' for k in keys)
    ids = [_xml(" ".join(name.split())) for name in result.names]
    if len(set(ids)) < len(ids):
        ids = [f"n{i}" for i in range(len(ids))]
    about = _data(
        convention=convention, model=CONVENTIONS[convention], notes=" ".join(result.notes)
    )
    for found in result.parameters(convention):
        fit, (J_error, h_error) = found.fit, _errors(found)
        lines.append('<graph edgedefault="undirected">')
        lines += about, _data(method=fit.method, status=fit.status, message=fit.message)
        lines.append(_data(beta=fit.beta))
        for i, name in enumerate(result.names):
            data = _data(label=name, h=found.h[i], h_error=h_error[i])
            lines.append(f'<node id="{ids[i]}">{data}</node>')
        for i, j in _edges(found):
            if data := _data(weight=found.J[i, j], J=found.J[i, j], J_error=J_error[i, j]):
                lines.append(f'<edge source="{ids[i]}" target="{ids[j]}">{data}</edge>')
        lines.append("</graph>")
    return "\n".join([*lines, "</graphml>\n"])


class Format(NamedTuple):
    label: str
    suffix: str
    write: Callable[[Result, str], str]


FORMATS = {
    "json": Format("Result file (JSON)", ".json", to_json),
    "edges": Format("Edge list (CSV)", ".edges.csv", _edge_list),
    "csv": Format("Matrix (CSV)", ".csv", _matrix),
    "graphml": Format("Network (GraphML)", ".graphml", _graphml),
}


def export(result: Result, format: str = "json", convention: str = "±1") -> bytes:
    """The content of a file in one of `FORMATS`, in the "±1" or the "0/1" convention."""
    write = FORMATS[choice("format", format, FORMATS)].write
    return write(checked_result(result), checked_convention(convention)).encode(errors="replace")
