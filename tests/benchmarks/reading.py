"""Reading a CSV against `pandas.read_csv`, and how that grows with the rows."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cfrl_lightning as cfrl
from cfrl_lightning.datasets.writing import frame_of_log, write_frame
from tests.benchmarks.logs import write_npz

MEASURE = """
import psutil, sys, time, pandas, cfrl_lightning.datasets.frames, cfrl_lightning.datasets.table
from cfrl_lightning import read_log
start, before = time.perf_counter(), psutil.Process().memory_info().rss
{reader}(sys.argv[1])
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(time.perf_counter() - start, (1024 * int(peak.split()[1]) - before) / 1e6)
"""


def measure(reader, path):
    """The least seconds, and megabytes above start-up, of three fresh processes."""
    line = [sys.executable, "-c", MEASURE.format(reader=reader), path]
    return min(tuple(map(float, subprocess.check_output(line).split())) for _ in range(3))


def tables(_):
    print("| Table | Rows | pandas, s | read_log, s | Ratio | read_log, MB |\n" + "| --- " * 6 + "|")
    with TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        for kind in ("17 numbers and their next values", "3 numbers, words and text ids"):
            for rows in (1_000_000, 100_000):
                frame = frame_of_log(cfrl.read_log(write_npz(path.with_suffix(".npz"), rows, int(kind.split()[0]))))
                if "words" in kind:
                    frame = frame.drop(columns=[*frame.filter(like="next_"), "truncated"])
                    frame["episode"] = "bed " + frame["episode"].astype(str)
                    frame["action"] = frame["action"].map(dict(enumerate(["none", "low", "mid", "high", "top", "all"])))
                    frame["terminated"] = frame["terminated"].map({True: "yes", False: "no"})
                write_frame(frame, path)
                (plain, _), (own, memory) = measure("pandas.read_csv", path), measure("read_log", path)
                print(
                    f"| {kind} | {rows:,} | {plain:.2f} | {own:.2f} | {own / plain:.2f} | {memory:,.0f} |", flush=True
                )
