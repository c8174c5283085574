"""Slow: each case builds an environment. `make installs` runs them, on what is committed."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.browser.driver import Visitor, serving

pytestmark = pytest.mark.installs
ROOT = Path(__file__).parents[2]


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, arguments)], check=True)


@pytest.mark.parametrize(
    ("source", "python", "resolution"),
    [
        ("wheel", "3.11", "highest"),
        ("wheel", "3.13", "highest"),
        ("git", "3.11", "highest"),
        ("git", "3.13", "highest"),
        ("wheel", "3.11", "lowest-direct"),
    ],
)
def test_an_install_runs_the_page_and_fit(browser, tmp_path, source, python, resolution):
    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        uv("build", "--wheel", "--out-dir", tmp_path, ROOT)
        (target,) = tmp_path.glob("*.whl")
    environment = tmp_path / "environment"
    uv("venv", "--python", python, environment)
    # The project's file makes its dependencies direct ones, which "lowest-direct" then lowers.
    declared = ("-r", ROOT / "pyproject.toml")
    uv("pip", "install", "--python", environment, "--resolution", resolution, *declared, target)
    command = str(environment / "bin" / "ising-explorer")
    (tmp_path / "votes.csv").write_text("a;b\n" + "y;y\nn;n\ny;n\nn;y\ny;y\n" * 20)
    subprocess.run([command, "fit", "votes.csv", "--out", "fit.json"], cwd=tmp_path, check=True)
    assert json.loads((tmp_path / "fit.json").read_text())["fits"][0]["status"] == "ok"
    with serving(command, "serve", "--no-browser") as server:
        visitor = Visitor(browser, server.url).open("n=5&methods=nmf,plm&instances=2")
        assert visitor.text("table").count("Solved") == 2
        for tab in ("compare", "structure", "data", "theory", "lessons"):
            visitor.click("tab", tab)
        assert (visitor.problems, server.errors()) == ([], "")
        visitor.context.close()
