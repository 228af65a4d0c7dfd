"""Fitting another module in the course of a run, such as an SCM on the way to an agent."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import LambdaCallback

from cfrl_lightning.training.module import Module
from cfrl_lightning.training.progress import UpdateBar
from cfrl_lightning.training.trainer import Trainer


@torch.enable_grad()
def fit_aside(
    module: Module,
    data: lightning.LightningDataModule,
    steps: int,
    outer: lightning.Trainer,
    on_save: Callable[[Any, Any, dict[str, Any]], None] | None = None,
    shown: bool = True,
) -> None:
    """Fit a module on the outer run's device, in this process alone. It ends on the CPU.

    With `on_save`, which completes its checkpoint, it also gets `scm.ckpt` and curves in the outer run's folder.
    """
    device, kept = outer.lightning_module.device, on_save is not None
    shown &= outer.progress_bar_callback is not None
    inner = Trainer(
        max_steps=steps,
        accelerator=device.type,
        devices=1 if device.index is None else [device.index],
        logger=(kept and outer.loggers) or False,
        callbacks=[LambdaCallback(on_save_checkpoint=on_save), *[UpdateBar()] * shown],
        enable_progress_bar=shown,
        enable_checkpointing=False,
        limit_val_batches=0,
        record_updates=getattr(outer, "record_updates", False),
    )
    inner._signal_connector.register_signal_handlers = lambda: None  # type: ignore[method-assign]
    inner.fit(module, data)  # A signal is for the outer run to act on.
    if kept and outer.logger is not None and outer.logger.log_dir is not None:
        inner.save_checkpoint(Path(outer.logger.log_dir) / "checkpoints" / "scm.ckpt", weights_only=False)
    module.cpu()


def fit_for_all(module: Module, data: lightning.LightningDataModule, steps: int, outer: Any, **options: Any) -> None:
    """Fit a module on the first rank, and hand its weights to the others."""
    if outer.is_global_zero:
        fit_aside(module, data, steps, outer, **options)
    module.load_state_dict(outer.strategy.broadcast(module.state_dict() if outer.is_global_zero else None))
