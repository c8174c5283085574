"""One file for each lesson: `07_plefka_series.py` defines `LESSON`, seventh, as "plefka-series"."""

from importlib import import_module
from pkgutil import iter_modules

from explorer.app.teaching.lesson import Lesson


def _discover() -> dict[str, Lesson]:
    names = sorted(module.name for module in iter_modules(__path__) if module.name[0].isdigit())
    return {
        name.partition("_")[2].replace("_", "-"): import_module(f"{__name__}.{name}").LESSON
        for name in names
    }


LESSONS = _discover()
