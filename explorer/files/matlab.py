"""The variables of a MATLAB 5 file.

SciPy reads them, but trusts their sizes and tags, and a wrong tag can end the process. So each
variable is measured and checked first, by the layout in MathWorks' "MAT-File Format".
"""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from functools import partial

import numpy as np

from explorer.files.arrays import Stored, dense
from explorer.files.limits import Limits

_HEADER, _PEEK = 128, 4096
_MATRIX, _COMPRESSED = 14, 15
_NUMBERS = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _CHAR, _SPARSE, _LAST_CLASS = 1, 4, 5, 15
_COMPLEX = 0x800


def mat_arrays(content: bytes, limits: Limits) -> dict[str, Stored]:
    from scipy.io import loadmat

    header, order = content[:_HEADER], "<" if content[126:_HEADER] == b"IM" else ">"
    elements = list(_elements(memoryview(content)[_HEADER:], order))
    _check_size([body for kind, body in elements if kind == _COMPRESSED], limits)

    def load(name: str, kind: int, body: memoryview) -> np.ndarray:
        if kind == _COMPRESSED:
            kind, body = next(_elements(memoryview(zlib.decompress(body)), order))
        _check_matrix(body, order)
        alone = io.BytesIO(b"".join([header, struct.pack(f"{order}II", kind, len(body)), body]))
        array = loadmat(alone, spmatrix=False)[name]
        if hasattr(array, "toarray"):
            return dense(array, limits)
        if array.dtype == object:  # a cell array, of use only as names
            return np.array(["".join(map(str, np.ravel(cell))) for cell in array.ravel()])
        return array

    found = {}
    for element in elements:
        start = element[1]
        if element[0] == _COMPRESSED:
            start = memoryview(zlib.decompressobj().decompress(start[:_PEEK], _PEEK))[8:]
        flag, shape, name = _description(_elements(start, order), order)
        kind = flag & 0xFF
        if (name and _CHAR <= kind <= _LAST_CLASS) or (kind, name) == (_CELL, "names"):
            found[name] = Stored(
                shape[:1] if kind == _CHAR else shape, partial(load, name, *element)
            )
    return found


def _description(
    parts: Iterator[tuple[int, memoryview]], order: str
) -> tuple[int, tuple[int, ...], str]:
    """The flags, shape and name that come first in a variable."""
    flag, _ = struct.unpack(f"{order}II", next(parts)[1])
    if flag & 0xFF > _LAST_CLASS:  # an object, laid out otherwise
        return flag, (), ""
    shape = tuple(np.frombuffer(next(parts)[1], f"{order}u4").tolist())
    return flag, shape, bytes(next(parts)[1]).decode("latin-1")


def _elements(content: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """The type and the bytes of each element in a row of them."""
    start = 0
    while start < len(content):
        kind, size = struct.unpack_from(f"{order}II", content, start)
        if kind >> 16:  # up to four bytes, within the tag itself
            yield kind & 0xFFFF, content[start + 4 : start + 4 + (kind >> 16)]
            start += 8
        else:
            yield kind, content[start + 8 : start + 8 + size]
            start += 8 + size + (0 if kind == _COMPRESSED else -size % 8)


def _check_size(packed: list[memoryview], limits: Limits) -> None:
    """MATLAB stores small whole doubles as bytes, so only unpacking tells a variable's size."""
    size = 0
    for body in packed:
        stream = zlib.decompressobj()
        for k in range(0, len(body), 2**12):
            size += len(stream.decompress(body[k : k + 2**12]))
            limits.check_size(size, "the unpacked file")


def _check_matrix(body: memoryview, order: str) -> None:
    if not body:
        return
    elements = _elements(body, order)
    flag, shape, _ = _description(elements, order)
    kind, cells, parts = flag & 0xFF, math.prod(shape), list(elements)
    types = {part for part, _ in parts}
    if kind == _CELL:
        sound = types <= {_MATRIX} and len(parts) == cells
    elif kind == _SPARSE:
        sound = types <= _NUMBERS and len(parts) == 3
    else:
        sound = _CHAR <= kind <= _LAST_CLASS and types <= _NUMBERS and len(parts) == 1
        sound &= cells <= len(body)
    if not sound or flag & _COMPLEX or len(shape) < 2:
        raise ValueError("a variable is damaged, or holds more than real numbers or text")
    for _, part in parts if kind == _CELL else ():
        _check_matrix(part, order)
