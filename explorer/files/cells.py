"""The cells of a regular block of text, found and compared as arrays of bytes."""

from collections import Counter

import numpy as np

_NEWLINE, _QUOTE, _SPACE = b'\n" '
_LONGEST = 64  # bytes that are compared or copied without Python


class Irregular(Exception):
    """The lines differ in their number of cells, or quotes hide a separator."""


class Cells:
    """Where each cell of `block` starts and how long it is, as arrays of rows × `width`.

    Runs of spaces separate the cells where `separator` is None. Quotes stay on their cells.
    """

    def __init__(self, block: str, separator: str | None, width: int) -> None:
        self.content = f"\n{block}\n".encode(errors="replace") + bytes(_LONGEST)
        text = np.frombuffer(self.content, np.uint8)[:-_LONGEST]
        newline = text == _NEWLINE
        if separator is None:
            edges = np.flatnonzero(np.diff(text <= _SPACE)) + 1
            starts, ends = edges[::2], edges[1::2]
        else:
            marks = np.flatnonzero(newline | (text == ord(separator)))
            starts, ends = marks[:-1] + 1, marks[1:]
        breaks = np.flatnonzero(newline)
        if (
            len(starts) != (len(breaks) - 1) * width
            or (starts[::width] <= breaks[:-1]).any()
            or (ends[width - 1 :: width] > breaks[1:]).any()
        ):
            raise Irregular
        if '"' in block:
            quoted = (text[starts] == _QUOTE) & (text[ends - 1] == _QUOTE) & (ends > starts + 1)
            if 2 * np.count_nonzero(quoted) != np.count_nonzero(text == _QUOTE):
                raise Irregular
        self.starts, self.sizes = starts.reshape(-1, width), (ends - starts).reshape(-1, width)

    def _windows(self, dtype: str) -> np.ndarray:
        """An item that starts at every byte."""
        return np.ndarray(len(self.content) - np.dtype(dtype).itemsize, dtype, self.content, 0, 1)

    def _cut(self, starts: np.ndarray, sizes: np.ndarray) -> list[bytes]:
        spans = zip(starts.tolist(), (starts + sizes).tolist(), strict=True)
        return [self.content[start:end] for start, end in spans]

    def common(self) -> tuple[list[str], np.ndarray]:
        """The texts that recur, and each cell's place among them: from 1, or 0 for any other."""
        seen = Counter(self._cut(self.starts.ravel()[-200:], self.sizes.ravel()[-200:]))
        texts = [text for text, times in seen.most_common(16) if times > 1 and len(text) < _LONGEST]
        longest = max(map(len, texts), default=0)
        step = 1 if longest < 2 else 8
        windows = self._windows(f"<u{step}")
        pieces = [windows[k:][self.starts] for k in range(0, longest, step)]
        ranks = np.zeros(self.starts.shape, np.uint8)
        for rank, text in enumerate(texts, 1):
            equal = self.sizes == len(text)
            for piece, k in zip(pieces, range(0, len(text), step), strict=False):
                part = text[k : k + step]
                equal &= (piece & (256 ** len(part) - 1)) == int.from_bytes(part, "little")
            ranks += equal * np.uint8(rank)
        return [text.decode() for text in texts], ranks

    def texts(self, where: np.ndarray) -> np.ndarray:
        """The cells at some flat indices, as an array of strings."""
        starts, sizes = self.starts.take(where), self.sizes.take(where)
        longest = max(int(sizes.max()), 1)
        if longest >= _LONGEST or not self.content.isascii():
            return np.array([text.decode() for text in self._cut(starts, sizes)], "T")
        cut = self._windows(f"S{longest}")[starts]
        cut.view(np.uint8).reshape(-1, longest)[np.arange(longest) >= sizes[:, None]] = 0
        return cut.astype("T")
