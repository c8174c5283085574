"""An upload, and what the server keeps of it once a worker has read it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from explorer.analysis.dependence import merged
from explorer.coding.decode import PLAIN
from explorer.coding.options import listed
from explorer.data import Data, Moments, Samples
from explorer.errors import InputError
from explorer.files.examples import EXAMPLES
from explorer.files.limits import PAGE_LIMITS
from explorer.files.reader import read
from explorer.files.results import Result, open_result
from explorer.inverse.methods import lookup

_PREVIEW_ROWS = 5
_LONGEST_LABEL = 80
_PIECE_BYTES = 2**20


class _Pieces(NamedTuple):
    """Pickles as a list. Other threads run between the pieces, as they cannot during one copy."""

    content: bytes

    def __reduce__(self) -> tuple[Any, ...]:
        starts = range(0, len(self.content), _PIECE_BYTES)
        return list, (), None, (self.content[k : k + _PIECE_BYTES] for k in starts)


@dataclass(frozen=True, eq=False)
class Source:
    """A file, and the reader's `options` for it. `example` is its key in `EXAMPLES`, if any."""

    name: str
    content: bytes = field(repr=False)
    options: Mapping[str, Any] = field(default_factory=dict)
    example: str = ""

    @classmethod
    def of_example(cls, key: str) -> Self:
        table = EXAMPLES[key].samples()
        cells = np.column_stack([np.where(table.spins > 0, "yes", "no"), table.counts])
        text = "\n".join(map(",".join, [(*table.names, "count"), *cells]))
        return cls(f"{key}.csv", text.encode(), example=key)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"content": _Pieces(self.content)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, content=b"".join(state["content"]))

    @property
    def title(self) -> str:
        return EXAMPLES[self.example].title if self.example else self.name

    def with_options(self, **changes: Any) -> Self:
        """None, or an empty list, removes an option."""
        options = {**self.options, **changes}
        return replace(self, options={k: v for k, v in options.items() if v not in (None, [])})

    def kept(self, offered: Collection[str]) -> list[str]:
        dropped = set(listed(self.options.get("drop")))
        return self.options.get("variables") or [name for name in offered if name not in dropped]

    def keeping(self, chosen: Collection[str], offered: Collection[str]) -> Self:
        """With only `chosen` of the `offered` variables, said in the shorter way."""
        unusable = [name for name in listed(self.options.get("drop")) if name not in offered]
        if 2 * len(chosen) < len(offered):
            return self.with_options(variables=list(chosen), drop=unusable)
        unwanted = [name for name in offered if name not in chosen]
        return self.with_options(variables=None, drop=unusable + unwanted)


class Packed(NamedTuple):
    """Samples at one bit a cell, because the server's thread copies them for every job."""

    bits: np.ndarray
    counts: np.ndarray | None
    names: tuple[str, ...]

    @classmethod
    def of(cls, data: Samples) -> Self:
        counts = None if data.size == len(data.spins) else data.counts
        return cls(np.packbits(data.spins > 0, axis=1), counts, data.names)

    def samples(self, rows: int | None = None) -> Samples:
        up = np.unpackbits(self.bits[:rows], axis=1, count=len(self.names)).view(np.int8)
        counts = None if self.counts is None else self.counts[:rows]
        return Samples(2 * up - 1, counts, names=self.names)


@dataclass(frozen=True, eq=False)
class Dataset:
    """The `content` of a file: samples, moments, or the fits of a result file.

    `size` is M. Samples take up `rows` rows, of which `patterns` differ.
    """

    content: Packed | Moments | Result
    names: tuple[str, ...]
    notes: list[str]
    size: float | None
    levels: list[tuple[str, str]] | None = None
    rows: int = 0
    patterns: int = 0

    @property
    def n(self) -> int:
        return len(self.names)

    @property
    def labels(self) -> list[str]:
        """The names, cut to a length that the page can carry."""
        return [name[:_LONGEST_LABEL] for name in self.names]

    @property
    def kind(self) -> str:
        return {Packed: "samples", Moments: "moments", Result: "result"}[type(self.content)]

    def data(self) -> Data:
        if isinstance(self.content, Result):
            raise InputError("a result file holds no data")
        return self.content.samples() if isinstance(self.content, Packed) else self.content

    def preview(self) -> Samples | None:
        return self.content.samples(_PREVIEW_ROWS) if isinstance(self.content, Packed) else None

    def unflipped_levels(self, flipped: Collection[str]) -> dict[str, tuple[str, str]]:
        """For each variable, the values of −1 and +1 if it were not flipped."""
        if self.levels is None:
            return dict.fromkeys(self.names, PLAIN)
        coded = zip(self.names, self.levels, strict=True)
        return {name: (b, a) if name in flipped else (a, b) for name, (a, b) in coded}


def load(source: Source) -> Dataset:
    is_result = source.content[:100].lstrip().startswith(b"{") and b'"fits"' in source.content
    dataset = _saved(source) if is_result else _read(source)
    if dataset.n < 2:
        raise InputError("a network needs at least two variables, and this has one")
    return dataset


def _saved(source: Source) -> Dataset:
    result = open_result(source.content, limits=PAGE_LIMITS)
    if len({lookup(fit.method) for fit in result.fits}) < len(result.fits):
        raise InputError("the page shows one fit for each method, and this result has more")
    levels = list(result.levels or ()) or None
    if levels and len(levels) != len(result.names):
        raise InputError("this result does not have a pair of levels for each variable")
    return Dataset(result, result.names, list(result.notes), result.samples, levels)


def _read(source: Source) -> Dataset:
    data = read(source.content, name=source.name, limits=PAGE_LIMITS, **source.options)
    if isinstance(data, Moments):
        return Dataset(data, data.names, data.notes, data.size)
    credit = [f"Data from {EXAMPLES[source.example].credit}."] if source.example else []
    rows, patterns = len(data.spins), len(merged(data).spins)
    notes, levels = credit + data.notes, list(data.levels)
    return Dataset(Packed.of(data), data.names, notes, data.size, levels, rows, patterns)
