"""A sheet of an Excel workbook to a grid."""

import io
import re
from functools import partial
from typing import Any

import numpy as np

from explorer.coding.columns import encoded
from explorer.files.grid import Grid
from explorer.files.limits import Limits
from explorer.files.sources import parsing, pick

_SLOT = 32  # bytes that the library takes for every cell in a sheet's rectangle, filled or not


def sheet_grid(content: bytes, packed: Any, sheet: str | None, limits: Limits) -> Grid:
    """`packed` is `content` as an open zip file."""
    from python_calamine import CalamineWorkbook

    for member in packed.namelist():
        rows, columns = _extent(packed.read(member))
        limits.check_shape((rows, columns))
        limits.check_size(_SLOT * rows * columns, "the unpacked sheet")
    with parsing("workbook"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        opened = partial(book.get_sheet_by_name, load_merged_cells=False)
        shapes = {name: _shape(opened(name)) for name in book.sheet_names}
        tables = [name for name, shape in shapes.items() if min(shape) > 1 or name == sheet]
        names = tables or [name for name, shape in shapes.items() if min(shape)]
        sizes = [f"{name} ({shapes[name][0]:,} × {shapes[name][1]:,})" for name in names]
        chosen = opened(pick("sheet", sheet, names, sizes))
        values = [list(map(_plain, row)) for row in chosen.to_python()]
        first = chosen.start[0] + 1 if chosen.start else 1
    cells, labels = encoded(np.array(values, object, ndmin=2))
    return Grid(cells, labels, np.arange(first, first + len(cells)))


def _shape(sheet: Any) -> tuple[int, int]:
    return sheet.height, sheet.width


def _plain(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _extent(xml: bytes) -> tuple[int, int]:
    """The last row and column that any cell claims."""
    letters = set(re.findall(rb"""\sr\s*=\s*["']([A-Za-z]{1,9})\d""", xml))
    digits = set(re.findall(rb"""\sr\s*=\s*["'][A-Za-z]*(\d{1,18})""", xml))
    last = max((name.upper() for name in letters), key=lambda name: (len(name), name), default=b"A")
    columns = sum((letter - 64) * 26**k for k, letter in enumerate(reversed(last)))
    return max(map(int, digits), default=0), columns
