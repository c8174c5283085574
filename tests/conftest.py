import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

COMMAND = str(Path(sys.executable).with_name("ising-explorer"))


@pytest.fixture(scope="session")
def golden():
    """Values from an independent, slow implementation."""
    return json.loads(Path(__file__).with_name("golden.json").read_text())


@pytest.fixture(scope="session")
def reference_data():
    """The folder of other people's data files, which the project does not ship."""
    folder = os.environ.get("ISING_REFERENCE_DATA")
    if not folder:
        pytest.skip("set ISING_REFERENCE_DATA to the folder of public data files")
    return Path(folder)


@pytest.fixture
def run(tmp_path):
    """Run the installed command in an empty folder."""

    def run(*arguments):
        command = [COMMAND, *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)

    return run
