"""Time and peak memory of whole commands on a log of a million steps with 17 observations."""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.logs import write_npz


def measure(label, *typed, folder):
    start = time.perf_counter()
    line = [sys.executable, "-m", "cfrl_lightning", *typed]
    process = subprocess.Popen(line, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, process.stderr.read().decode()
    print(f"| {label} | {time.perf_counter() - start:.0f} | {usage.ru_maxrss / 2**20:.2f} |", flush=True)


def write_logs(folder):
    from cfrl_lightning import read_log
    from cfrl_lightning.datasets.writing import frame_of_log, write_frame

    frame = frame_of_log(read_log(write_npz(folder / "log.npz", 1_000_000)))
    write_frame(frame.assign(whatif_action=5 - frame["action"]), folder / "log.csv")


def main():
    print("| Command | Seconds | Peak GB |\n| --- | --- | --- |")
    with TemporaryDirectory() as folder:
        # A child's peak counts what its parent held at the fork, so the parent must stay small.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_logs, Path(folder)).result()
        fit = ["fit", "--config=log/discrete_quick", "--data.scm_steps=500", "--estimate.enabled=false"]
        for source, updates in [("log.npz", 500), ("log.npz", 5_000), ("log.csv", 500)]:
            label = f"`fit` on {source}, {updates:,} updates"
            measure(label, *fit, f"--data.source={source}", f"--trainer.max_steps={updates}", folder=folder)
        asked = ["--ckpt_path=lightning_logs/version_0/checkpoints/last.ckpt", "--source=log.csv"]
        measure("`whatif` on log.csv", "whatif", *asked, "--output=answers.csv", folder=folder)


if __name__ == "__main__":
    main()
