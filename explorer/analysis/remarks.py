"""What is worth saying about a sweep, besides who wins it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from explorer.analysis.experiment import Experiment, Series
from explorer.analysis.jobs import Row
from explorer.analysis.summary import EXACT, QUANTITIES, Band
from explorer.analysis.verdict import SYMBOLS, joined, series_name, setting_text
from explorer.model import Array

_LARGEST_MODEL = 500  # that is built just to measure it


def symbol(name: str) -> str:
    return SYMBOLS.get(name, name)


def setting(names: Sequence[str], values: Sequence[Any]) -> str:
    """Such as "σ = 0.2, M = 1,000"."""
    parts = [
        f"{symbol(x)} = {setting_text(x, value)}" for x, value in zip(names, values, strict=True)
    ]
    return ", ".join(parts) or "the one setting"


def cautions(rows: Mapping[str, Sequence[Row]]) -> list[str]:
    """What methods said of fits that they did return, and what a sampler said, by setting."""
    said: dict[str, dict[str, str]] = {}
    for where, found in rows.items():
        for row in found:
            if row.status == "ok" and row.message:
                said.setdefault(row.series.method.label, {}).setdefault(where, row.message)
            if row.warning:
                said.setdefault("The sampler", {}).setdefault(where, row.warning)
    notes = []
    for who, messages in said.items():
        where, message = list(messages.items())[len(messages) // 2]
        count = f"{len(messages)} of {len(rows)} settings"
        notes.append(f"{who} cautions at {count}, as at {where}: {message[:300]}")
    return notes


def samples_needed(
    points: Sequence[Experiment], bands: Mapping[Series, Band], quantity: str
) -> str:
    """How many samples bring the median error down to a tenth of what is being inferred."""
    sampled = [k for k, point in enumerate(points) if point.samples is not None]
    if len(sampled) < 2 or not bands or points[0].n > _LARGEST_MODEL:
        return ""
    model = points[0].model()
    true, what = (model.J, "coupling") if quantity == "error_J" else (model.h, "field")
    if not true.any():
        return ""
    target = 0.1 * float(np.sqrt(np.mean(true[true != 0] ** 2)))
    sizes = np.array([points[k].samples for k in sampled], float)
    needs = {one: _crossing(sizes, band.median[sampled], target) for one, band in bands.items()}
    goal = f"a {QUANTITIES[quantity]} of {target:.2g}, a tenth of the typical {what}"
    reached = sorted((one for one in needs if needs[one] < np.inf), key=needs.__getitem__)
    if not reached:
        return f"No method reaches {goal}, with up to {sizes[-1]:,.0f} samples."
    amounts = [
        f"{'at most' if needs[one] == sizes[0] else 'about'} {float(f'{needs[one]:.2g}'):,.0f}"
        f"{' samples' * (one == reached[0])} with {series_name(one)}"
        for one in reached[:3]
    ]
    never = [series_name(one) for one in needs if one not in reached]
    short = f" Even {sizes[-1]:,.0f} are not enough for {joined(never)}." if never else ""
    return f"To reach {goal}, takes {joined(amounts)}.{short}"


def _crossing(sizes: Array, errors: Array, target: float) -> float:
    """The size from which the errors stay at or below the target, interpolated on log axes."""
    (above,) = (~(errors <= target)).nonzero()
    if not above.size:
        return sizes[0]
    if (k := above[-1]) == len(sizes) - 1:
        return np.inf
    if not np.isfinite(errors[k]):
        return sizes[k + 1]
    ends = np.log(np.maximum(errors[[k + 1, k]], EXACT))
    return float(np.exp(np.interp(np.log(target), ends, np.log(sizes[[k + 1, k]]))))


def ratio_against_plm(
    errors: Mapping[Series, Band], seconds: Mapping[Series, Band], quantity: str
) -> str:
    """The claim of Kiwata, Physica A 436, 321 (2015), beside what was measured."""
    claim, plm = "Kiwata (2015) claims that the ratio method is faster than PLM.", Series("plm")
    rivals = [one for one in errors if one.method.family == "ratio"]
    if plm not in errors or not rivals:
        return f"{claim} Compare both to test that."
    sentences = [claim]
    for one in rivals:
        both = np.isfinite(errors[one].median) & np.isfinite(errors[plm].median)
        if not both.any():
            sentences.append(f"{one.label} and PLM have no setting here at which both succeed.")
            continue
        time, error = (
            np.maximum(bands[one].median[both], EXACT) / np.maximum(bands[plm].median[both], EXACT)
            for bands in (seconds, errors)
        )
        sentences.append(
            f"{one.label} is faster at {np.sum(time < 1)} of the {both.sum()} settings where both"
            f" succeed: it takes {_range(time)} times as long, for {_range(error)} times the"
            f" {QUANTITIES[quantity]}."
        )
    return " ".join(sentences)


def _range(values: Array) -> str:
    ends = (f"{float(f'{end:.2g}'):g}" for end in (values.min(), values.max()))
    return " to ".join(dict.fromkeys(ends))
