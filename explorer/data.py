"""What the spins did: their moments, or the samples themselves."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explorer.coding.binary import UNSEEN
from explorer.coding.columns import array_table, encoded, frame_table, is_frame, unmasked
from explorer.coding.decode import PLAIN, check_variables, coding_notes, decode
from explorer.coding.options import Options
from explorer.coding.questions import Question, some
from explorer.coding.roles import checked_counts
from explorer.errors import InputError, finite_array, positive, symmetric_matrix
from explorer.model import Array, IsingModel, Spins

T = TypeVar("T")

_BLOCK_CELLS = 2**18


@lru_cache(maxsize=8)
def _numbered(n: int) -> tuple[str, ...]:
    return tuple(f"s{i}" for i in range(1, n + 1))


def variable_names(names: Iterable[Any] | None, n: int) -> tuple[str, ...]:
    """The given names as text, or s1 … sN."""
    if names is None:
        return _numbered(n)
    checked = tuple(map(str, names))
    if len(checked) != n:
        raise InputError(f"expected {n} names, one per variable, but got {len(checked)}")
    return checked


class Moments:
    """Means `m` and connected correlations `C` of ±1 variables.

    `size` is the number of samples behind them, or None where they are exact or it is unknown.
    `model` is set by `exact_moments` alone, and `sources`, the files read, by `read`.
    """

    def __init__(
        self,
        m: ArrayLike,
        C: ArrayLike,
        beta: float = 1.0,
        size: float | None = None,
        *,
        names: Iterable[Any] | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self.m = finite_array("m", m)
        if self.m.ndim != 1 or not self.m.size:
            raise InputError(f"m must hold one mean per variable, not have shape {self.m.shape}")
        if np.abs(self.m).max() > 1 + 1e-12:
            raise InputError(f"means of ±1 variables lie in [-1, 1], not {np.abs(self.m).max():g}")
        self.C = symmetric_matrix("C", C, self.m.size)
        gap = np.abs(self.C.diagonal() - (1 - self.m**2))
        if gap.max() > 1e-5:
            i = gap.argmax()
            raise InputError(
                f"C[{i}, {i}] is {self.C[i, i]:g}, but ±1 variables have 1 - m² ="
                f" {1 - self.m[i] ** 2:g} there: give connected correlations, divided by M"
            )
        np.fill_diagonal(self.C, 1 - self.m**2)
        self.beta = positive("beta", beta)
        self.size = None if size is None else positive("size", size)
        self.names = variable_names(names, self.m.size)
        self.notes = list(notes)
        self.sources: tuple[str, ...] = ()
        self.model: IsingModel | None = None

    @property
    def n(self) -> int:
        return self.m.size

    def moments(self) -> Self:
        return self

    def derived(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """`compute(self, *arguments)`, which methods run together may share: never change it."""
        return compute(self, *arguments)

    def select(self, variables: Sequence[int] | NDArray[np.intp]) -> "Moments":
        """The moments of some variables alone."""
        names = [self.names[i] for i in variables]
        C = self.C[variables][:, variables]
        part = Moments(self.m[variables], C, self.beta, self.size, names=names, notes=self.notes)
        part.sources = self.sources
        return part

    def __repr__(self) -> str:
        return f"Moments(N={self.n}, size={self.size}, beta={self.beta:g})"


@dataclass(frozen=True, eq=False)
class Patterns:
    """What a full-data method is given: rows of ±1 with weights that sum to 1.

    Rows may repeat. `size` is M, or infinity where the weights are the exact distribution.
    """

    spins: Spins
    weights: Array
    size: float
    names: tuple[str, ...]

    @property
    def n(self) -> int:
        return self.spins.shape[1]

    def moments(self, beta: float = 1.0) -> Moments:
        equal = self.weights.min() == self.weights.max()
        step = max(_BLOCK_CELLS // self.n, 2048)
        first, second = np.zeros(self.n), np.zeros((self.n, self.n))
        for start in range(0, len(self.spins), step):
            rows = self.spins[start : start + step]
            if equal:  # float32 sums of ±1 are exact at this length, and twice as fast
                block = rows.astype(np.float32)
                first += np.ones(len(block), np.float32) @ block
                second += block.T @ block
            else:
                root = np.sqrt(self.weights[start : start + step])
                scaled = rows * root[:, None]
                first += root @ scaled
                second += scaled.T @ scaled
        m = np.clip(first / second[0, 0], -1, 1)
        C = second / second[0, 0] - np.outer(m, m)
        return Moments(m, C, beta, self.size if self.size < np.inf else None, names=self.names)


def as_matrix(spins: Any) -> Any:
    """A DataFrame as it is, and anything else as an array, with at least one row and column."""
    try:
        matrix = spins if is_frame(spins) else np.asarray(unmasked(spins))
    except ValueError:
        raise InputError("the rows of the samples differ in length") from None
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(
            "samples are a table with a row per sample and a column per variable,"
            f" not of shape {matrix.shape}"
        )
    return matrix


def _is_plain(matrix: Any) -> bool:
    """Whether this is already an array of ±1."""
    if is_frame(matrix) or matrix.dtype.kind not in "if":
        return False
    step = max(_BLOCK_CELLS // matrix.shape[1], 1)
    return all((np.abs(matrix[k : k + step]) == 1).all() for k in range(0, len(matrix), step))


def _check_one_coding(levels: Sequence[tuple[str, str]]) -> None:
    if len(values := {value for pair in levels for value in pair} - {UNSEEN}) > 2:
        raise InputError(
            f"the array holds more than two values ({some(sorted(values))}): if its columns are"
            " coded in different ways, pass it to read()"
        )


class Samples:
    """Rows of ±1 `spins`, each seen `counts` times.

    Takes an array or a DataFrame in any two-valued coding. `levels` holds, for each variable,
    the values that became -1 and +1, and `notes` says what was dropped or assumed.
    """

    def __init__(
        self,
        spins: Any,
        counts: ArrayLike | None = None,
        beta: float = 1.0,
        *,
        names: Iterable[Any] | None = None,
        notes: Sequence[str] = (),
        warning: str = "",
        levels: Sequence[tuple[str, str]] | None = None,
    ) -> None:
        matrix = as_matrix(spins)
        check_variables(matrix.shape[1])
        weights = None if counts is None else checked_counts(counts, len(matrix))
        if not _is_plain(matrix):
            frame = is_frame(matrix)
            table = frame_table(matrix) if frame else array_table(*encoded(matrix))
            options = Options(
                names=names, counts=None if counts is None else False, keep_constant=True
            )
            try:
                decoded = decode(table, options, weights, roles=frame)
            except Question as error:
                asked = f"{error.question} Pass the table to read() with one of these options."
                raise Question(asked, error.answers) from None
            if not frame and matrix.dtype.kind in "iuf":
                _check_one_coding(decoded.levels)
            matrix, weights = decoded.spins, decoded.counts
            names, levels = decoded.names, decoded.levels
            notes = [*notes, *decoded.notes, *coding_notes(names, levels)]
        self.spins: Spins = np.ascontiguousarray(matrix, dtype=np.int8)
        self.counts = np.ones(len(matrix), np.int64) if weights is None else weights
        if not self.counts.all():
            self.spins, self.counts = self.spins[self.counts > 0], self.counts[self.counts > 0]
        self.beta = positive("beta", beta)
        self.names = variable_names(names, self.n)
        self.levels = (PLAIN,) * self.n if levels is None else tuple(levels)
        self.notes = list(notes)
        self.warning = warning
        self.sources: tuple[str, ...] = ()

    @property
    def n(self) -> int:
        return self.spins.shape[1]

    @property
    def size(self) -> int:
        """M, the number of samples."""
        return int(self.counts.sum())

    def patterns(self) -> Patterns:
        return Patterns(self.spins, self.counts / self.size, self.size, self.names)

    def moments(self) -> Moments:
        moments = self.patterns().moments(self.beta)
        moments.notes, moments.sources = list(self.notes), self.sources
        return moments

    def constant(self) -> NDArray[np.intp]:
        """The variables that never change."""
        suspects = np.flatnonzero((self.spins[:256] == self.spins[0]).all(axis=0))
        return suspects[[(self.spins[:, i] == self.spins[0, i]).all() for i in suspects] or []]

    def select(self, variables: Sequence[int] | NDArray[np.intp]) -> "Samples":
        """The samples of some variables alone."""
        part = Samples(
            self.spins.take(variables, axis=1),
            self.counts,
            self.beta,
            names=[self.names[i] for i in variables],
            notes=self.notes,
            warning=self.warning,
            levels=[self.levels[i] for i in variables],
        )
        part.sources = self.sources
        return part

    def __repr__(self) -> str:
        return f"Samples(N={self.n}, M={self.size:,}, beta={self.beta:g})"


Data = Moments | Samples
