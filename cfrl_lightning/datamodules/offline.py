"""The log alone."""

import math
import os
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import torch
from lightning import LightningDataModule, Trainer

from cfrl_lightning.agents import Agent
from cfrl_lightning.core.errors import InputError, require, require_positive
from cfrl_lightning.core.log import Log
from cfrl_lightning.core.seeding import seeded
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.datasets.columns import Columns
from cfrl_lightning.datasets.reading import InMemory, read_log
from cfrl_lightning.evaluation.recording import RandomPlay
from cfrl_lightning.scm import SCM
from cfrl_lightning.training.module import BLOCK, Module


class OfflineDataModule(LightningDataModule):
    """Serves logged transitions, a block of batches at a time, from the training device.

    A block depends only on the run's seed and the update at which it starts, so a resumed run
    draws what the unbroken one would have.

    Args:
        source: A table, a folder with a table for each episode, an .npz or HDF5 file, or a Minari id or folder.
        columns: Which of a table's columns are which, if they do not have the usual names.
        random_play: Without a source, record the log from an environment.
        batch_size: States in one update, on each device.
        reward_shift: Added to every reward that an agent with continuous actions learns from. Returns are reported
            without it.
    """

    offline = True
    """Whether `log` is all that the module learns from."""

    trust = False
    """Whether a checkpoint that it opens may name code outside this package and Lightning."""

    run_config: dict[str, Any] | None = None
    """The settings of the run that it serves, if that was launched from a config."""

    in_memory: InMemory | None = None
    """A DataFrame or arrays to read in place of `source`."""

    def __init__(
        self,
        source: str | None = None,
        columns: Columns = Columns(),
        random_play: RandomPlay | None = None,
        batch_size: int = 128,
        reward_shift: float = 0.0,
    ) -> None:
        super().__init__()
        require_positive(batch_size=batch_size)
        self.source, self.columns, self.random_play, self.batch_size = (source, columns, random_play, batch_size)
        self.reward_shift = reward_shift
        # `seed_everything` leaves its seed in this variable, for every rank.
        self.seed = int(os.environ.get("PL_GLOBAL_SEED", 0))

    @classmethod
    def from_log(cls, log: Log, **settings: Any) -> Self:
        """Serve a log that is already in memory."""
        data = cls(**settings)
        data.log = log
        return data

    @staticmethod
    def plain(log: Log, batch_size: int) -> "OfflineDataModule":
        """Serve a log with nothing added, as a model needs it."""
        return OfflineDataModule.from_log(log, batch_size=batch_size)

    def serving(self, log: Log, scm: SCM) -> Self:
        """A copy with these settings, but with another log and a model that was fitted to that."""
        other = copy(self)
        other.log = log
        return other

    @cached_property
    def log(self) -> Log:
        if self.in_memory is not None:
            return read_log(self.in_memory, self.columns)
        if self.source is not None:
            return read_log(self.source, self.columns)
        if self.random_play is None:
            raise InputError("no log to learn from; give one with --data.source")
        return self.random_play.log(self.seed)

    def check(self, module: Module) -> None:
        """Refuse now whatever would fail once this module's run is under way."""
        require(self.log.rewards is not None, f"{self.log.source}: no reward column")
        shiftable = isinstance(module, Agent) and not module.schema.labels
        require(shiftable or not self.reward_shift, "reward_shift is for agents with continuous actions")
        Transitions.of(self.log, module.schema, slice(0))
        module.schema.scale_actions(self.log.actions, self.log.action_words)

    def draw(self, count: int) -> Transitions:
        """Rows for a block of batches, in random order."""
        return self.transitions.sample(count)

    def shifted(self, rows: Transitions) -> Transitions:
        """The rows with `reward_shift`, in units of a typical shifted reward."""
        if not self.reward_shift:
            return rows
        return replace(rows, reward=(rows.reward * self.module.schema.reward.scale + self.reward_shift) / self._unit)

    @cached_property
    def _unit(self) -> float:
        assert self.log.rewards is not None
        return math.sqrt(((self.log.rewards + self.reward_shift) ** 2).mean()) or 1.0

    @property
    def module(self) -> Any:
        return self.running.lightning_module

    @property
    def running(self) -> Trainer:
        assert self.trainer is not None
        return self.trainer

    def train_dataloader(self) -> "Blocks":
        steps, _ = self.module.split(self.log)
        self.transitions = self.module.scaled(self.log, steps).to(self.module.device)
        return Blocks(self)

    def val_dataloader(self) -> list[int]:
        """One empty step: Lightning skips validation callbacks unless there is something to iterate."""
        return [0]


class Blocks:
    """The blocks that remain in a run, each `[updates, batch_size, ...]`."""

    def __init__(self, data: OfflineDataModule) -> None:
        self.data = data

    def __len__(self) -> int:
        """A run is one endless epoch. Having a length stops Lightning from drawing a block ahead of the policy."""
        return 2**31

    def __iter__(self) -> Iterator[Transitions]:
        while True:
            yield self._next()

    def _next(self) -> Transitions:
        trainer = self.data.running
        number, done = divmod(trainer.global_step, BLOCK)
        stop = min(BLOCK, trainer.max_steps - number * BLOCK) if trainer.max_steps > 0 else BLOCK
        shape = (BLOCK, trainer.world_size, self.data.batch_size)
        # Every rank draws the same rows and takes its own slice of them.
        with seeded("block", self.data.seed, number), torch.no_grad():
            rows = self.data.module.replay(self.data.shifted(self.data.draw(math.prod(shape))))
        return rows.map(lambda tensor: tensor.unflatten(0, shape)[done:stop, trainer.global_rank])
