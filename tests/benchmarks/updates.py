"""Updates a second of D3QN+CQL and of d3rlpy's DiscreteCQL, on the same log with the same sizes."""

import argparse
import json
import subprocess
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import torch

import cfrl_lightning as cfrl
from tests.benchmarks.logs import write_npz


def ours(work):
    """All of `fit` is timed: reading the log, TensorBoard and checkpoints too."""
    torch.set_num_threads(work["threads"])
    settings = {
        "model.hidden_sizes": work["hidden_sizes"],
        "model.conservatism": 1.0,
        "data.batch_size": work["batch_size"],
        "trainer.max_steps": 5 * work["updates"],
        "trainer.accelerator": "cpu",
        "trainer.enable_progress_bar": False,
        "trainer.default_root_dir": Path(work["log"]).parent,
    }
    start = time.perf_counter()
    cfrl.fit("agents/d3qn", work["log"], settings)
    return settings["trainer.max_steps"] / (time.perf_counter() - start)


def theirs(work, python):
    line = [python, Path(__file__).with_name("peer.py"), json.dumps(work)]
    return float(subprocess.run(line, capture_output=True, text=True, check=True).stdout.split()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, help="A Python that has d3rlpy.")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print("| Network | Threads | d3rlpy | cfrl-lightning | Ratio |\n| --- | --- | --- | --- | --- |")
    with TemporaryDirectory() as folder:
        log = str(write_npz(Path(folder, "log.npz"), 100_000))
        for width, threads in [(64, 1), (256, 1), (256, 2)]:
            work = {"log": log, "hidden_sizes": [width] * 2, "batch_size": 256, "threads": threads, "updates": 600}
            rates = [(theirs(work, arguments.peer), ours(work)) for _ in range(arguments.repeats)]
            peer, own = map(median, zip(*rates, strict=True))
            print(f"| 2×{width} | {threads} | {peer:,.0f} | {own:,.0f} | {own / peer:.1f} |", flush=True)


if __name__ == "__main__":
    main()
