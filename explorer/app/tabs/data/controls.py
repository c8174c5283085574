"""The column of choices: how the file is read, which variables count, and the methods."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from explorer.app import address
from explorer.app.markup import macro
from explorer.app.sheet import Sheet
from explorer.app.tabs.data.desk import Desk
from explorer.app.tabs.data.study import Study
from explorer.coding.options import by_column, listed
from explorer.errors import InputError, choice

_ORDERS = {"detect": None, "independent": True, "series": False}
_HEADERS = {"detect": None, "yes": True, "no": False}
_LONGEST_CODES = 200


class Controls:
    """Variables go to the browser and back by their place in `Study.variables`."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._too_few: tuple[Study, list[str]] | None = None  # ticked, but no network yet
        self.sheet = sheet = Sheet(desk.session, "data_controls.html")
        sheet.follow(lambda _: desk.version, self._draw)
        sheet.follow(lambda _: desk.study and desk.study.dataset, self._describe)
        handlers: dict[str, Callable[[str], object]] = {
            "keep": lambda places: self._keep(self._named(places)),
            "keep_all": lambda yes: self._keep(list(self._study.variables) if yes == "1" else []),
            "flip": lambda places: self._reread(flip=self._named(places)),
            "header": lambda key: self._afresh(header=_HEADERS[choice("header", key, _HEADERS)]),
            "missing": self._set_missing,
            "size": self._set_size,
            "afresh": lambda _: self._afresh(),
            "chosen": lambda keys: desk.choose(chosen=address.PARSERS["methods"]("methods", keys)),
            "penalty": lambda text: desk.choose(l2=address.PARSERS["l2"]("l2", text.strip())),
            "rows": lambda key: desk.choose(independent=_ORDERS[choice("order", key, _ORDERS)]),
        }
        for name, handler in handlers.items():
            sheet.on(name, _on_text(handler))

    @property
    def _study(self) -> Study:
        return self._desk.required()

    def _named(self, places: str) -> list[str]:
        ticked = set(places.split(","))
        return [name for place, name in enumerate(self._study.variables) if str(place) in ticked]

    def _places(self, names: Any) -> str:
        wanted = set(names)
        return ",".join(str(k) for k, name in enumerate(self._study.variables) if name in wanted)

    def _keep(self, names: list[str]) -> None:
        study = self._study
        self._too_few = (study, names) if len(names) < 2 else None
        if self._too_few:
            self._desk.changed()
        else:
            self._desk.open(self._desk.newest().keeping(names, study.variables), again=True)

    def _reread(self, **options: Any) -> None:
        self._desk.open(self._desk.newest().with_options(**options), again=True)

    def _afresh(self, **options: Any) -> None:
        """For changes after which the variables may be other ones."""
        self._desk.open(replace(self._study.source, options={}).with_options(**options))

    def _set_missing(self, text: str) -> None:
        if len(text) > _LONGEST_CODES:
            raise InputError(f"the codes for no answer take at most {_LONGEST_CODES} characters")
        codes = [code.strip() for code in text.split(",") if code.strip()]
        own = by_column(self._desk.newest().options.get("missing"))
        own.pop("*", None)
        self._reread(missing=own | {"*": codes} if own else codes)

    def _set_size(self, text: str) -> None:
        typed = text.strip().replace(",", "")
        self._reread(size=address.parse_number("M", typed, 1, 10**15) if typed else None)

    def _describe(self, _: object) -> None:
        if study := self._desk.study:
            parts = ("preview", "variables", "menu")
            self.sheet.fill(**{name: macro("data_parts.html", name)(study) for name in parts})

    def _draw(self, _: object) -> None:
        if (study := self._desk.study) is None:
            return
        source, dataset = self._desk.newest(), study.dataset
        if self._too_few and self._too_few[0] is not study:
            self._too_few = None
        options = source.options
        self.sheet.set(
            kind=dataset.kind,
            example=bool(source.example),
            keep=self._places(self._too_few[1] if self._too_few else source.kept(study.variables)),
            too_few=bool(self._too_few),
            flip=self._places(options.get("flip", ())),
            header=_key(_HEADERS, options.get("header")),
            missing=", ".join(listed(by_column(options.get("missing")).get("*"))),
            size=f"{dataset.size:.15g}" if dataset.size else "",
            chosen=",".join(study.methods),
            penalty="" if study.l2 is None else f"{study.l2:g}",
            rows=_key(_ORDERS, study.independent),
        )


def _on_text(handler: Callable[[str], object]) -> Callable[[Any], object]:
    return lambda value: handler(str(value))


def _key(options: dict[str, Any], value: Any) -> str:
    return next(key for key, meant in options.items() if meant is value)
