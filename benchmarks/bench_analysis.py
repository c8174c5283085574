"""The sweep command, standard errors, held-out scores and the noise floor."""

import subprocess
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import explorer as ex
from benchmarks.harness import Row, best_times
from explorer.analysis.floor import noise_floor
from explorer.analysis.heldout import held_out
from explorer.analysis.workers import cores

STATES = np.array(list(product([-1.0, 1.0], repeat=16)))


def probabilities(model):
    energy = model.beta * (np.vecdot(STATES @ model.J, STATES) / 2 + STATES @ model.h)
    weights = np.exp(energy - energy.max())
    return weights / weights.sum()


def command_on_all_cores():
    def run(*options):
        with TemporaryDirectory() as folder:
            command = [Path(sys.executable).with_name("ising-explorer"), "sweep", *options]
            command += ["--n=24", "--sigma=0.05:0.2:20", "--out=rows.csv"]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)

    ours, theirs = best_times(run, lambda: run("--workers=1"))
    what = f"A sweep of 400 instances, N = 24, on {cores()} cores"
    return Row(what, ours, "one worker", theirs, through="command")


def floor():
    model = ex.generate()

    def plain():
        i, j = np.triu_indices(16, 1)
        statistics = np.hstack([STATES, STATES[:, i] * STATES[:, j]])
        information = np.cov(statistics.T, aweights=probabilities(model), ddof=0)
        return np.sqrt(np.linalg.inv(information).diagonal()[16:].mean() / 1e4)

    ours, theirs = best_times(lambda: noise_floor(model, 1e4), plain, budget=0.5)
    gap = abs(noise_floor(model, 1e4).error_J / plain() - 1)
    return Row(
        "Cramér-Rao floor, N = 16", ours, "table of states", theirs, accuracy=f"agree to {gap:.0e}"
    )


def errors(what, model, method):
    """Beside refits to fresh samples, whose spread is what the errors should be."""
    data, found, fits = ex.sample(model, 20_000), [], []
    ex.standard_errors(data.select([0, 1]), method)  # imports are no part of the time
    (ours,) = best_times(lambda: found.append(ex.standard_errors(data, method)), budget=0.2)
    fresh = [ex.sample(model, 20_000, seed=seed) for seed in range(1, 6)]
    (theirs,) = best_times(lambda: fits.extend(ex.infer(d, method).J for d in fresh), budget=1e-9)
    ratio = (np.sum(found[0].J ** 2) / np.var(fits[:5], axis=0, ddof=1).sum()) ** 0.5
    return Row(
        f"Standard errors of `{method}`, {what}, M = 20,000",
        ours,
        "200 refits (5, scaled)",
        40 * theirs,
        accuracy=f"{ratio:.2f} of the spread over fresh samples",
    )


def ranking():
    data = ex.sample(ex.generate(n=64, sigma=0.06), 20_000)
    ours, theirs = best_times(
        lambda: held_out(data, "plm"), lambda: [ex.infer(data, "plm") for _ in range(5)]
    )
    return Row("Held-out score of `plm`, N = 64, M = 20,000", ours, "its five fits alone", theirs)


def rows():
    yield command_on_all_cores()
    yield floor()
    yield errors("N = 16", ex.generate(), "mle")
    yield errors("N = 16, cold", ex.generate(sigma=0.4), "plm")
    yield errors("N = 50", ex.generate(n=50, sigma=0.07), "bethe+dm")
    sparse = ex.generate("chain", n=100, sigma=0.2, field_sigma=0)
    yield errors("N = 100, sparse", ex.IsingModel(sparse.J, sparse.h - 1), "plm")
    yield ranking()
