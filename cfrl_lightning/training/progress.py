"""A progress bar that counts gradient updates."""

from typing import Any

from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import ProgressBar
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn


class UpdateBar(ProgressBar):
    """Draws on standard error, with the latest returns beside the bar."""

    def __init__(self) -> None:
        super().__init__()
        self._enabled = True
        self._bar: Progress | None = None

    def enable(self) -> None:
        self._enabled = True

    def disable(self) -> None:
        self._enabled = False

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._bar = Progress(
            TextColumn("{task.description:<8}"),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(elapsed_when_finished=True),
            TextColumn("{task.fields[scores]}", markup=False),
            console=Console(stderr=True),
            refresh_per_second=2,
            redirect_stdout=False,
            disable=not self._enabled,
        )
        self._task = self._bar.add_task(type(module).__name__, total=trainer.max_steps, scores="")
        self._bar.start()

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        self._show(trainer, total=trainer.max_steps)

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._show(trainer, total=trainer.global_step)  # An SCM may converge early.
        self._close()

    def on_exception(self, *_: Any) -> None:
        self._close()

    def _show(self, trainer: Trainer, total: int) -> None:
        if self._bar is not None:
            scores = "  ".join(f"{name} {value:.4g}" for name, value in trainer.progress_bar_metrics.items())
            self._bar.update(self._task, completed=trainer.global_step, total=total, scores=scores)

    def _close(self) -> None:
        if self._bar is not None and self._enabled:
            self._bar.stop()
        self._bar = None
