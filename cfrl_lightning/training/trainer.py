"""Lightning's Trainer, counting in gradient updates."""

from typing import Any

import lightning
import torch
from lightning.pytorch.plugins import ClusterEnvironment

from cfrl_lightning.core.errors import require, require_positive
from cfrl_lightning.training.checkpoint import SafeCheckpointIO
from cfrl_lightning.training.module import BLOCK


class Trainer(lightning.Trainer):
    """Runs agents and SCMs.

    Args:
        max_steps: Gradient updates of the module being fitted.
        val_check_interval: Gradient updates between evaluations. There is always one at the end.
        accelerator: `auto` is CUDA where there is a GPU for it, and otherwise the CPU.
        plugins: More Lightning plugins.
        record_updates: On one device, record each kind of update once and replay it, which is faster. With null that
            is done on the CPU alone; on CUDA, true uses CUDA graphs.
    """

    def __init__(
        self,
        max_steps: int = 5_000,
        val_check_interval: int = 1_000,
        accelerator: str = "auto",
        plugins: list[ClusterEnvironment] | None = None,
        record_updates: bool | None = None,
        **kwargs: Any,
    ) -> None:
        require_positive(max_steps=max_steps, val_check_interval=val_check_interval)
        super().__init__(
            max_steps=max_steps,
            val_check_interval=-(-val_check_interval // BLOCK),
            # Lightning would also choose Apple's GPU, which has no float64.
            accelerator="cpu" if accelerator == "auto" and not torch.cuda.is_available() else accelerator,
            plugins=[SafeCheckpointIO(), *(plugins or [])],
            check_val_every_n_epoch=None,
            num_sanity_val_steps=0,
            use_distributed_sampler=False,
            enable_model_summary=False,
            inference_mode=False,
            **kwargs,
        )
        self.record_updates = self.strategy.root_device.type == "cpu" if record_updates is None else record_updates
        require(self.precision == "32-true", f"only 32-bit precision is supported, not {self.precision}")
