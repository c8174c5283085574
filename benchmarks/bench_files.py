"""Reading large files, and the whole `fit` command on a small one."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import explorer as ex
from benchmarks.harness import Row, best_times

SURVEY = Path(__file__).parents[1] / "assets" / "survey.csv"
# Rows, columns, the two values, the share of +1, and whether an identifier comes first.
TABLES = {
    "0/1, sparse": (50_000, 160, ("0", "1"), 0.03, False),
    "±1": (200_000, 30, ("-1", "1"), 0.5, False),
    "0.0/1.0": (200_000, 20, ("0.0", "1.0"), 0.5, False),
    "yes/no and an identifier": (200_000, 20, ("no", "yes"), 0.5, True),
    "disagree/agree": (200_000, 10, ("disagree", "agree"), 0.5, False),
    "0/1 and an identifier": (500_000, 8, ("0", "1"), 0.5, True),
}
LIBRARIES = "numpy, click, charset_normalizer"


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        yield from _reading(Path(folder) / "table.csv")
        yield from _command(Path(folder) / "result.json")
    if data := os.environ.get("ISING_REFERENCE_DATA"):
        yield _retina(Path(data) / "bint_fishmovie32_100.mat")


def _reading(path: Path) -> Iterator[Row]:
    for label, (m, n, pair, share, identifier) in TABLES.items():
        up = np.random.default_rng(0).random((m, n)) < share
        frame = pd.DataFrame(np.array(pair, object)[up.view(np.uint8)]).add_prefix("v")
        frame.to_csv(path, index=identifier)
        ours, theirs = best_times(partial(ex.read, path), partial(pd.read_csv, path), budget=1)
        wrong = np.count_nonzero((ex.read(path).spins > 0) != up)
        what = f"Read a CSV of {label}, {m:,} × {n}"
        yield Row(what, ours, "pandas.read_csv", theirs, within=2, accuracy=f"{wrong} cells wrong")


def _command(out: Path) -> Iterator[Row]:
    # Both sides run from bytecode, as they do once installed.
    cached = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(out.with_name("cache"))}
    run = partial(subprocess.run, check=True, capture_output=True, env=os.environ | cached)
    command = Path(sys.executable).with_name("ising-explorer")
    for method in ("plm", "bethe+dm"):
        ours, theirs = best_times(
            partial(run, [command, "fit", SURVEY, "--method", method, "--out", out]),
            partial(run, [sys.executable, "-c", f"import {LIBRARIES}"]),
            budget=4,
        )
        what = f"`fit --method {method}` on 600 × 8, whole command"
        yield Row(what, ours, f"import {LIBRARIES}", theirs, within=1.5, through="command")


def _retina(path: Path) -> Row:
    from scipy.io import loadmat

    ours, theirs = best_times(partial(ex.read, path, axis=1), partial(loadmat, path))
    return Row("Read the retina recording, 283,041 × 160", ours, "scipy.io.loadmat alone", theirs)
