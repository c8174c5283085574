"""What one cell means, and which of two values is +1."""

import math
import unicodedata
from collections.abc import Iterable
from typing import Any

Value = float | str

# "None" and "-" are absent on purpose: each is a real answer in some files.
_MISSING = {"", "?", ".", "na", "n/a", "n.a.", "nan", "nat", "null", "<na>", "#n/a", "#null!"}
_OPPOSITES = (
    "no/yes n/y false/true f/t off/on -/+ down/up low/high absent/present negative/positive neg/pos"
    " nay/yea nay/aye no/aye against/for oppose/support disagree/agree fail/pass failure/success"
    " wrong/right wrong/correct incorrect/correct inactive/active silent/spike dead/alive"
    " never/ever none/some none/any control/case nein/ja nee/ja nej/ja n/j non/oui no/si no/sí"
    " no/sì não/sim nie/tak ne/ano falsch/wahr faux/vrai falso/verdadero нет/да 否/是 いいえ/はい"
)
_WORD_PAIRS = [tuple(pair.split("/")) for pair in _OPPOSITES.split()]
_LEANING = {word: sign for pair in _WORD_PAIRS for word, sign in zip(pair, (-1, 1), strict=True)}
_NEGATIONS = ("no ", "not", "non", "never", "un", "in", "im", "dis", "ab")

NUMBER_PAIRS = (frozenset({-1.0, 1.0}), frozenset({0.0, 1.0}), frozenset({1.0, 2.0}))
USUAL_PAIRS: tuple[frozenset[Value], ...] = (*NUMBER_PAIRS, *map(frozenset, _WORD_PAIRS))
USUAL_VALUES = frozenset().union(*USUAL_PAIRS)


def tidy(cell: Any) -> str:
    """A cell's text without stray spaces or quotes."""
    text = " ".join(unicodedata.normalize("NFC", str(cell)).split())
    return text[1:-1].strip() if text[:1] == text[-1:] == '"' else text


def folded(cell: Any) -> str:
    """The form in which two spellings of a word are compared."""
    return unicodedata.normalize("NFKC", tidy(cell)).casefold().replace("−", "-")


def meaning(cell: Any) -> Value | None:
    """A number, a word in lower case, or None for a missing value."""
    text = str(cell)
    text = text.lower() if text.isascii() and text.replace(".", "").isalnum() else folded(text)
    if text in _MISSING:
        return None
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return text
    return number + 0.0 if math.isfinite(number) and "_" not in text else text


def spelled(value: Value) -> str:
    return value if isinstance(value, str) else repr(value).removesuffix(".0")


def leaning(value: Value) -> int:
    """+1 for a value that says yes, -1 for one that says no, and otherwise 0."""
    if isinstance(value, str):
        return _LEANING.get(value, 0)
    return 1 if value > 0 else -1


def ordered(pair: Iterable[Value]) -> tuple[Value, Value]:
    """The values for -1 and +1. The order depends on the pair alone, so all columns agree.

    +1 is the larger number, the word that says yes, the word that the other one negates, or else
    the later in the alphabet.
    """
    a, b = sorted(pair, key=lambda value: (isinstance(value, str), value))
    if isinstance(b, float):
        return a, b
    if leaning(a) != leaning(b):
        return (a, b) if leaning(a) < leaning(b) else (b, a)
    return (b, a) if b.startswith(_NEGATIONS) and b.endswith(spelled(a)) else (a, b)
