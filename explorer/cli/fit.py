"""`ising-explorer fit`: from a file of data to couplings and fields."""

import gc
import shlex
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from explorer.errors import InputError

if TYPE_CHECKING:
    from explorer.data import Data
    from explorer.files.results import Parameters, Result
    from explorer.model import Array

_STRONGEST = 5


@click.command()
@click.argument("file", type=click.Path(path_type=Path, allow_dash=True))
@click.option("--method", "methods", metavar="KEYS", multiple=True, help="[default: plm]")
@click.option("--l1", type=float, help="Lasso penalty, for methods that take it.")
@click.option("--l2", type=float, help="Ridge penalty, for methods that take it; 0 for none.")
@click.option("--order", type=int, help="Order of the Plefka series.")
@click.option("--couplings", metavar="RESULT", help="Take J from a result file, and infer only h.")
@click.option("--errors", is_flag=True, help="Add standard errors.")
@click.option("--independent-rows", is_flag=True, help="For errors: the rows are no time series.")
@click.option("--out", type=click.Path(path_type=Path), help="Where to write the result.")
@click.option("--format", metavar="NAME", help="json, csv, edges or graphml; else by extension.")
@click.option("--convention", metavar="pm1|01", default="pm1", help="Variables of ±1, or of 0/1.")
@click.option("--variables", metavar="COLUMNS", multiple=True, help="Fit only these.")
@click.option("--drop", metavar="COLUMNS", multiple=True, help="Leave these out.")
@click.option("--flip", metavar="COLUMNS", multiple=True, help="Swap -1 and +1 in these.")
@click.option("--names", metavar="FILE|A,B,…", help="Names of the variables.")
@click.option("--counts", metavar="COLUMN", help="The column that counts each row.")
@click.option("--no-counts", is_flag=True, help="No column holds counts.")
@click.option("--missing", metavar="[COLUMN=]VALUE", multiple=True, help="Means no answer.")
@click.option(
    "--threshold", metavar="[COLUMN=]CUT", multiple=True, help="mean, median or a number."
)
@click.option("--positive", metavar="[COLUMN=]VALUE", multiple=True, help="+1, and the rest -1.")
@click.option("--keep-constant", is_flag=True, help="Keep variables that never change.")
@click.option("--axis", metavar="AXIS", help="rows, columns, or the variables' axis, from 0.")
@click.option("--array", metavar="NAME", help="The array of a .npz or .mat file.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
@click.option("--member", metavar="NAME", help="The file within a zip file.")
@click.option("--header/--no-header", default=None, help="Whether a row of names comes first.")
@click.option("--separator", metavar="CHARACTER", help="Or tab, or space.")
@click.option("--encoding", metavar="NAME", help="Such as cp1251 or shift_jis.")
@click.option("--size", type=float, help="The number of samples behind a file of moments.")
@click.option("--beta", type=float, help="The data's inverse temperature.  [default: 1]")
def fit(
    file: Path,
    methods: tuple[str, ...],
    errors: bool,
    independent_rows: bool,
    out: Path | None,
    format: str | None,
    convention: str,
    **options: Any,
) -> None:
    """Infer couplings and fields from FILE, a table of binary samples or their moments.

    KEYS and COLUMNS are lists with commas, or repeat the option. A file of moments is fitted with
    bethe+dm by default. A method that fails says why in its status; bad input exits with 2.

    \b
    ising-explorer fit votes.csv --method plm --method bethe+dm --errors --out result.json
    """
    from explorer.data import Samples
    from explorer.files.results import Result, checked_convention, open_result
    from explorer.files.saving import checked_target, save
    from explorer.inverse.inference import infer

    gc.freeze()  # searching the libraries for garbage would take longer than a small fit
    convention = checked_convention(convention)
    tuning = {name: options.pop(name) for name in ("l1", "l2", "order", "couplings")}
    keys = list(dict.fromkeys(_items(methods)))
    if keys:
        _shares(keys, tuning)  # a mistyped method should not wait for a large file
    if out is not None:
        inputs = [path for path in (file, options["names"], tuning["couplings"]) if path]
        if str(file) == "-":
            with suppress(OSError):  # not every stream has a descriptor
                inputs.append(sys.stdin.fileno())
        checked_target(out, format, inputs)
    data = _read(file, options)
    if tuning["couplings"] is not None:
        tuning["couplings"] = _couplings(open_result(tuning["couplings"]), data)
    shares = _shares(keys or ["plm" if isinstance(data, Samples) else "bethe+dm"], tuning)

    amount = "moments" if data.size is None else f"{data.size:,.0f} samples"
    _say(f"{file.name}: {amount} of {data.n:,} variables", *(f"  {note}" for note in data.notes))
    fits = [infer(data, key, **given) for key, given in shares.items()]
    found = {}
    if errors:
        from explorer.analysis.uncertainty import errors_of

        found = {f.method: errors_of(data, f, independent=independent_rows or None) for f in fits}
    result = Result.of(data, fits, found)
    if out is not None:  # before the summary, which a closed pipe can cut short
        save(result, out, format, convention)
    for parameters in result.parameters(convention):
        key = parameters.fit.method
        _say("", *_summary(parameters, convention), *[f"  {found[key].message}"] if errors else [])
    _say("", f"Saved {out}." if out else "Add --out result.json to save every number.")


def _couplings(result: "Result", data: "Data") -> "Array":
    """The J of an earlier fit, which means nothing in another order or coding."""
    from explorer.coding.questions import some
    from explorer.coding.values import meaning

    if result.names != data.names:
        raise InputError(
            f"--couplings are for the variables {some(result.names)}, but the data have"
            f" {some(data.names)}: match them with --variables or --names"
        )
    codings = zip(data.names, result.levels or (), getattr(data, "levels", ()), strict=False)
    for name, theirs, ours in codings:
        if list(map(meaning, theirs)) != list(map(meaning, ours)):
            raise InputError(
                f"--couplings take -1 and +1 in {name!r} to be {theirs}, but the data have {ours}:"
                " code both alike, as with --flip"
            )
    return result.fits[0].J


def _say(*lines: str) -> None:
    """Print lines that may quote a file, without the characters that control a terminal."""
    for line in lines:
        click.echo("".join(c if c.isprintable() else "?" for c in line))


def _items(given: tuple[str, ...]) -> list[str]:
    """Repeated options and lists as one list. An item with a comma in it is in double quotes."""
    import csv

    return [item.strip() for text in given for row in csv.reader([text]) for item in row]


def _shares(keys: list[str], tuning: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The options that each method takes. One that none takes is a mistake."""
    from explorer.inverse.methods import lookup

    given = {name: value for name, value in tuning.items() if value is not None}
    shares = {}
    for method in map(lookup, keys):
        shares[method.key] = {name: value for name, value in given.items() if name in method.takes}
    for name in given:
        if not any(name in share for share in shares.values()):
            raise InputError(f"--{name} is not an option of {' or '.join(keys)}")
    return shares


def _read(file: Path, options: dict[str, Any]) -> "Data":
    from explorer.coding.options import flag_words
    from explorer.coding.questions import Question
    from explorer.files.reader import read

    for name in ("variables", "drop", "flip"):
        options[name] = _items(options[name]) or None
    for name in ("missing", "threshold", "positive"):
        settings: dict[str, Any] = {}
        for column, _, value in (text.rpartition("=") for text in options[name]):
            earlier = settings.get(column or "*", [])
            settings[column or "*"] = [*earlier, value] if name == "missing" else value
        options[name] = settings or None
    if options.pop("no_counts"):
        options["counts"] = False
    if "," in (names := options["names"] or ""):
        options["names"] = _items((names,))
    if (options["axis"] or "").removeprefix("-").isdecimal():
        options["axis"] = int(options["axis"])
    try:
        return read(sys.stdin.buffer if str(file) == "-" else file, **options)
    except Question as question:
        raise InputError(question.message(lambda given: shlex.join(flag_words(given)))) from None


def _summary(found: "Parameters", convention: str) -> list[str]:
    import numpy as np

    from explorer.model import pairs

    fit, (i, j) = found.fit, pairs(len(found.h))
    lines = [f"{fit.method}: {fit.status}{'. ' if fit.message else ''}{fit.message}"]
    strength = np.nan_to_num(np.abs(found.J[i, j]))
    strongest = [k for k in np.argsort(-strength, kind="stable")[:_STRONGEST] if strength[k]]
    if strongest:
        lines.append(f"  Strongest couplings, for {convention} variables:")
    for a, b in zip(i[strongest], j[strongest], strict=True):
        error = "" if found.J_error is None else f" ± {found.J_error[a, b]:.4f}"
        lines.append(f"  {found.J[a, b]:+9.4f}{error}  {fit.names[a]} – {fit.names[b]}")
    return lines
