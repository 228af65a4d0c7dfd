"""The base of every agent and SCM."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from lightning import LightningModule
from torch import Tensor, nn

from cfrl_lightning.core.errors import InputError, require
from cfrl_lightning.core.log import Log
from cfrl_lightning.core.schema import ActionKind, Schema
from cfrl_lightning.core.seeding import seeded
from cfrl_lightning.core.spans import spanning
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.training.adam import Adam
from cfrl_lightning.training.checkpoint import FORMAT, KEY
from cfrl_lightning.training.recorder import Metrics as Metrics
from cfrl_lightning.training.recorder import Recorder

BLOCK = 50
"""Gradient updates in one `training_step`. Lightning's own step costs as much as a small update."""


class Module(LightningModule, ABC):
    """A model that sizes itself from a log and learns by many small updates.

    A subclass calls `save_hyperparameters` in its constructor, makes its networks in `build` and its
    optimizers in `configure_optimizers`, and in `update` passes each loss to `minimize`. The first
    optimizer is stepped once in every update, so `global_step` counts updates.
    """

    action_kind: ClassVar[ActionKind]
    group: ClassVar[str]
    """The TensorBoard section of its curves."""

    held_out = 0.0
    """The share of episodes that it does not train on."""

    n_step = 1
    """How many logged steps a transition spans, for a module that has a `discount` among its settings."""

    recordable: ClassVar[bool]
    """Whether its updates can be recorded and replayed: they wait for no value, and `phase` names all else that they
    read from Python. A subclass outside this package must say so itself."""

    clock: Tensor
    """The updates before this one, on the device. A schedule that reads this needs no `phase`."""

    def __init_subclass__(cls) -> None:
        cls.recordable = vars(cls).get("recordable", cls.__module__.startswith("cfrl_lightning."))

    def __init__(self) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.built = False
        self.fingerprint, self.stretches = "", True

    @abstractmethod
    def build(self) -> None:
        """Make the networks for `self.schema`."""

    @abstractmethod
    def update(self, batch: Transitions) -> Metrics:
        """Take one gradient update, and return what to plot."""

    @property
    def phase(self) -> Hashable:
        """What sets the next update's course, such as whether the actor has a turn."""
        return None

    def replay(self, rows: Transitions) -> Transitions:
        """Choose as many rows to learn from among those drawn for a block."""
        return rows

    def after_block(self) -> Metrics:
        """Do any work that is due between blocks of updates, and return what to plot."""
        return {}

    @property
    def converged(self) -> bool:
        """Whether more updates would change nothing."""
        return False

    def prepare(self, log: Log, schema: Schema | None = None) -> None:
        """Get ready to learn from a log, in another module's scaling if its schema is given."""
        self.fingerprint = log.fingerprint
        self.adopt(schema or Schema.of(log, self.hparams.get("actions", self.action_kind)))

    def split(self, log: Log) -> tuple[np.ndarray, np.ndarray]:
        """The steps that it trains on, and those held out."""
        return log.split(self.held_out, self.stretches)

    def scaled(self, log: Log, steps: np.ndarray) -> Transitions:
        """Some steps as it learns from them."""
        single = Transitions.of(log, self.schema, steps)
        return single if self.n_step == 1 else spanning(single, log, steps, self.n_step, self.hparams["discount"])

    def adopt(self, schema: Schema) -> None:
        self.schema = schema
        self.build()
        self.built = True

    def adam(self, parameters: Iterable[nn.Parameter], learning_rate: float, **options: Any) -> Adam:
        return Adam(parameters, learning_rate, **options)

    def minimize(self, loss: Tensor, optimizer: int = 0, clip: float | None = None) -> None:
        """Step one optimizer down a loss, with the gradient averaged over all ranks.

        Only that optimizer's parameters get gradients. The averaging is done here, not by DDP's
        hooks, because a step holds many updates and each may reach different parameters.
        """
        stepper, parameters = self._trained[optimizer]
        found = torch.autograd.grad(loss, parameters, allow_unused=True)
        reached = [gradient.contiguous() for gradient in found if gradient is not None]
        if self._ranks > 1:
            mean = self.trainer.strategy.reduce(torch.cat([gradient.flatten() for gradient in reached]))
            parts = mean.split([gradient.numel() for gradient in reached])
            reached = [part.view_as(gradient) for part, gradient in zip(parts, reached, strict=True)]
        if clip is not None:
            norm = torch.linalg.vector_norm(torch.stack(torch._foreach_norm(reached)))
            reached = list(torch._foreach_mul(reached, (clip / (norm + 1e-6)).clamp(max=1)))
        remaining = iter(reached)
        gradients = [None if gradient is None else next(remaining) for gradient in found]
        if isinstance(stepper, Adam):
            stepper.descend(gradients)
        else:
            for parameter, gradient in zip(parameters, gradients, strict=True):
                parameter.grad = gradient
            stepper.step()
        if optimizer == 0:
            self.count_update()

    def count_update(self) -> None:
        """Advance `global_step`. `minimize` does so for the first optimizer, so call this only if that sits out."""
        self._progress.increment_ready()
        self._progress.increment_completed()

    def report(self, metrics: Mapping[str, float]) -> None:
        """Plot figures against the number of updates."""
        for logger in self.loggers:
            logger.log_metrics(dict(metrics), step=self.global_step)

    def score(self, metrics: Mapping[str, float], prog_bar: bool = False) -> None:
        """Plot figures that every rank agrees on, and offer them to callbacks and to `metrics.json`."""
        self.report(metrics)
        for name, value in metrics.items():
            self.log(name, torch.tensor(value, dtype=torch.float64), prog_bar=prog_bar, logger=False, batch_size=1)

    def setup(self, stage: str) -> None:
        if not self.built:
            self.prepare(self.trainer.datamodule.log)  # type: ignore[attr-defined]

    def on_train_start(self) -> None:
        trainer: Any = self.trainer
        self._trained = [(o, [p for group in o.param_groups for p in group["params"]]) for o in trainer.optimizers]
        self._ranks = trainer.world_size
        self._progress = trainer.fit_loop.epoch_loop.manual_optimization.optim_step_progress
        self.clock = torch.tensor(float(self.global_step), device=self.device)
        recorded = self.recordable and self._ranks == 1 and getattr(trainer, "record_updates", False)
        self._recorder = Recorder(self._tick, self.count_update) if recorded else None

    def on_train_end(self) -> None:
        self._recorder = None

    def _tick(self, batch: Transitions) -> Metrics:
        metrics = self.update(batch)
        self.clock.add_(1)
        return metrics

    def _advance(self, batch: Transitions, settings: str) -> Metrics:
        if self._recorder is None:
            return self._tick(batch)
        for optimizer, _ in self._trained:
            optimizer.send_rates()
        return self._recorder(batch, (self.phase, settings))

    def training_step(self, block: Transitions) -> None:
        metrics = {}
        if not self.converged:
            seed = self.trainer.datamodule.seed  # type: ignore[attr-defined]
            with seeded("update", seed, self.global_step, self.global_rank):
                settings = repr(dict(self.hparams))  # A callback may have changed one.
                for batch in block:
                    metrics = self._advance(batch, settings)
        figures = {name: value.detach().float().mean().item() for name, value in metrics.items()}
        weights = torch.stack([parameter.sum() for parameter in self.parameters()] or [torch.zeros(())])
        require(
            weights.isfinite().all() and all(map(math.isfinite, figures.values())),
            f"{type(self).__name__} diverged: its loss or its weights are not finite at update {self.global_step}; "
            "any checkpoint is from before that; try a lower learning rate",
        )
        figures |= {name: value.item() for name, value in self.after_block().items()}
        self.report({f"{self.group}/{name}": value for name, value in figures.items()})
        if self.converged or self.global_step == self.trainer.max_steps:
            self.trainer.should_stop = True  # Lightning then validates once more, whatever the interval.

    def validation_step(self, _: object) -> None:
        """Callbacks do the scoring, but Lightning calls them only if this exists."""

    def describe(self) -> dict[str, Any]:
        """All that is needed, beside the weights, to make this module again."""
        return {
            "class_path": f"{type(self).__module__}.{type(self).__qualname__}",
            "init_args": dict(self.hparams),
            "schema": self.schema.to_dict(),
            "fingerprint": self.fingerprint,
            "stretches": self.stretches,
        }

    def restore(self, description: dict[str, Any], weights: dict[str, Any]) -> None:
        """Become the module that was described."""
        self.fingerprint, self.stretches = description["fingerprint"], description.get("stretches", False)
        self.adopt(Schema.from_dict(description["schema"]))
        try:
            self.load_state_dict(weights)
        except RuntimeError:
            saved = description["init_args"]
            changed = {key: value for key, value in saved.items() if self.hparams.get(key) != value}
            raise InputError(
                f"the weights do not fit this {type(self).__name__}; they are from a "
                f"{description['class_path'].rpartition('.')[2]} with {changed or saved}"
            ) from None

    def check_resuming(self) -> None:
        """Refuse settings under which restored weights can be scored, but not trained further."""

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint.setdefault(KEY, {}).update(format=FORMAT, module=self.describe())

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        if not self.built:
            self.restore(checkpoint[KEY]["module"], checkpoint["state_dict"])
