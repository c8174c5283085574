"""Delimited or space-aligned text to a grid.

Regular blocks of lines are taken as arrays of bytes, so that no Python runs per cell. The csv
module takes the others.
"""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count, filterfalse, islice
from typing import Any

import numpy as np

from explorer.coding.questions import plural
from explorer.errors import InputError
from explorer.files.cells import Cells, Irregular
from explorer.files.grid import Grid
from explorer.files.sources import parsing

_SEPARATORS = ["\t", ";", "|", ","]  # in order of preference: a comma may be a decimal mark
_BLOCK = 2**17
_SNIFFED = 2**14
_INDEXED = 4000  # enough to tell whether a column repeats itself
_COMMENT = re.compile(r"\s*(#|%|//)(?!N/A|NULL|DIV|VALUE|REF|NUM|NAME)[#%/ ]*")


def text_grid(
    text: str, separator: str | None, check: Callable[[int, int], None], notes: list[str]
) -> Grid:
    """`check` is shown the number of lines and of columns, before they take any memory."""
    head, comments = _head(text)
    typical = head[len(head) // 4 :: 1 + len(head) // 16]
    separator = _checked(separator) if separator else _commonest(map(_sniffed, typical))
    with parsing("table"):
        width = _commonest(_width(line, separator) for line in typical)
        check(text.count("\n") + 1, width)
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


def _commonest(items: Iterable[Any]) -> Any:
    """Ties go to the later item, which is further from any title."""
    return Counter(reversed(list(items))).most_common(1)[0][0]


def _checked(separator: Any) -> str | None:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(str(separator), separator)
    if (
        not isinstance(separator, str)
        or len(separator) != 1
        or not separator.isascii()
        or separator in '"\r\n'
    ):
        raise InputError(
            f"separator must be one ASCII character, 'tab' or 'space', not {separator!r}"
        )
    return None if separator == " " else separator


def _sniffed(line: str) -> str | None:
    """The separator of a line, or None for runs of spaces."""
    sniffer = csv.Sniffer()
    sniffer.preferred = _SEPARATORS
    try:
        unquoted = re.sub(r"\"[^\"]*\"|[\"']", "q", line[:_SNIFFED])
        return sniffer.sniff(unquoted, "".join(_SEPARATORS)).delimiter
    except csv.Error:
        return None


def _width(line: str, separator: str | None) -> int:
    if separator is None or '"' in line:
        return len(_split([line], separator)[0])
    return line.count(separator) + 1


def _blocks(text: str) -> Iterator[str]:
    """Whole lines, a block at a time, never cut inside quotes."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK)
        quotes = text.count('"', start, end) if text.find('"', start, end) >= 0 else 0
        while quotes % 2 and end > 0 and (quote := text.find('"', end, end + _BLOCK)) >= 0:
            end = text.find("\n", quote)
            quotes += text.count('"', quote, end)
            if end > start + 3 * _BLOCK:  # the odd quote opens no cell
                break
        end = len(text) if end < 0 else end
        yield text[start:end]
        start = end + 1


def _reader(lines: Sequence[str], separator: str | None) -> Any:
    spaced = (line if separator else " ".join(line.split()) for line in lines)
    ended = (line + "\n" for line in spaced)
    return csv.reader(ended, delimiter=separator or " ", skipinitialspace=True)


def _split(lines: Sequence[str], separator: str | None) -> list[list[str]]:
    return list(_reader(lines, separator))


def _stray_quote(line: int) -> InputError:
    return InputError(f"line {line} opens a quote that no cell closes: close it, or remove it")


class _Parser:
    def __init__(self, separator: str | None, width: int, comments: bool) -> None:
        self.separator, self.width, self.comments = separator, width, comments
        self.index: dict[str, int] = defaultdict(count().__next__)
        self.ragged: dict[int, int] = {}
        self.caption: list[str] = []
        self.skipped = 0
        self.unindexed: list[np.ndarray] = []
        self.last = 0
        mark, quoted = re.escape(separator) if separator else r"\s", r'(?:[^"]|"")*+'
        cell = rf' *"{quoted}"[^{mark}]*+|(?! *")[^{mark}]*+'
        self.opens_quote = re.compile(rf'(?:(?:{cell})[{mark}])*+ *"{quoted}').fullmatch
        self.continues_quote = re.compile(rf'{quoted}(?:"\s*(?:[{mark}]|$)|$)').match

    def grid(self, text: str) -> Grid:
        blocks, places, first = [], [], 1
        for block in _blocks(text):
            if found := self._parsed(block, first):
                blocks.append(found[0].astype(self._code_type(), copy=False))
                places.append(found[1])
            first += block.count("\n") + 1
        unindexed = [texts[::-1] for texts in reversed(self.unindexed)]
        labels = np.concatenate([np.array(list(self.index), "T"), *unindexed])
        cells, spaced = np.concatenate(blocks), self.separator is None
        lines, thousands = np.concatenate(places), "." if self.separator == ";" else ","
        return Grid(cells, labels, lines, self.ragged, self.caption, spaced, thousands)

    def _parsed(self, block: str, first: int) -> tuple[np.ndarray, np.ndarray] | None:
        """The codes of a block that starts at line `first`, and the line of each row."""
        if not any(mark[0] in block and mark in block for mark in ("#", "%", "//")):
            with suppress(Irregular):
                codes = self._regular(block.rstrip("\n"))
                return codes, np.arange(first, first + len(codes))
        lines, numbers = self._without_comments(block.split("\n"), first)
        if not lines:
            return None
        with suppress(Irregular):
            return self._regular("\n".join(lines)), numbers
        return self._irregular(lines, numbers)

    def _code_type(self) -> np.dtype:
        return np.min_scalar_type(min(-len(self.index), self.last))

    def _without_comments(self, lines: list[str], first: int) -> tuple[list[str], np.ndarray]:
        kept: list[int] = []
        opened = 0  # the line on which a quoted cell began, while it lasts
        for k, line in enumerate(lines):
            if opened:
                if not self.continues_quote(line):
                    raise _stray_quote(opened)
                kept.append(k)
                opened = opened if self.opens_quote(f'"{line}') else 0
            elif self.comments and (mark := _COMMENT.match(line)):
                self.skipped += 1
                if not kept and not self.index:
                    self.caption = _split([line[mark.end() :][:_BLOCK]], self.separator)[0]
            elif line.strip():
                kept.append(k)
                if '"' in line and line.count('"') % 2 and self.opens_quote(line):
                    opened = first + k
        if opened:
            raise _stray_quote(opened)
        return [lines[k] for k in kept], first + np.array(kept, int)

    def _regular(self, block: str) -> np.ndarray:
        cells = Cells(block, self.separator, self.width)
        common, ranks = cells.common()
        known = [0, *(self.index[text] for text in common)]
        codes = np.array(known, self._code_type()).take(ranks)
        if len(rare := np.flatnonzero(ranks == 0)):
            found = self._rare(cells.texts(rare))
            codes = codes.astype(self._code_type(), copy=False)
            codes.put(rare, found)
        return codes

    def _rare(self, texts: np.ndarray) -> np.ndarray:
        """Texts that never repeat, such as identifiers, are not worth looking up.

        They go at the end of the labels, last first, and have negative codes.
        """
        if len(self.index) < _INDEXED or len(set(texts[:200].tolist())) < 200:
            return self._coded(texts)
        self.unindexed.append(texts)
        self.last -= len(texts)
        return np.arange(self.last + len(texts) - 1, self.last - 1, -1)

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
