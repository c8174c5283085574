"""Run the benchmarks on one thread.

`python -m benchmarks` runs all of them and rewrites the table in docs/performance.md.
`python -m benchmarks exact page` prints only those modules' rows.
"""

import importlib
import os
import pkgutil
import re
import sys
from pathlib import Path

HEADER = ["What", "Through", "Ours", "Peer", "Ratio", "Target", "Accuracy and notes"]
MANUAL = Path(__file__).parents[1] / "docs" / "performance.md"
PREFIX = "bench_"


def main(chosen: list[str]) -> None:
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ[variable] = "1"
    found = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    names = [PREFIX + name for name in chosen] or [x for x in found if x.startswith(PREFIX)]
    lines = [f"| {' | '.join(HEADER)} |", "|" + "---|" * len(HEADER)]
    for name in names:
        for row in importlib.import_module(f"benchmarks.{name}").rows():
            lines.append(f"| {' | '.join(row.cells())} |")
            print(lines[-1], flush=True)
    if not chosen:
        table = "\n".join(lines) + "\n"
        text = MANUAL.read_text(encoding="utf-8")
        text = re.sub(r"^\| What \|.*\n(\|.*\n)*", lambda _: table, text, count=1, flags=re.M)
        MANUAL.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
