import asyncio
import csv
import html
import io
import json
import pickle
import shlex
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose

import explorer as ex
from explorer.analysis.checks import check_fit
from explorer.analysis.heldout import rank_methods
from explorer.app import address, cost
from explorer.app.script import instance_script
from explorer.app.session import Session
from explorer.app.settings import Settings
from explorer.app.tabs.data import jobs, scripts
from explorer.app.tabs.data.dataset import Source
from explorer.app.tabs.data.tab import Tab
from explorer.app.workers import WorkFailed
from explorer.files.examples import EXAMPLES
from explorer.model import pairs

SURVEY = (Path(__file__).parents[2] / "assets" / "survey.csv").read_bytes()
NAMES = ["<b>x</b>", "$$a$$", "=1+1", "@x", "it's \"so\",\nand '''so'''"]


class PrivateWorkers:
    """Runs each job on the spot, and refuses any that could be shared with another visitor."""

    def __init__(self):
        self.jobs, self.lose = [], None

    async def run(self, lane, function, *arguments, key=None):
        assert lane == "upload" and key is None
        await asyncio.sleep(0)
        if function is jobs.perform:
            self.jobs.append(arguments[0])
            if arguments[0][:2] == self.lose:
                raise WorkFailed("A worker process died.")
        return function(*arguments)


class User:
    """Uses the tab through the messages that a browser would send."""

    def __init__(self, runner):
        self._runner, self.saved = runner, {}
        self.session = Session(Settings(tab="data"), PrivateWorkers())
        self.tab = self._do(self._start)

    def _start(self):
        tab = Tab(self.session)
        self.session.on_show = tab.sheet.followers
        self.session.refresh()
        return tab

    def _do(self, action):
        async def main():
            result = action()
            await self.session.settled()
            return result

        return self._runner.run(main())

    @property
    def study(self):
        return self.tab.desk.study

    def _sheets(self):
        tab = self.tab
        plots = [tab.figure.sheet, tab.figure.tables, tab.judging.sheet] if tab.figure else []
        return [tab.sheet, tab.controls.sheet, *plots]

    def send(self, name, value=""):
        (sheet,) = (sheet for sheet in self._sheets() if name in sheet._handlers)
        sheet._send_msg = lambda told: self.saved.update({told["filename"]: told["content"]})
        self._do(lambda: sheet._handle_msg({"name": name, "value": value, "number": 1}))
        return self

    def upload(self, content, name="survey.csv"):
        chunk = {"filename": name, "size": len(content), "start": 0, "content": content}
        return self.send("file", chunk)

    def answer(self, start):
        labels = [label for label, _ in self.tab.desk.problem.ways]
        return self.send("answer", next(k for k, x in enumerate(labels) if x.startswith(start)))

    def download(self, format):
        self.send("download", format)
        return self.saved.popitem()[1]

    def parts(self):
        return {k: v for sheet in self._sheets() for k, v in sheet.parts.items()}

    def text(self, part):
        return html.unescape(self.parts()[part])


@pytest.fixture
def user(caplog):
    with asyncio.Runner() as runner:
        yield User(runner)
    assert not [record for record in caplog.get_records("call") if record.levelname == "ERROR"]


def table(rows, names):
    text = io.StringIO()
    csv.writer(text).writerows([names, *rows])
    return text.getvalue().encode()


def simulated(n, size=400):
    data = ex.sample(ex.generate("chain", n=n, sigma=0.5, seed=1), size, seed=2)
    return np.random.default_rng(3).permutation(data.spins.repeat(data.counts, axis=0))


def plotted(chart, source):
    return chart.figure.select_one({"name": source}).data


def run_script(script):
    exec(script, found := {})
    return found


def assert_reproduced(user):
    study, found = user.study, run_script(user.tab.sheet.script())
    assert_allclose(found["fit"].J, study.found("fit", study.focus()).J)
    assert_allclose(found["errors"].J, study.found("errors", study.focus()).J)
    assert_allclose(found["checks"].pairs.model, study.found("checks", study.focus()).pairs.model)
    assert found["ranking"] == study.standings()
    assert found["data"].names == study.dataset.names


def test_one_file_leads_to_the_engines_figure_errors_ranking_and_checks(user):
    user.upload(SURVEY)
    data = ex.read(SURVEY)
    fit, errors = ex.infer(data, "plm"), ex.standard_errors(data, "plm")
    J, spread = fit.J[pairs(8)], errors.J[pairs(8)]
    assert user.study.methods == ["plm", "mle", "elasso", "bethe+dm", "nmf+dm"]
    assert "incomplete rows" in user.text("notes")
    clear = [f"{x:+.3g} ± {e:.2g}" for x, e in zip(J, spread, strict=True) if abs(x) > 2 * e]
    assert sorted(plotted(user.tab.figure.network, "edges")["value"]) == sorted(clear)
    assert 0 < len(clear) < 28
    user.send("doubtful", "1")
    assert len(plotted(user.tab.figure.network, "edges")["value"]) == 28
    assert "clearest 5 of 28 drawn" in user.send("most", "5").text("legend")
    drawn = {x.split()[0] for x in plotted(user.tab.figure.network, "edges")["value"]}
    assert drawn == {f"{x:+.3g}" for x in J[np.argsort(-abs(J) / spread)[:5]]}

    charts, checks = user.tab.judging.charts, check_fit(data, fit)
    ranking = rank_methods(data, user.study.methods)
    assert_allclose(plotted(charts["ranking"], "points")["x"], [-x.gap for x in ranking], 1e-5)
    for name in ("means", "pairs", "triplets"):
        assert_allclose(plotted(charts[name], "points")["y"], getattr(checks, name).model, 1e-5)
    assert_allclose(plotted(charts["active"], "model")["y"], checks.active.model, 1e-5)
    user.send("against", "nmf+dm")
    other = ex.infer(data, "nmf+dm").J[pairs(8)]
    assert_allclose(plotted(charts["versus"], "points")["y"], other, 1e-5)
    assert address.to_query(user.session.settings) == address.to_query(Settings(tab="data"))


def test_the_figure_comes_first_and_no_job_is_done_twice(user):
    user.upload(SURVEY).send("shown", "nmf+dm").send("shown", "plm").send("penalty", "3")
    done = user.session.workers.jobs
    assert done[0].kind == "fit" and len(set(done)) == len(done)
    assert {job.method for job in done if job.l2 == 3} == {"plm", "mle"}


def test_a_clearly_worse_method_gives_way_on_the_figure(user):
    user.upload(SURVEY).send("chosen", "plm,nmf+dm").send("penalty", "10000")
    assert user.study.focus() == "nmf+dm" and user.text("title") == "Mean field + dm"


def test_a_failed_file_keeps_what_is_open_and_a_question_has_answers(user):
    user.upload(SURVEY)
    before = user.study
    for content in (b"", b"\x80\x04pickle", b'{"fits": 1}', b"a\n0\n1\n"):
        user.upload(content, "bad.csv")
        assert user.study is before and "Could not read bad.csv" in user.text("problem")
    user.upload(table([*simulated(3), (1, 1, 9)], "abc"), "third.csv")
    assert user.study is before and "third value" in user.text("problem")
    user.answer("Treat")
    assert (user.study.dataset.size, user.text("problem")) == (400, "")


def test_variables_can_be_left_out_flipped_and_named(user):
    user.upload(SURVEY).send("chosen", "plm")
    names, before = user.study.dataset.names, user.study.found("fit", "plm").J
    user.send("flip", "1")
    assert_allclose(user.study.found("fit", "plm").J[0, 1], -before[0, 1], 1e-4)
    user.send("keep_all", "0").send("keep", "1")
    assert user.study.dataset.n == 8
    user.send("keep", "1,4,5")
    expected = ex.read(SURVEY, variables=[names[k] for k in (1, 4, 5)], flip=names[1])
    assert user.study.dataset.size == expected.size > ex.read(SURVEY).size
    assert_allclose(user.study.found("fit", "plm").J, ex.infer(expected, "plm").J)
    assert user.send("keep_all", "1").study.dataset.names == names
    user.upload(b"\n".join(b"area %c" % k for k in b"abcdefgh"), "names.txt").answer("Use its 8")
    assert user.study.dataset.names[1] == "area b"


def test_dependent_rows_widen_the_errors_until_that_is_turned_off(user):
    user.upload(table(np.repeat(simulated(3, 100), 8, axis=0), "abc")).send("chosen", "plm")
    wide = user.study.found("errors", "plm").J[0, 1]
    assert "set the rows to Independent" in user.text("errors")
    user.send("rows", "independent")
    assert user.study.found("errors", "plm").J[0, 1] < wide / 2
    assert "time series" not in user.text("errors") + user.text("folds")


def test_names_stay_text_in_the_page_the_script_the_command_and_the_files(
    user, tmp_path, monkeypatch, run
):
    name = "-it's <i> $(x).csv"
    (tmp_path / name).write_bytes(content := table(simulated(5), NAMES))
    monkeypatch.chdir(tmp_path)
    user.upload(content, name).send("chosen", "plm,nmf").send("penalty", "2.5")
    user.send("rows", "series").send("flip", "0,4").send("keep", "0,1,2,4")
    assert not [text for text in user.parts().values() if "<b>x" in text or "<i> " in text]
    assert all("&lt;b&gt;x" in user.parts()[x] for x in ("variables", "preview", "edges", "fields"))
    assert_reproduced(user)
    cells = {
        cell for row in csv.reader(user.download("edges").decode().splitlines()) for cell in row
    }
    assert "'=1+1" in cells and "=1+1" not in cells

    assert run(*shlex.split(scripts.fit_command(user.study, "plm"))[1:]).returncode == 0
    (fit,) = json.loads((tmp_path / "result.json").read_text())["fits"]
    assert_allclose(fit["J"], user.study.found("fit", "plm").J, atol=1e-6)


@pytest.mark.parametrize("key", EXAMPLES)
def test_an_example_has_its_credit_and_a_script(user, key):
    user.send("example", key).send("chosen", "mle,nmf")
    assert EXAMPLES[key].credit in user.text("notes")
    assert_reproduced(user)
    assert_reproduced(user.send("flip", "0").send("keep", "0,2"))


def test_downloads_are_in_the_chosen_convention_and_a_result_opens_again(user):
    user.send("example", "dayton").send("chosen", "mle,nmf").send("penalty", "0")
    user.send("convention", "01")
    edge = nx.parse_graphml(user.download("graphml")).edges["alcohol", "cigarettes"]
    assert_allclose([edge["J"], edge["J_error"]], [2.05453, 0.17406], atol=1e-4)  # Agresti's
    edges, done = user.text("edges"), len(user.session.workers.jobs)
    saved = user.download("json")
    user.upload(json.dumps(json.loads(saved) | {"levels": [["no", "yes"]]}).encode(), "bad.json")
    assert "Could not read bad.json" in user.text("problem")
    user.upload(saved, "saved.json")
    assert (user.study.dataset.kind, user.study.methods) == ("result", ["mle", "nmf"])
    assert user.text("edges") == edges and len(user.session.workers.jobs) == done
    assert "no standard errors" in user.send("shown", "nmf").text("errors")


def test_moments_go_as_far_as_they_can(user):
    moments = ex.Samples(simulated(4)).moments()
    user.upload(json.dumps({"m": moments.m.tolist(), "C": moments.C.tolist()}).encode(), "m.json")
    assert user.study.focus() == "mle" and "plm" not in user.study.offered
    assert "not ranked" in user.text("folds") and "need the samples" in user.text("checks")
    assert "Enter it as the number of samples" in user.text("errors")
    assert "Fisher" in user.send("size", "400").text("errors")


def test_a_fit_becomes_the_truth_with_a_script_and_stays_out_of_the_link(user):
    user.send("example", "car-workers").send("chosen", "mle,nmf").send("truth")
    settings, fit = user.session.settings, user.study.found("fit", "mle")
    assert (settings.tab, settings.experiment.samples) == ("compare", 1841)
    assert_allclose(settings.experiment.model().J, fit.J)
    assert_allclose(run_script(instance_script(user.session))["model"].J, fit.J)
    assert "model=uploaded" in address.to_query(settings)


def test_heavy_work_is_refused_with_the_command_and_lost_work_can_be_tried_again(user, monkeypatch):
    monkeypatch.setattr(jobs, "BUDGET", 0.1)
    monkeypatch.setattr(cost, "MAX_N", 7)
    user.session.workers.lose = ("held out", "plm")
    user.upload(SURVEY).send("chosen", "plm,elasso")
    assert "ising-explorer fit survey.csv --method elasso" in user.text("ranking")
    assert "elasso" not in {job.method for job in user.session.workers.jobs}
    assert "process died" in user.text("ranking")
    user.session.workers.lose = None
    assert "Best" in user.send("chosen", "plm").text("ranking")
    assert "up to N = 7" in user.send("truth").session.notices[0]


def test_too_many_variables_are_refused_with_the_command(user):
    np.save(content := io.BytesIO(), np.random.default_rng(0).random((600, 501)) < 0.5)
    user.upload(content.getvalue(), "wide.npy")
    assert "limit is 500" in user.text("problem")
    assert "ising-explorer fit wide.npy" in user.text("problem")


def test_a_large_file_reaches_a_worker_whole():
    source = Source("a.csv", np.random.default_rng(0).bytes(3_000_001), {"axis": 1})
    assert vars(pickle.loads(pickle.dumps(source))) == vars(source)


def test_a_worker_loads_no_panel_for_the_tabs_jobs():
    code = "import sys, explorer.app.tabs.data.jobs; sys.exit('panel' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
