"""Results as files, and the command that writes them."""

import csv
import io
import itertools
import json
import shlex
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import explorer as ex
from explorer.files.exports import export
from explorer.files.results import Result, SavedErrors, open_result
from explorer.files.saving import save

ROOT = Path(__file__).parents[2]
SURVEY = ROOT / "assets" / "survey.csv"
NAMES = ["=1+1", '<b a="&">', "Größe, x;=2", "@d"]


@pytest.fixture(scope="module")
def result():
    spins = np.random.default_rng(0).choice([-1, 1], (300, 4), p=[0.3, 0.7])
    data = ex.Samples(spins, beta=2, names=NAMES, notes=["A note."])
    errors = SavedErrors(1 - np.eye(4), np.full(4, 2.0), np.full(4, 3.0), "Made up.")
    return Result.of(data, [ex.infer(data, "plm", l2=0.5)], {"plm": errors})


def test_both_conventions_are_one_distribution(result):
    (fit,), binary = result.fits, json.loads(export(result, "json", "0/1"))["fits"][0]
    x = np.array(list(itertools.product([0, 1], repeat=4)))
    s = 2 * x - 1
    gap = (x @ binary["J"] * x - s @ fit.J * s).sum(axis=1) / 2 + x @ binary["h"] - s @ fit.h
    assert np.ptp(gap) < 1e-12
    assert (binary["errors"]["J"][0][1], binary["errors"]["h"][0]) == (4, 3)


@pytest.mark.parametrize("convention", ["±1", "0/1"])
def test_a_result_opens_again(result, convention):
    again = open_result(export(result, "json", convention))
    (fit,), (old,) = again.fits, result.fits
    assert (again.names, again.samples, again.notes) == (tuple(NAMES), 300, ["A note."])
    assert (fit.method, fit.status, fit.beta, fit.options) == ("plm", "ok", 2, old.options)
    np.testing.assert_allclose([*fit.J, fit.h], [*old.J, old.h], atol=1e-15)
    np.testing.assert_equal(again.errors["plm"], result.errors["plm"])


@pytest.mark.parametrize("convention", ["±1", "0/1"])
def test_missing_numbers_are_null(convention):
    data = ex.Samples([[1, 1, 1], [1, -1, 1], [-1, 1, 1], [-1, -1, 1], [1, 1, 1]])
    fit = ex.infer(data, "nmf")
    content = export(Result.of(data, [fit]), "json", convention)
    assert json.loads(content, parse_constant=pytest.fail)["fits"][0]["h"][2] is None
    np.testing.assert_allclose(open_result(content).fits[0].h, fit.h)


def test_a_result_from_the_first_release_opens():
    result = open_result(ROOT / "tests" / "fixtures" / "result-0.1.json")
    assert [fit.method for fit in result.fits] == ["plm", "bethe+dm"]
    assert (result.samples, result.names[1], result.levels[1]) == (578, "tired", ("no", "yes"))
    assert result.fits[0].model().J[0, 1] == pytest.approx(0.6052, abs=1e-4)
    assert result.errors["plm"].J[0, 1] == pytest.approx(0.0616, abs=1e-4)


def test_tables_and_graphs_hold_the_same_numbers(result):
    J, h = result.fits[0].J, result.fits[0].h
    matrix = pd.read_csv(io.BytesIO(export(result, "csv")), index_col=0)
    np.testing.assert_allclose(matrix.iloc[:, :5], np.c_[J, h])
    assert set(matrix["error h"]) == {2} and set(matrix["convention"]) == {"spins -1/+1"}
    edges = pd.read_csv(io.BytesIO(export(result, "edges", "01")))
    np.testing.assert_allclose(edges["J"], 4 * J[np.triu_indices(4, 1)])
    assert set(edges["J_error"]) == {4} and set(edges["convention"]) == {"binary 0/1"}
    graph = nx.read_graphml(io.BytesIO(export(result, "graphml")))
    np.testing.assert_array_equal(nx.to_numpy_array(graph, NAMES), J)
    assert (graph.nodes[NAMES[1]]["h"], graph.graph["convention"]) == (h[1], "±1")


@pytest.mark.parametrize("format", ["csv", "edges"])
def test_names_are_no_formulas(result, format):
    rows = csv.reader(io.StringIO(export(result, format).decode("utf-8-sig")))
    cells = {cell for row in rows for cell in row}
    assert "'=1+1" in cells and not any(cell.startswith(("=", "@")) for cell in cells)


def test_saving_spares_the_input_under_any_name(tmp_path):
    source = Path(shutil.copy(SURVEY, tmp_path))
    (tmp_path / "link.csv").symlink_to(source)
    data = ex.read(source).select([0, 1])
    for target in (source, tmp_path / "link.csv"):
        with pytest.raises(ex.InputError, match="never replaced"):
            save(Result.of(data, [ex.infer(data, "nmf")]), target)
    assert source.read_bytes() == SURVEY.read_bytes()


def test_a_failed_save_leaves_the_old_file(result, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left")

    (tmp_path / "r.json").write_text("old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(ex.InputError, match="No space left"):
        save(result, tmp_path / "r.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_the_command_agrees_with_python(run, tmp_path):
    options = "--method plm --method bethe+dm --l2 0 --flip tired --errors --out r.json"
    done = run("fit", SURVEY, *options.split())
    assert "22 incomplete rows" in done.stdout and "bethe+dm: ok" in done.stdout
    document, data = json.loads((tmp_path / "r.json").read_text()), ex.read(SURVEY, flip="tired")
    assert (document["format"], document["samples"], document["notes"]) == (1, 578, data.notes)
    plm = document["fits"][0]
    np.testing.assert_allclose(plm["J"], ex.infer(data, "plm", l2=0).J, atol=1e-6)
    np.testing.assert_allclose(plm["errors"]["h"], ex.standard_errors(data, "plm", l2=0).h, 1e-3)


def test_the_command_offers_flags_that_work(run, tmp_path):
    (tmp_path / "a.csv").write_text('a,"b, c"\n' + "0,1\n1,0\n1,1\n0,0\n" * 9 + "1,7\n")
    asked = run("fit", "a.csv")
    assert asked.returncode == 2 and len(asked.stderr.splitlines()) == 1
    for label in ("Leave it out: ", "as missing: ", "at the mean: "):
        flags = asked.stderr.split(label)[1].split(".")[0]
        assert run("fit", "a.csv", "--method", "nmf", *shlex.split(flags)).returncode == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.csv", "cannot open"),
        ("survey.csv --out survey.csv", "never replaced"),
        ("survey.csv --out r.xyz", "format"),
        ("survey.csv --method nmf --l2 1", "--l2 is not an option"),
    ],
)
def test_the_command_refuses_in_one_line(run, tmp_path, arguments, cause):
    shutil.copy(SURVEY, tmp_path)
    done = run("fit", *arguments.split())
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and cause in done.stderr
