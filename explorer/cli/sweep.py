"""`ising-explorer sweep`: a grid of experiments, saved row by row."""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from explorer.errors import InputError, number, positive, whole

if TYPE_CHECKING:
    from explorer.analysis.plan import Plan
    from explorer.model import IsingModel

# Each of these takes one value, or several to sweep over.
_PARAMETERS = {
    "graph": "complete, chain, ring, tree, lattice, regular, erdos-renyi or scale-free.",
    "n": "Number of spins, N.",
    "sigma": "Width of the couplings and fields, σ.",
    "beta": "Inverse temperature, β.",
    "samples": "Number of samples, M, or none for exact statistics.",
    "seed": "Seed of the instances and their samples.",
    "degree": "Mean degree of a regular, Erdős–Rényi or scale-free graph.",
    "distribution": "normal, or binary for couplings of ±σ.",
    "mean": "Mean coupling; above 0 is a ferromagnet.",
    "field_sigma": "Width of the fields, where it is not σ.",
    "scale_by_degree": "Divide the couplings' σ by √degree: true (or no value) or false.",
    "l1": "Lasso penalty, for methods that take it.",
    "l2": "Ridge penalty, for methods that take it.",
    "order": "Order of the Plefka series.",
}
_WHOLE = ("n", "samples", "seed", "order")
_WORDS = {"none": None, "true": True, "false": False}
_LONGEST_RANGE = 10_000


def _parameters(command: Callable[..., None]) -> Callable[..., None]:
    for name, meaning in reversed(_PARAMETERS.items()):
        flag = f"--{name.replace('_', '-')}"
        bare: Any = {"is_flag": False, "flag_value": "true"} if name == "scale_by_degree" else {}
        option = click.option(flag, metavar="VALUES", multiple=True, help=meaning, **bare)
        command = option(command)
    return command


@click.command()
@_parameters
@click.option("--method", "methods", metavar="KEYS", multiple=True, help="Methods to compare.")
@click.option(
    "--couplings",
    type=click.Choice(["inferred", "true", "both"]),
    default="inferred",
    help="What the fields are computed from.",
)
@click.option(
    "--edit",
    "edits",
    type=(int, int, float),
    metavar="I J X",
    multiple=True,
    help="Set J_ij = σX, or h_i = σX where I = J. Sites count from 0.",
)
@click.option(
    "--truth",
    type=click.Path(path_type=Path),
    help="Sample from the first good fit in this result file, and not from random models.",
)
@click.option("--instances", default=20, help="Random models at each setting.")
@click.option("--workers", type=click.IntRange(1), help="Processes to use.  [default: every core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option("--progress/--no-progress", default=None, help="[default: a bar on a terminal]")
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The CSV file of rows.")
def sweep(
    instances: int,
    workers: int | None,
    scheduler: str | None,
    progress: bool | None,
    out: Path,
    **options: Any,
) -> None:
    """Score methods on random models, over a grid of parameters.

    VALUES is one value, a list (0.1,0.2,0.4), or a range: LOW:HIGH:COUNT, or LOW:HIGH:COUNT:log.
    Every parameter with several values is swept. Those left out are as on the opening page: the
    complete graph, N = 16, σ = 0.2, β = 1, exact statistics, and nmf, tap and bethe with and
    without +dm. Rows are saved as they finish: repeat the command to continue where it stopped.

    \b
    ising-explorer sweep --sigma 0.05:0.5:10:log --samples 1e3,1e5 \\
        --method bethe+dm,plm --out rows.csv
    """
    from concurrent.futures import BrokenExecutor

    from explorer.analysis.sweeps import progress_bar
    from explorer.analysis.verdict import outcome
    from explorer.analysis.workers import run_locally, run_on_cluster
    from explorer.files.journal import Journal

    if scheduler and workers:
        raise click.UsageError("a Dask cluster has its own workers: leave out --workers")
    plan = _plan(instances, **options)
    journal = Journal(out, plan)
    done = journal.done()
    if done:
        click.echo(f"{out} already holds {len(done):,} of {plan.size:,} instances.", err=True)
    jobs = list(plan.jobs(done))
    results = run_on_cluster(jobs, scheduler) if scheduler else run_locally(jobs, workers)
    resume = f"The rows so far are in {out}: repeat the command to continue."
    try:
        with progress_bar(plan, progress, len(done)) as bar, closing(results):
            for job, rows in results:
                journal.add(job.point, rows)
                bar.update(len(job.instances))
    except KeyboardInterrupt:
        click.echo(f"Interrupted. {resume}", err=True)
        raise
    except BrokenExecutor:
        click.echo(f"A worker or the cluster died, perhaps for lack of memory. {resume}", err=True)
        raise SystemExit(1) from None
    journal.tidy()
    click.echo(f"Saved {sum(map(len, journal.rows.values())):,} rows in {out}.")
    click.echo(outcome(plan.grid, journal.rows, "error_J", "error_h"))


def _plan(instances: int, methods: tuple[str, ...], truth: Path | None, **options: Any) -> "Plan":
    from explorer.analysis.experiment import Experiment
    from explorer.analysis.plan import Plan

    if methods:
        options["methods"] = [key.strip() for key in ",".join(methods).split(",")]
    grid = {}
    for name in _PARAMETERS:
        if text := ",".join(options.pop(name)):
            values = [v for part in text.split(",") if part for v in _values(name, part.strip())]
            if "," in text or ":" in text:
                grid[name] = values
            if values:
                options[name] = values[0]
    base = Experiment() if truth is None else Experiment.of(_first_model(truth))
    return Plan(replace(base, **options), grid, instances)


def _first_model(path: Path) -> "IsingModel":
    from explorer.files.results import open_result

    fits = open_result(path).fits
    return next((fit for fit in fits if fit.ok), fits[0]).model()


def _values(name: str, text: str) -> list[Any]:
    """What one value or one range stands for. `Experiment` checks the values themselves."""
    import numpy as np

    if ":" not in text:
        for kind in (int, float):
            with suppress(ValueError):
                return [kind(text)]
        return [_WORDS.get(text.lower(), text)]
    logarithmic = text.endswith(":log")
    try:
        low, high, count = map(float, text.removesuffix(":log").split(":"))
    except ValueError:
        raise InputError(f"a range of {name} is LOW:HIGH:COUNT[:log], not {text!r}") from None
    check, spaced = (positive, np.geomspace) if logarithmic else (number, np.linspace)
    low, high = (check(f"each end of the range of {name}", end) for end in (low, high))
    values = spaced(low, high, whole(f"the count of {name}", count, 1, _LONGEST_RANGE))
    return [round(v) if name in _WHOLE else float(f"{v:.12g}") for v in values]
