"""Timing a run's training loop from the inside."""

import json
import math
import time
from pathlib import Path

from lightning import Callback


class Stopwatch(Callback):
    """Writes `timing.json`: updates a second, and the share of that time which passed between blocks, drawing rows.

    The first block is left out, and so is validation. Checkpoints and TensorBoard are not.

    Args:
        seconds: Stop the run once this much is timed.
    """

    def __init__(self, seconds: float = math.inf):
        self.seconds, self.first, self.spent, self.mark = seconds, None, {"drawing": 0.0, "updating": 0.0}, 0.0

    def lap(self, name):
        before, self.mark = self.mark, time.perf_counter()
        if self.first is not None and name:
            self.spent[name] += self.mark - before

    def on_train_batch_start(self, *_):
        self.lap("drawing")

    def on_validation_end(self, *_):
        self.lap(None)

    def on_train_batch_end(self, trainer, *_):
        self.lap("updating")
        self.first = self.first or trainer.global_step
        trainer.should_stop |= sum(self.spent.values()) > self.seconds

    def on_train_end(self, trainer, _):
        total = sum(self.spent.values())
        timing = {"rate": (trainer.global_step - self.first) / total, "drawing": self.spent["drawing"] / total}
        Path("timing.json").write_text(json.dumps(timing))


def timed(seconds=1e9):
    """The setting that adds one."""
    return {"trainer.callbacks": [{"class_path": f"{__name__}.Stopwatch", "init_args": {"seconds": seconds}}]}


def timing():
    return json.loads(Path("timing.json").read_text())


def header(*columns):
    print(f"\n| {' | '.join(columns)} |\n" + "| --- " * len(columns) + "|", flush=True)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
