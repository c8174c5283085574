"""Other people's node-wise pseudo-likelihood fits, to time ours against.

`pseudolm` needs scikit-learn 1.5.2, so it runs in an interpreter of its own, which the
environment variable PSEUDOLM_PYTHON names. That interpreter runs this file as a script.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np

PSEUDOLM_SETUP = "set PSEUDOLM_PYTHON to a Python that has pseudolm and scikit-learn 1.5.2"


def scikit_learn(spins, chosen, solver, tolerance):
    """The `chosen` spins' regressions with l2 = 1: a row each of J, with h in its own place."""
    from sklearn.linear_model import LogisticRegression

    table, rows = spins.astype(float), []
    for i in chosen:
        regression = LogisticRegression(C=4, solver=solver, tol=tolerance, max_iter=5000)
        regression.fit(np.delete(table, i, axis=1), spins[:, i])
        rows.append(np.insert(regression.coef_[0], i, regression.intercept_[0]) / 2)
    return np.array(rows)


def pseudolm(spins):
    """Its seconds and its unpenalised J, with h on the diagonal; None where it is not set up."""
    if not (python := os.environ.get("PSEUDOLM_PYTHON")):
        return None
    with tempfile.TemporaryDirectory() as folder:
        given, result = Path(folder, "spins.npy"), Path(folder, "fit.npz")
        np.save(given, spins)
        subprocess.run([python, __file__, given, result], check=True, capture_output=True)
        with np.load(result) as fit:
            return float(fit["seconds"]), fit["model"]


def _time_pseudolm(given, result):
    from joblib import Parallel
    from pyplm.inference.pseudolikelihoodmax import plm

    spins, times = np.load(given).astype(float), []
    for _ in range(2):
        start = perf_counter()
        model = plm(spins, Parallel(n_jobs=1))
        times.append(perf_counter() - start)
    np.savez(result, seconds=min(times), model=model)


if __name__ == "__main__":
    _time_pseudolm(*sys.argv[1:])
