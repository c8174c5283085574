import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest

import explorer as ex
from explorer.analysis import jobs
from explorer.analysis.jobs import run_instances
from explorer.analysis.sweeps import rows_of

SMALL = ex.Experiment(n=6, methods=("nmf", "bethe+dm"))


def test_each_row_is_what_the_public_calls_give():
    experiment = ex.Experiment(n=8, beta=2, methods=("tap+dm",), couplings="both")
    frame = ex.sweep(experiment, "sigma", np.array([0.05, 0.8]), instances=4)
    assert len(frame) == 16 and set(frame.couplings) == {"inferred", "true"}
    assert {"ok", "no-solution"} <= set(frame.status) and frame.instance_seed.nunique() == 4
    for row in frame.itertuples():
        model = ex.generate(n=8, sigma=row.sigma, beta=2, seed=row.instance_seed)
        given = model.J if row.couplings == "true" else None
        fit = ex.infer(ex.exact_moments(model), row.method, couplings=given)
        differences = (fit.J - model.J)[np.triu_indices(8, 1)], fit.h - model.h, fit.Lambda
        expected = [np.mean(d**2) ** 0.5 if fit.ok else np.inf for d in differences]
        assert [row.error_J, row.error_h, row.rms_Lambda] == pytest.approx(expected)
        assert (row.status, row.message) == (fit.status, fit.message)


def test_rows_do_not_depend_on_the_executor_or_the_order():
    experiment = ex.Experiment(methods=("nmf+dm", "plm"))
    grid = {"n": [4, 7], "samples": [200, None, 1e4]}

    def rows(grid, executor=None):
        return ex.sweep(experiment, grid, instances=3, executor=executor).drop(columns="seconds")

    expected = rows(grid)
    with ThreadPoolExecutor(3) as threads, ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for executor in (threads, pool):
            pd.testing.assert_frame_equal(rows(grid, executor), expected, check_exact=True)
    backwards = rows({name: values[::-1] for name, values in reversed(grid.items())})
    assert len(backwards.merge(expected)) == len(expected) == 36


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("sigm", [0.1]), "did you mean 'sigma'"),
        (("sigma", []), "one or more"),
        (("sigma", 0.1), "list"),
        (("sigma",), "values"),
        (("sigma", [0.1, np.nan]), "finite"),
        (("beta", [1, 0]), "above 0"),
        (("n", [4, 4.5]), "whole"),
        (("n", [4, 31]), "set samples"),
        (({"n": [4, 100], "samples": [1e9]},), "100 spins are too many"),
        (("scale_by_degree", ["no"]), "true or false"),
        (("sigma", [0.1], 0), "instances"),
        (("sigma", [0.1], 10**9), "at most"),
        (("sigma", [0.1], 2, 4), "executor"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(arguments, cause, monkeypatch):
    monkeypatch.setattr(jobs, "run_instances", lambda *_: pytest.fail("work began"))
    with pytest.raises(ex.InputError, match=cause):
        ex.sweep(SMALL, *arguments)


def test_progress_is_a_bar_or_a_function(capsys):
    told = []
    ex.sweep(SMALL, "beta", [1, 2], instances=12, progress=lambda *state: told.append(state))
    assert told == sorted(told) and told[-1] == (24, 24) and not capsys.readouterr().err
    ex.sweep(SMALL, "beta", [1, 2], instances=12, progress=True)
    assert "24/24" in capsys.readouterr().err


def test_the_unit_of_work_gives_the_sweeps_rows_and_needs_no_pandas():
    rows = pickle.loads(pickle.dumps(run_instances(SMALL, range(2, 4))))
    whole = rows_of(ex.sweep(SMALL, "sigma", [0.2], instances=4))[0.2,]
    assert [r._replace(seconds=0) for r in rows] == [r._replace(seconds=0) for r in whole[4:]]
    code = "import sys, explorer.analysis.summary; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
