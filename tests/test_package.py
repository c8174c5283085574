"""The package as a user gets it: its imports, its manual, and installs outside the checkout."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import explorer as ex

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def python(code, folder):
    finished = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def test_the_engine_loads_no_interface_library(tmp_path):
    code = (
        "import sys, explorer as ex\n"
        "ex.sweep(ex.Experiment(n=4, samples=100), 'sigma', [0.1], 1)\n"
        "ex.read, ex.standard_errors, ex.save\n"
        "print(sorted({'panel', 'bokeh', 'holoviews'} & sys.modules.keys()))"
    )
    assert python(code, tmp_path) == "[]\n"


@pytest.mark.parametrize("page", [x for x in PAGES if blocks(x, "python")], ids=lambda x: x.name)
def test_the_manuals_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "assets", tmp_path / "assets")
    assert python("\n".join([*blocks(page, "python"), "print('ran')"]), tmp_path).endswith("ran\n")


@pytest.mark.parametrize("page", PAGES, ids=lambda x: x.name)
def test_the_manuals_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|\?)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_names_everything_public():
    reference = (ROOT / "docs" / "python.md").read_text("utf-8")
    assert [name for name in ex.__all__ if f"ex.{name}" not in reference] == []
