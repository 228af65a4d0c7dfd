"""The tables of docs/performance.md. Nothing else should run meanwhile."""

import argparse
import os
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks import commands, reading, updates

PARTS = {
    "d3rlpy": updates.against_d3rlpy,
    "others": updates.others,
    "budgets": updates.budgets,
    "reading": reading.tables,
    "jobs": commands.jobs,
    "runs": commands.runs,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--peer", type=lambda path: Path(path).absolute(), required=True, help="A Python that has d3rlpy.")
parser.add_argument("--parts", nargs="+", choices=[*PARTS, "cuda"], default=PARTS)
parser.add_argument("--agents", nargs="+", help="Time only these.")
parser.add_argument("--repeats", type=int, default=3)
given = parser.parse_args()
os.environ["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")])
with TemporaryDirectory() as folder, chdir(folder):
    for part in given.parts:
        PARTS.get(part, updates.on_cuda)(given)
