"""One column to two levels, or a question where it has any other number of values."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.coding.columns import Column, Mask, Table
from explorer.coding.options import Options, by_column, listed
from explorer.coding.questions import Question, plural
from explorer.coding.values import (
    NUMBER_PAIRS,
    USUAL_PAIRS,
    Value,
    leaning,
    meaning,
    ordered,
    spelled,
)
from explorer.errors import InputError, number

UNSEEN = "anything else"


@dataclass(frozen=True)
class Binary:
    """Where a variable is +1 and where it is missing, and what -1 and +1 stand for."""

    up: Mask
    missing: Mask
    levels: tuple[str, str]


class Coder:
    """Codes each column in the light of the others."""

    def __init__(
        self, columns: Sequence[Column], table: Table, counts: NDArray[np.int64], options: Options
    ) -> None:
        self.columns, self.table, self.counts, self.options = columns, table, counts, options
        shown = Counter(frozenset(c.values) for c in columns if len(c.values) == 2)
        self.pairs = [pair for pair, _ in shown.most_common()]
        self.possible_counts: str | None = None
        self.usual = [pair for pair in self.pairs if pair in USUAL_PAIRS]

    def code(self, column: Column, threshold: Any, positive: Any) -> Binary:
        """Apply the column's own settings, else those for all columns where they bear on it."""
        if threshold is None and positive is None:
            positive = by_column(self.options.positive).get("*")
            if positive is not None and not column.where(meaning(positive)).any():
                positive = None
            if positive is None and self._is_measurement(column):
                threshold = by_column(self.options.threshold).get("*")
        if threshold is not None:
            return self._above(column, threshold)
        if positive is not None:
            return self._equal(column, positive)
        if column.varied or self._is_odd(column):
            raise self._third_value(column)
        low, high = ordered(column.values) if len(column.values) == 2 else self._completed(column)
        levels = column.values.get(low, spelled(low)), column.values.get(high, spelled(high))
        up, missing = column.where(high), column.where(None)
        if len(column.values) == 1 and not self.options.keep_constant:
            # It will be left out, so its gaps must not cost any rows.
            up, missing = np.full_like(up, up.any()), np.zeros_like(up)
        return Binary(up, missing, levels)

    def _is_measurement(self, column: Column) -> bool:
        binary = any(column.values.keys() <= pair for pair in NUMBER_PAIRS[:2])
        return not binary and column.numbers is not None

    def _above(self, column: Column, threshold: Any) -> Binary:
        if (numbers := column.numbers) is None:
            raise InputError(f"column {column.name!r} holds words, so it takes no threshold")
        missing = np.isnan(numbers)
        present, weights = numbers[~missing], self.counts[~missing]
        if threshold not in ("mean", "median"):
            given = meaning(threshold) if isinstance(threshold, str) else threshold
            cut = number("a threshold other than 'mean' or 'median'", given)
        elif not weights.any():
            cut = 0.0
        elif threshold == "mean":
            cut = present @ (weights / weights.sum())
        else:
            cut = np.quantile(present, 0.5, weights=weights, method="inverted_cdf")
        return Binary(numbers > cut, missing, (f"≤ {cut:.6g}", f"> {cut:.6g}"))

    def _equal(self, column: Column, positive: Any) -> Binary:
        up, missing = column.where(meaning(positive)), column.where(None)
        if meaning(positive) is None or not up.any():
            raise InputError(f"positive: column {column.name!r} never shows {positive!r}")
        others = [text for value, text in column.values.items() if value != meaning(positive)]
        high = column.text(column.cells[up.argmax()])
        if not others:  # a tick box
            return Binary(up, np.zeros_like(up), ("empty", high))
        return Binary(up, missing, (UNSEEN if column.varied else others[0], high))

    def _is_odd(self, column: Column) -> bool:
        """Whether two values look like one answer and a stray, as -1 and 0 do beside ±1."""
        pair = frozenset(column.values)
        if len(pair) < 2 or pair in USUAL_PAIRS:
            return False
        return len(set(map(type, pair))) == 2 or any(pair & usual for usual in self.usual)

    def _completed(self, column: Column) -> tuple[Value, Value]:
        """The pair to which a column's only value belongs."""
        (value,) = column.values
        known = [pair for pair in self.pairs if value in pair]
        blank = column.where(None)
        if blank.any() and not column.ignored and (not known or blank.mean() > 0.5):
            raise self._tick_boxes(column, int(blank.argmax()))
        if known:
            return ordered(known[0])
        return (value, UNSEEN) if leaning(value) < 0 else (UNSEEN, value)

    def _tick_boxes(self, column: Column, row: int) -> Question:
        alike = [c for c in self.columns if c.values.keys() == column.values.keys()]
        ticks = {c.name: text for c in alike if c.where(None).any() for text in c.values.values()}
        return Question(
            f"Column {column.name!r} holds only {ticks[column.name]!r} and empty cells, the first"
            f" in {self.table.place(row)}.",
            [
                ("Empty means no", {"positive": by_column(self.options.positive) | ticks}),
                ("Leave such columns out", {"drop": [*listed(self.options.drop), *ticks]}),
            ],
        )

    def _third_value(self, column: Column) -> Question:
        common = column.commonest()
        candidates = [*self.usual, *(pair for pair in USUAL_PAIRS if pair <= set(common[:3]))]
        shared = [pair for pair in candidates if len(pair & set(common)) == min(len(common) - 1, 2)]
        expected: Collection[Value] = (
            shared[0] if shared else set(common[:2]) if column.varied else {common[0]}
        )
        stray = np.ones(len(column.cells), bool)
        for value in (*expected, None):
            stray &= ~column.where(value)
        row = int(stray.argmax())
        text = column.text(column.cells[row])
        beside = " and ".join(sorted(map(spelled, expected)))
        return Question(
            f"Column {column.name!r} has a third value, {text[:60]!r}, in {self.table.place(row)},"
            f" beside {beside[:120]}.",
            self._ways_out(column, text, common),
        )

    def _ways_out(
        self, column: Column, text: str, common: list[Value]
    ) -> list[tuple[str, dict[str, Any]]]:
        options, name = self.options, column.name
        varied = [other.name for other in self.columns if other.varied]
        ways: list[tuple[str, dict[str, Any]]] = [
            ("Leave it out", {"drop": [*listed(options.drop), name]})
        ]
        if name == self.possible_counts:
            ways.append(("It counts how often each row occurs", {"counts": name}))
        if len(common) <= 5:
            # A code for "no answer" holds for the whole table, unless it is an answer elsewhere.
            scope = name if any(meaning(text) in pair for pair in self.usual[:1]) else "*"
            missing = by_column(options.missing)
            missing[scope] = [*listed(missing.get(scope)), text]
            ways.append((f"Treat {text[:60]!r} as missing", {"missing": _plainest(missing)}))
        if column.numbers is not None and column.varied:
            scope, which = ("*", "such columns") if len(varied) > 1 else (name, "it")
            least = float(np.nanmin(column.numbers))
            for cut in ("median", "mean", least):
                where = f"at the {cut}" if isinstance(cut, str) else f"above {least:g}"
                threshold = _plainest(by_column(options.threshold) | {scope: cut})
                ways.append((f"Threshold {which} {where}", {"threshold": threshold}))
        elif len(common) <= 5:
            high = spelled(max(common, key=leaning))
            positive = by_column(options.positive) | {name: high}
            ways.append((f"Take {high[:60]!r} against the rest", {"positive": positive}))
        if 1 < len(varied) < min(len(self.columns), 12):
            label = f"Leave out all {plural(len(varied), 'such column')}"
            ways.append((label, {"drop": list(dict.fromkeys([*listed(options.drop), *varied]))}))
        return ways


def _plainest(setting: dict[Any, Any]) -> Any:
    return setting["*"] if setting.keys() == {"*"} else setting
