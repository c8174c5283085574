"""Delimited or space-aligned text to a grid.

NumPy's parser takes each regular block of lines, and the few texts that fill most cells are
recognised by comparing bytes, so no Python runs per cell. The csv module takes irregular blocks.
"""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, count, filterfalse, islice
from typing import Any

import numpy as np

from explorer.coding.questions import plural
from explorer.errors import InputError
from explorer.files.grid import Grid
from explorer.files.limits import Limits
from explorer.files.sources import parsing

_SEPARATORS = ["\t", ";", "|", ","]  # in order of preference: a comma may be a decimal mark
_BLOCK = 2**18
_COMMENT = re.compile(r"\s*(#|%|//)(?!N/A|NULL|DIV|VALUE|REF|NUM|NAME)[#%/ ]*")


def text_grid(text: str, separator: str | None, limits: Limits, notes: list[str]) -> Grid:
    head, comments = _head(text)
    typical = head[len(head) // 2 : len(head) * 3 // 4 + 1]
    separator = _checked(separator) if separator else _sniffed(typical)
    limits.check_shape((text.count("\n"), min(len(line.split(separator)) for line in typical)))
    with parsing("table"):
        widths = Counter(len(_split([line], separator)[0]) for line in typical)
        width = max(widths, key=lambda width: (widths[width], width))
        limits.check_shape((text.count("\n"), width))
        parser = _Parser(separator, width, comments)
        grid = parser.grid(text)
    if parser.skipped:
        notes.append(f"Skipped {plural(parser.skipped, 'comment line')}.")
    return grid


def _head(text: str) -> tuple[list[str], bool]:
    """The first lines with data, and whether # starts a comment, rather than a row's number."""
    lines = (line for block in _blocks(text) for line in block.split("\n") if line.strip())
    head = list(islice(lines, 200))
    if len(head) > 1 and all(re.match(r"#\d", line) for line in head[len(head) // 2 :]):
        return head, False
    if not (head := list(islice(filterfalse(_COMMENT.match, chain(head, lines)), 200))):
        raise InputError("the file is empty, or holds only comments")
    return head, True


def _checked(separator: Any) -> str | None:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(str(separator), separator)
    if not isinstance(separator, str) or len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"separator must be one character, 'tab' or 'space', not {separator!r}")
    return None if separator == " " else separator


def _sniffed(lines: Sequence[str]) -> str | None:
    """The separator of typical lines, or None for runs of spaces."""
    sniffer = csv.Sniffer()
    sniffer.preferred = _SEPARATORS
    sample = "\n".join(lines[: max(1, 2**14 // len(lines[0]))])
    try:
        unquoted = re.sub(r"\"[^\"]*\"|[\"']", "q", sample)
        return sniffer.sniff(unquoted, "".join(_SEPARATORS)).delimiter
    except csv.Error:
        return None


def _blocks(text: str) -> Iterator[str]:
    """Whole lines, a block at a time, never cut inside quotes."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK)
        if end > 0 and text.count('"', start, end) % 2:
            end = text.find("\n", max(text.find('"', end, end + _BLOCK), end))
        end = len(text) if end < 0 else end
        yield text[start:end]
        start = end + 1


def _reader(lines: Sequence[str], separator: str | None) -> Any:
    spaced = (line if separator else " ".join(line.split()) for line in lines)
    ended = (line + "\n" for line in spaced)
    return csv.reader(ended, delimiter=separator or " ", skipinitialspace=True)


def _split(lines: Sequence[str], separator: str | None) -> list[list[str]]:
    return list(_reader(lines, separator))


class _Parser:
    def __init__(self, separator: str | None, width: int, comments: bool) -> None:
        self.separator, self.width, self.comments = separator, width, comments
        self.index: dict[str, int] = defaultdict(count().__next__)
        self.ragged: dict[int, int] = {}
        self.caption: list[str] = []
        self.skipped = 0

    def grid(self, text: str) -> Grid:
        blocks, places, first = [], [], 1
        for block in _blocks(text):
            lines = block.split("\n")
            numbers = np.arange(first, first + len(lines))
            first += len(lines)
            if not all(map(str.strip, lines)) or any(mark in block for mark in "#%/"):
                lines, numbers = self._without_comments(lines, numbers)
            if lines:
                cells, found = self._parsed(lines, numbers)
                blocks.append(cells.astype(np.min_scalar_type(len(self.index))))
                places.append(found)
        cells, labels = np.concatenate(blocks), list(self.index)
        spaced = self.separator is None
        return Grid(cells, labels, np.concatenate(places), self.ragged, self.caption, spaced)

    def _without_comments(self, lines: list[str], numbers: np.ndarray) -> tuple[list[str], Any]:
        kept: list[int] = []
        for k, line in enumerate(lines):
            if self.comments and (mark := _COMMENT.match(line)):
                self.skipped += 1
                if not kept and not self.index:
                    self.caption = _split([line[mark.end() :][:_BLOCK]], self.separator)[0]
            elif line.strip():
                kept.append(k)
        return [lines[k] for k in kept], numbers[kept]

    def _parsed(self, lines: list[str], numbers: np.ndarray) -> tuple[np.ndarray, Any]:
        try:
            return self._regular(lines), numbers
        except ValueError:
            return self._irregular(lines, numbers)

    def _load(self, lines: Sequence[str], dtype: Any, columns: Any = None) -> np.ndarray:
        options: dict[str, Any] = {"comments": None, "quotechar": '"', "ndmin": 2}
        return np.loadtxt(lines, dtype, delimiter=self.separator, usecols=columns, **options)

    def _regular(self, lines: list[str]) -> np.ndarray:
        sample = self._load(lines[: 2 + 500 // self.width], object).ravel()[:2000]
        seen = Counter(text for text in sample if len(text) < 32 and text.isascii())
        common = [text for text, times in seen.most_common(16) if times > 1] or [""]
        words = max(map(len, common)) // 8 + 1  # a longer text differs in the spare byte
        cells = self._load(lines, f"S{8 * words}")
        if cells.shape != (len(lines), self.width):
            raise ValueError("the lines are not rows of the table's width")
        keys = cells.view(np.uint64).reshape(*cells.shape, words)
        ranks = np.zeros(cells.shape, np.uint8)
        for rank, text in enumerate(common, 1):
            key = np.array([text], cells.dtype).view(np.uint64)
            equal = keys[..., 0] == key[0]
            for k in range(1, len(text) // 8 + 1):
                equal &= keys[..., k] == key[k]
            np.maximum(ranks, equal * np.uint8(rank), out=ranks)
        codes = np.array([0, *(self.index[text] for text in common)], np.uint32).take(ranks)
        if not ranks.all():
            rare = np.flatnonzero(~ranks.all(axis=0))
            codes[:, rare] = self._coded(self._load(lines, object, rare.tolist()))
        return codes

    def _irregular(self, lines: list[str], numbers: np.ndarray) -> tuple[np.ndarray, Any]:
        reader = _reader(lines, self.separator)
        rows, places, done = [], [], 0
        for row in reader:
            places.append(int(numbers[done]))
            if self.separator is None and len(row) > self.width:  # names with spaces in them
                row = re.split(r"\s{2,}|\t", lines[done].strip())
                row = row if len(row) == self.width else lines[done].split()
            if len(row) < self.width or any(map(str.strip, row[self.width :])):
                self.ragged[places[-1]] = len(row)
            rows.append(row[: self.width] + [""] * (self.width - len(row)))
            done = reader.line_num
        return self._coded(np.array(rows, object)), np.array(places)

    def _coded(self, texts: np.ndarray) -> np.ndarray:
        codes = np.fromiter(map(self.index.__getitem__, texts.ravel().tolist()), np.uint32)
        return codes.reshape(texts.shape)
