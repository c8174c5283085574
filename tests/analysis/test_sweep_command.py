import os
import shlex
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from functools import partial

import pandas as pd
import psutil
import pytest

import explorer as ex
from explorer.analysis import workers
from explorer.analysis.plan import SWEEPABLE, Plan
from explorer.cli.sweep import sweep
from explorer.files.results import Result
from explorer.files.rows import from_bytes
from explorer.files.saving import save
from tests.conftest import COMMAND

LONG = Plan(ex.Experiment(n=8, samples=500, methods=("tap", "nmf")), {"sigma": [0.2, 0.6]}, 250)
SHORT = ["--n=4", "--sigma=0.1,0.2", "--instances=2"]


def arguments(plan):
    return shlex.split(plan.command())[1:]


def here(*words):
    sweep.main(list(map(str, words)), standalone_mode=False)


def assert_complete(path, plan):
    expected = ex.sweep(plan.experiment, plan.grid, instances=plan.instances)
    found = from_bytes(path.read_bytes())
    pd.testing.assert_frame_equal(found.drop(columns="seconds"), expected.drop(columns="seconds"))
    assert len(pd.read_csv(path)) == len(expected)


@contextmanager
def under_way(folder, *options):
    """The long sweep's process, once it has saved some rows."""
    command, path = [COMMAND, *arguments(LONG), *options], folder / "rows.csv"
    # A test run in the background would pass on its deafness to Ctrl-C.
    hearing = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"text": True, "start_new_session": True, "preexec_fn": hearing}
    with psutil.Popen(command, cwd=folder, stderr=subprocess.PIPE, **options) as process:
        try:
            while not path.exists() or path.read_bytes().count(b"\n") < 20:
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.005)
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def assert_ended(processes):
    for _ in range(200):
        alive = []
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                alive += [process] * (process.status() != psutil.STATUS_ZOMBIE)
        if not alive:
            return
        time.sleep(0.05)
    pytest.fail(f"left behind: {alive}")


def test_every_option_reaches_the_experiment(tmp_path, run):
    assert set(SWEEPABLE) <= {option.name for option in sweep.params}
    experiment = ex.Experiment(
        *("regular", 6, 0.3, 2.0, 7, 2, "binary", -0.1, 0.05, True),
        methods=("plefka", "rise", "nmf"),
        couplings="both",
        l1=0.1,
        l2=3,
        order=2,
        edits=[(0, 1, -2.0)],
    )
    plan = Plan(experiment, {"n": [5], "samples": [None, 100]}, 2)
    result = run(*arguments(plan), "--progress")
    assert result.returncode == 0 and "4/4" in result.stderr and "lowest Δh" in result.stdout
    assert_complete(tmp_path / "rows.csv", plan)


def test_a_saved_fit_can_be_the_truth(tmp_path):
    data = ex.sample(ex.generate(n=5, beta=2), 1000)
    fit = ex.infer(data, "plm")
    save(Result.of(data, [ex.infer(data, "plefka"), fit]), tmp_path / "fit.json")
    path = tmp_path / "rows.csv"
    here("--truth", tmp_path / "fit.json", "--samples=100,1000", "--instances=2", "--out", path)
    assert_complete(path, Plan(ex.Experiment.of(fit.model()), {"samples": [100, 1000]}, 2))


def test_ranges(tmp_path):
    path = tmp_path / "rows.csv"
    ranges = "--n=2:4:3", "--samples=1e2:1e4:3:log"
    here(*ranges, "--scale-by-degree", "--method=nmf", "--instances=1", "--out", path)
    frame = pd.read_csv(path)
    assert Plan.from_json(frame.plan[0]).experiment.scale_by_degree
    assert (set(frame.n), set(frame.samples), len(frame)) == ({2, 3, 4}, {100, 1000, 10_000}, 9)


@pytest.mark.parametrize(
    "bad", ["--sigma=1:2", "--sigma=0:1:3:log", "--sigma=,", "--n=4,x", "--method=plmm", "--n=40"]
)
def test_bad_options_leave_no_file(bad, tmp_path):
    with pytest.raises(ex.InputError):
        here(bad, "--out", tmp_path / "rows.csv")
    assert not list(tmp_path.iterdir())


def test_a_short_sweep_starts_no_workers_and_a_long_one_does(monkeypatch):
    monkeypatch.setattr(workers, "cores", lambda: 2)
    monkeypatch.setattr(workers, "_processes", lambda count: pytest.fail(f"{count} workers"))
    assert len(list(workers.run_locally(list(Plan(ex.Experiment(n=4), {}).jobs())))) == 2
    with pytest.raises(pytest.fail.Exception, match="2 workers"):
        list(workers.run_locally(list(Plan(LONG.experiment, {}, 20_000).jobs())))


def test_a_file_cut_anywhere_resumes_and_keeps_its_rows(tmp_path):
    path, plan = tmp_path / "rows.csv", Plan(ex.Experiment(n=4), {"sigma": [0.1, 0.2]}, 2)
    here(*SHORT, "--out", path)
    whole = path.read_bytes()
    ends = [k for k, byte in enumerate(whole) if byte == 10]
    for cut in (0, ends[0] + 1, ends[0] + 150, ends[3] - 3, ends[3], ends[6] + 1, len(whole)):
        path.write_bytes(whole[:cut])
        here(*SHORT, "--out", path)
        assert_complete(path, plan)
        assert path.read_bytes().startswith(whole[: whole.rfind(b"\n", 0, cut) + 1])
    here(*SHORT, "--sigma=0.3", "--instances=3", "--out", path)
    assert_complete(path, Plan(plan.experiment, {"sigma": [0.1, 0.2, 0.3]}, 3))


def test_other_files_are_refused_and_left_alone(tmp_path, run):
    path = tmp_path / "rows.csv"
    here(*SHORT, "--out", path)
    before = path.read_bytes()
    for change in ("--seed=1", "--method=nmf", "--instances=1", "--beta=1,2"):
        with pytest.raises(ex.InputError, match="another experiment"):
            here(*SHORT, change, "--out", path)
    assert path.read_bytes() == before
    path.write_text("my thesis")
    result = run("sweep", *SHORT, "--out", path)
    assert (result.returncode, result.stderr.count("\n"), path.read_text()) == (2, 1, "my thesis")


@pytest.mark.parametrize(
    ("interrupt", "status"),
    [
        (lambda process: os.killpg(process.pid, signal.SIGINT), 130),
        (lambda process: process.kill(), -signal.SIGKILL),
        (lambda process: max(process.children(), key=lambda p: p.memory_info().rss).kill(), 1),
    ],
    ids=["Ctrl-C", "kill -9", "worker dies"],
)
def test_an_interrupted_sweep_leaves_no_process_and_resumes(interrupt, status, tmp_path):
    path = tmp_path / "rows.csv"
    with under_way(tmp_path, "--workers=2") as process:
        children = process.children(recursive=True)
        interrupt(process)
        assert "Traceback" not in process.communicate(timeout=60)[1]
        assert process.returncode == status and len(children) >= 2
    assert_ended(children)
    saved = from_bytes(path.read_bytes())
    assert len(saved) < 2 * LONG.size
    here(*arguments(LONG)[1:], "--workers=1", "--out", path)
    assert_complete(path, LONG)
    assert len(saved.merge(from_bytes(path.read_bytes()))) == len(saved)


def test_a_dask_cluster_finishes_the_sweep_after_losing_a_worker(tmp_path):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            local_directory=tmp_path,
        ) as cluster,
        under_way(tmp_path, "--scheduler", cluster.scheduler_address) as process,
    ):
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert len(from_bytes((tmp_path / "rows.csv").read_bytes())) < 2 * LONG.size
        errors = process.communicate(timeout=200)[1]
        assert process.returncode == 0, errors
    assert_complete(tmp_path / "rows.csv", LONG)
