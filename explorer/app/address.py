"""Settings as text. A link and a control pass through the same checks and limits."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode

from explorer.analysis.experiment import COUPLINGS, Edit, Experiment
from explorer.analysis.plan import Plan
from explorer.app.cost import MAX_N, MAX_SAMPLES, max_samples
from explorer.app.settings import TABS, Settings
from explorer.errors import InputError, choice, number, whole
from explorer.forward.exact import MAX_EXACT
from explorer.forward.graphs import GRAPHS
from explorer.forward.instances import DISTRIBUTIONS
from explorer.inverse.methods import HIGHEST_ORDER, TABLE, lookup

Parser = Callable[[str, str], Any]

MAX_EDITS = 200
DEFAULT_SAMPLES = 10_000
# Always written, so that a link does not depend on a later release's opening view.
_CORE = ("n", "beta", "sigma", "graph", "seed", "methods")
_OWN_MODEL = "uploaded"


def _as_number(text: str) -> Any:
    for convert in (int, float):
        with suppress(ValueError):
            return convert(text.replace("−", "-"))
    return text


def parse_number(name: str, text: str, low: float, high: float) -> float:
    return number(name, _as_number(text), low, high)


def _numeric(check: Callable[..., Any], low: float, high: float) -> Parser:
    return lambda name, text: check(name, _as_number(text), low, high)


def _optional(parser: Parser) -> Parser:
    return lambda name, text: None if text in ("", "exact") else parser(name, text)


def _one_of(options: Collection[str]) -> Parser:
    return lambda name, text: choice(name, text, options)


def _flag(name: str, text: str) -> bool:
    return choice(name, text.lower(), ("0", "1", "false", "true")) in ("1", "true")


def _slug(name: str, text: str) -> str:
    if len(text) > 60 or not all(x.isascii() and (x.isalnum() or x in "+-") for x in text):
        raise InputError(f"there is no {name} {text!r}")
    return text


def _methods(name: str, text: str) -> tuple[str, ...]:
    # In an address, a literal + reads as a space.
    return tuple(lookup(key.strip().replace(" ", "+")).key for key in text.split(",") if key)


def _edits(name: str, text: str) -> tuple[Edit, ...]:
    """Each edit is i:j:value, with sites counted from 1."""
    entries = [entry.split(":") for entry in text.split(",") if entry]
    if len(entries) > MAX_EDITS or any(len(entry) != 3 for entry in entries):
        raise InputError(f"edits must be at most {MAX_EDITS} entries of the form site:site:value")
    site, size = _numeric(whole, 1, MAX_N), _numeric(number, -(10**4), 10**4)
    return tuple(
        (site("an edit's site", i) - 1, site("an edit's site", j) - 1, size("an edit", x))
        for i, j, x in entries
    )


def _lessons() -> Mapping[str, Any]:
    return import_module("explorer.app.lessons").LESSONS  # which most visits never need


def _lesson(name: str, text: str) -> str:
    return text and choice(name, text, _lessons())


def _pin(name: str, text: str) -> Experiment | None:
    if not text:
        return None
    settings, problems = _parse(text, _EXPERIMENT)
    if problems:
        raise InputError(f"the pinned result is damaged. {problems[0]}")
    return settings.experiment


_EXPERIMENT: dict[str, Parser] = {
    "n": _numeric(whole, 2, MAX_N),
    "beta": _numeric(number, 0.01, 100),
    "sigma": _numeric(number, 0.001, 10),
    "graph": _one_of(GRAPHS),
    "seed": _numeric(whole, 0, 2**32 - 1),
    "methods": _methods,
    "couplings": _one_of(COUPLINGS),
    "samples": _optional(_numeric(whole, 10, MAX_SAMPLES)),
    "degree": _numeric(number, 1, 30),
    "distribution": _one_of(DISTRIBUTIONS),
    "mean": _numeric(number, -10, 10),
    "field_sigma": _optional(_numeric(number, 0, 10)),
    "scale_by_degree": _flag,
    "l1": _optional(_numeric(number, 0, 100)),
    "l2": _optional(_numeric(number, 0, 10**6)),
    "order": _optional(_numeric(whole, 1, HIGHEST_ORDER)),
    "edits": _edits,
}
PARSERS: dict[str, Parser] = _EXPERIMENT | {
    "pin": _pin,
    "tab": _one_of(TABS),
    "theme": _one_of(("auto", "light", "dark")),
    "present": _flag,
    "residuals": _flag,
    "signed": _flag,
    "spins": _flag,
    "versus": _one_of(("sigma", "beta", "samples", "n", "time", "map")),
    "metric": _one_of(("J", "h")),
    "instances": _numeric(whole, 1, 100),
    "focus": lambda name, text: next(iter(_methods(name, text)), ""),
    "threshold": _numeric(number, 0, 10),
    "lesson": _lesson,
    "round": _numeric(whole, 1, 500),
    "section": _slug,
}
_DEFAULTS = Settings()


def text_of(settings: Settings, name: str) -> str:
    """The inverse of the setting's parser."""
    value = settings.get(name)
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(int(value))
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, Experiment):
        return _query(Settings(value), _EXPERIMENT) if value.template is None else ""
    if name == "edits":
        return ",".join(f"{i + 1}:{j + 1}:{x!r}".removesuffix(".0") for i, j, x in value)
    return ",".join(value) if isinstance(value, tuple) else str(value)


def parse_value(settings: Settings, name: str, text: str) -> Any:
    """One setting's value. A size past the page's limit names the command that has none."""
    try:
        return PARSERS[name](name, text.strip())
    except InputError as error:
        problem = (
            str(error) if len(str(error)) < 400 else f"{name} has a value that is far too long"
        )
        if name in ("n", "samples") and "at most" in problem:
            problem += f" on the page. {offline(settings.experiment, **{name: _as_number(text)})}"
        raise InputError(problem) from None


def offline(experiment: Experiment, **beyond: Any) -> str:
    """A sentence with the command that runs this instance, if any can, with some fields changed."""
    try:
        experiment = replace(experiment, **beyond)
        if experiment.samples is None and experiment.n > MAX_EXACT:
            experiment = replace(experiment, samples=DEFAULT_SAMPLES)
        return f"Run it offline: {Plan(experiment, {}, instances=1).command()}"
    except InputError:
        return ""


def within_limits(settings: Settings) -> tuple[Settings, list[str]]:
    """Make the settings agree with each other, and say what that took."""
    experiment = settings.experiment
    n, most = experiment.n, max_samples(experiment.n)
    if experiment.samples is None and n > MAX_EXACT:
        notice = (
            f"Exact statistics go up to N = {MAX_EXACT},"
            f" so the data are now {DEFAULT_SAMPLES:,} samples."
        )
        return settings.changed(samples=DEFAULT_SAMPLES), [notice]
    if experiment.samples is not None and experiment.samples > most:
        notice = f"At N = {n} the page takes up to {most:,} samples. {offline(experiment)}"
        return settings.changed(samples=most), [notice]
    return settings, []


def _parse(query: str, names: Collection[str]) -> tuple[Settings, list[str]]:
    settings, problems = _DEFAULTS, []
    given = dict(parse_qsl(query.removeprefix("?"), keep_blank_values=True))
    # A link that the page wrote is whole. One typed by hand may lean on a lesson's preset.
    if given.get("lesson") and not given.keys() >= set(_CORE) and given["lesson"] in _lessons():
        settings = settings.changed(tab="lessons", **_lessons()[given["lesson"]].opening())

    def attempt(name: str, text: str) -> Any:
        try:
            return parse_value(settings, name, text)
        except InputError as error:
            problems.append(f"Part of the link was ignored: {error}")
            return settings.get(name)

    # Sizes come last, so that the command offered in place of one holds all the rest.
    for name in sorted(given.keys() & names, key=lambda x: (x == "n", x == "samples", x)):
        text = given[name]
        if name == "methods" and text:  # each falls back alone
            settings, before = settings.changed(methods=()), settings.experiment.methods
            keys = text.split(",")[: 2 * len(TABLE)]
            value = sum((attempt(name, key) for key in keys), ()) or before
        else:
            value = attempt(name, text)
        settings = settings.changed(**{name: value})
    if given.get("model") == _OWN_MODEL:
        problems.append(
            "This link was made from an uploaded model, which it does not carry."
            " A random model stands in for it."
        )
    settings, notices = within_limits(settings)
    return settings, problems + notices


def parse(query: str) -> tuple[Settings, list[str]]:
    """A link's settings, and a notice for each bad value, which falls back alone."""
    return _parse(query, PARSERS)


def _query(settings: Settings, names: Collection[str]) -> str:
    if private := settings.experiment.template is not None:
        # Even its size and strength come from the visitor's data, so they stay out as well.
        kept = ("methods", "couplings", "samples", "l1", "l2", "order")
        public = Experiment(**{name: settings.get(name) for name in kept})
        settings = replace(settings, experiment=public)
    texts = {
        name: text_of(settings, name)
        for name in names
        if name in _CORE or text_of(settings, name) != text_of(_DEFAULTS, name)
    }
    return urlencode(texts | ({"model": _OWN_MODEL} if private else {}), safe=",:", quote_via=quote)


def to_query(settings: Settings) -> str:
    return _query(settings, PARSERS)
