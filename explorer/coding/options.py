"""The user's decisions about columns, and how they name a column."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from numbers import Integral
from typing import Any

from explorer.coding.questions import some
from explorer.coding.values import folded
from explorer.errors import InputError


@dataclass(frozen=True)
class Options:
    """See docs/data.md. `missing`, `threshold` and `positive` take a setting for all columns, or
    a mapping from columns to settings in which "*" stands for all.
    """

    names: Any = None
    variables: Any = None
    drop: Any = None
    flip: Any = None
    counts: str | int | bool | None = None
    missing: Any = None
    threshold: Any = None
    positive: Any = None
    keep_constant: bool = False


def listed(setting: Any) -> list[Any]:
    """A setting that may be absent, one item or several."""
    if setting is None:
        return []
    several = isinstance(setting, Iterable) and not isinstance(setting, str | bytes)
    return list(setting) if several else [setting]


def by_column(setting: Any) -> dict[Any, Any]:
    if setting is None:
        return {}
    return dict(setting) if isinstance(setting, Mapping) else {"*": setting}


def positions(option: str, wanted: Any, names: Sequence[str]) -> list[int]:
    """The places in `names` of the wanted columns, each given by name or by index from 0."""
    if not (keys := listed(wanted)):
        return []
    places = {folded(name): i for i, name in enumerate(names)}
    exact = {name: i for i, name in enumerate(names)}
    found = []
    for key in keys:
        if isinstance(key, Integral) and not isinstance(key, bool) and 0 <= int(key) < len(names):
            found.append(int(key))
        elif isinstance(key, str) and folded(key) in places:
            found.append(exact.get(key, places[folded(key)]))
        else:
            close = get_close_matches(str(key), names, n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"there are {some(names)}"
            raise InputError(f"{option} names {key!r}, which is no column: {hint}")
    return list(dict.fromkeys(found))


def chosen(options: Options, names: Sequence[str]) -> list[int]:
    """The places of the variables that `variables` and `drop` leave, in the order asked for."""
    dropped = set(positions("drop", options.drop, names))
    everything = options.variables is None
    wanted = range(len(names)) if everything else positions("variables", options.variables, names)
    if not (left := [i for i in wanted if i not in dropped]):
        raise InputError("no variable is left to read")
    return left


def flag_words(options: Mapping[str, Any]) -> Iterator[str]:
    """The reader's options as the words that follow the command."""
    for name, setting in options.items():
        if name in ("variables", "drop", "flip", "names"):
            yield from (f"--{name}", ",".join(map(_as_item, listed(setting))))
        elif isinstance(setting, bool):
            yield f"--{name}" if setting else f"--no-{name}"
        else:
            for column, values in by_column(setting).items():
                for value in listed(values):
                    yield from (f"--{name}", str(value) if column == "*" else f"{column}={value}")


def _as_item(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""')) if "," in name or '"' in name else name
