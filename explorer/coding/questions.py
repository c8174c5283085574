"""The error for input that can be read in several ways, and wording that notes share."""

from collections.abc import Callable, Iterable, Mapping
from textwrap import shorten
from typing import Any, NamedTuple

from explorer.errors import InputError


class Answer(NamedTuple):
    """One way to go on: read again with `{**earlier_options, **options}`."""

    label: str
    options: dict[str, Any]


def as_keywords(options: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


class Question(InputError):
    """The input needs a decision. A page shows `question`, and `answers` as buttons."""

    def __init__(self, question: str, answers: Iterable[tuple[str, dict[str, Any]]]) -> None:
        self.question = question
        self.answers = [Answer(*answer) for answer in answers]
        super().__init__(self.question, self.answers)

    def message(self, spell: Callable[[Mapping[str, Any]], str] = as_keywords) -> str:
        """The question and its answers, with their options written by `spell`."""
        ways = (f"{answer.label}: {spell(answer.options)}." for answer in self.answers)
        return " ".join([self.question, *ways])

    def __str__(self) -> str:
        return self.message()


def some(names: Iterable[str]) -> str:
    """As many names as fit in a note."""
    return shorten(", ".join(names), 240, placeholder=" …")


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
