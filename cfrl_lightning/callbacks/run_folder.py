"""A run's folder: `<root>/lightning_logs/version_N`."""

import json
import math
from itertools import count
from pathlib import Path
from typing import Any

import torch
import yaml
from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.utilities import rank_zero_only

from cfrl_lightning.core.files import clear_drafts, write_text
from cfrl_lightning.core.signals import Signals, Stopped
from cfrl_lightning.training.checkpoint import KEY

LAST = Path("checkpoints", "last.ckpt")


class RunLogger(TensorBoardLogger):
    """Takes the next free version by making its folder, so runs that start together never share one."""

    @property
    def version(self) -> int | str:
        if self._version is None:
            self._version = self._claim() if rank_zero_only.rank == 0 else 0  # type: ignore[attr-defined]
        return self._version

    def _claim(self) -> int:
        root = Path(self.root_dir)
        root.mkdir(parents=True, exist_ok=True)
        numbers = (folder.name.removeprefix("version_") for folder in root.glob("version_*"))
        versions = count(1 + max(map(int, filter(str.isdecimal, numbers)), default=-1))
        while True:
            try:
                (root / f"version_{(version := next(versions))}").mkdir()
            except FileExistsError:
                continue
            return version

    def save(self) -> None:
        """Skip hparams.yaml: config.yaml says it all."""


class RunFolder(Checkpoint):
    """Writes `config.yaml` at the start, and `checkpoints/last.ckpt` before the first update, along the way and at
    the end. At Ctrl-C or SIGTERM it finishes the block of updates, saves, and stops.

    Args:
        config: The run's whole configuration, which every checkpoint also carries.
        signals: What hears those.
        interval: Gradient updates between checkpoints.
    """

    def __init__(self, config: dict[str, Any], signals: Signals, interval: int = 500) -> None:
        self.config, self.signals, self.interval = config, signals, interval
        self._saved_at = 0

    def on_fit_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.folder = Path(str(trainer.log_dir))
        if trainer.is_global_zero:
            clear_drafts(self.folder / LAST.parent)
            write_text(self.folder / "config.yaml", yaml.safe_dump(self.config, sort_keys=False, allow_unicode=True))

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.save(trainer)
        # Ranks must stop together, so they wait for the end of a block even with nothing to save.
        self.signals.listen(unsaved=lambda: trainer.global_step != self._saved_at or trainer.world_size > 1)

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        noted = torch.tensor(self.signals.noted, device=trainer.strategy.root_device)
        signal = int(trainer.strategy.reduce(noted, reduce_op="max"))
        if signal or trainer.global_step - self._saved_at >= self.interval or trainer.should_stop:
            self.save(trainer)
        if signal:  # Lightning kills the first rank as soon as another ends with a failure.
            raise Stopped(signal, self.folder / LAST) if trainer.is_global_zero else SystemExit()

    def on_fit_end(self, trainer: Trainer, module: LightningModule) -> None:
        self.save(trainer)

    def on_save_checkpoint(self, trainer: Trainer, module: LightningModule, checkpoint: dict[str, Any]) -> None:
        checkpoint.setdefault(KEY, {})["config"] = self.config

    def save(self, trainer: Trainer) -> None:
        trainer.save_checkpoint(self.folder / LAST, weights_only=False)
        self._saved_at, self.signals.checkpoint = trainer.global_step, self.folder / LAST


def write_metrics(folder: Path, metrics: dict[str, float]) -> None:
    """Write `metrics.json`. JSON has no NaN, so a figure that could not be measured is left out."""
    finite = {name: value for name, value in metrics.items() if math.isfinite(value)}
    write_text(folder / "metrics.json", json.dumps(finite, indent=2) + "\n")
