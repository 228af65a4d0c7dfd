"""A replay buffer that the agent fills as it learns."""

from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from cfrl_lightning.agents import Agent
from cfrl_lightning.augment.counterfactuals import Counterfactuals
from cfrl_lightning.augment.noise import NoiseMode
from cfrl_lightning.augment.recipe import Recipe
from cfrl_lightning.core.errors import require, require_positive
from cfrl_lightning.core.log import Log
from cfrl_lightning.core.seeding import seeded
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.datamodules.offline import Blocks, OfflineDataModule
from cfrl_lightning.datasets.arrays import write_arrays
from cfrl_lightning.envs.making import check_fit, make
from cfrl_lightning.evaluation.exploration import Exploration
from cfrl_lightning.scm import SCM
from cfrl_lightning.training.aside import fit_for_all
from cfrl_lightning.training.module import BLOCK, Module

REPLAY = "replay.npz"


class OnlineDataModule(OfflineDataModule):
    """Takes one step in an environment for each update, and serves all steps so far.

    At the end they are written to the run's folder as a log, `replay.npz`.

    Args:
        env: A Gymnasium id.
        warm_up: Random steps before the first update. They set the scaling.
        batch_size: Transitions in one update, on each device.
        scm: With a model, counterfactuals of the buffer's steps are mixed in.
        refit_interval: Steps between fits of that model to the buffer.
        scm_steps: The most gradient updates in each fit.
        noise: The noise of a counterfactual, as in `CounterfactualDataModule`.
        real_share: The share of rows that are real.
        action_noise: The spread of an alternative action about the real one, as a share of half the range.
    """

    offline = False

    def __init__(
        self,
        env: str,
        warm_up: int = 5_000,
        batch_size: int = 256,
        scm: SCM | None = None,
        refit_interval: int = 25_000,
        scm_steps: int = 2_000,
        noise: NoiseMode = "factual",
        real_share: float = 0.5,
        action_noise: float = 0.1,
    ) -> None:
        super().__init__(batch_size=batch_size)
        require_positive(warm_up=warm_up, refit_interval=refit_interval, scm_steps=scm_steps)
        self.env, self.warm_up, self.untrained = env, warm_up, scm
        self.refit_interval, self.scm_steps = refit_interval, scm_steps
        self.recipe = Recipe(noise, real_share, action_noise=action_noise)
        self._modelled = 0

    @cached_property
    def exploration(self) -> Exploration:
        exploration = Exploration(make(self.env), self.seed)
        for _ in range(self.warm_up):
            exploration.step(np.asarray(exploration.env.action_space.sample()))
        return exploration

    @cached_property
    def log(self) -> Log:
        return self.exploration.log(slice(self.warm_up))

    def check(self, module: Module) -> None:
        require(isinstance(module, Agent), "only an agent can explore an environment")
        require(module.n_step == 1, "n_step must be 1 online")
        check_fit(self.env, module.schema)

    def train_dataloader(self) -> Blocks:
        self.transitions = self._scaled(slice(None))
        return Blocks(self)

    def draw(self, count: int) -> Transitions:
        trainer, played = self.running, self.exploration
        start = played.count
        due = self.warm_up + BLOCK * (1 + trainer.global_step // BLOCK)
        with seeded("exploration", self.seed, due):
            while played.count < due:
                self._explore()
        if played.count > len(self.transitions):  # Doubling the room keeps the copying in proportion to the steps.
            self.transitions = Transitions.cat([self.transitions] * (1 + played.count // len(self.transitions)))
        if played.count > start:
            for room, new in zip(self.transitions.tensors, self._scaled(slice(start, None)).tensors, strict=True):
                room[start : played.count] = new
        real = self.transitions[: played.count]
        if self.untrained is None:
            return real.sample(count)
        self._refit(self.untrained, played.count - (played.count - self.warm_up) % self.refit_interval)
        return self.sampler.draw(count, self.module.act, real)

    def state_dict(self) -> dict[str, Any]:
        return {"actions": torch.from_numpy(self.exploration.actions[self.warm_up :])}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if self.running.state.fn == "fit":
            for action in state_dict["actions"].numpy()[self.exploration.count - self.warm_up :]:
                self.exploration.step(action)

    def teardown(self, stage: str) -> None:
        logger = self.running.logger
        if stage == "fit" and self.running.is_global_zero and logger is not None and logger.log_dir is not None:
            write_arrays(self.exploration.log(), Path(logger.log_dir) / REPLAY)

    def _explore(self) -> None:
        agent = self.module
        seen = agent.schema.scale_observations(self.exploration.observation[None].astype(np.float32))
        action = agent.explore(torch.from_numpy(seen).to(agent.device))
        self.exploration.step(agent.schema.restore_actions(action.cpu().numpy())[0])

    def _scaled(self, steps: slice) -> Transitions:
        return Transitions.of(self.exploration.log(steps), self.module.schema).to(self.module.device)

    def _refit(self, untrained: SCM, steps: int) -> None:
        """Fit a fresh model to the first steps, unless that is done. A resumed run makes the same one again."""
        if steps == self._modelled:
            return
        scm, log = deepcopy(untrained), self.exploration.log(slice(steps))
        with seeded("refit", self.seed, steps):
            scm.prepare(log, self.module.schema.widened(log))
            if scm.learns:
                fit_for_all(scm, self.plain(log, 256), self.scm_steps, self.running, shown=False)
            self.sampler = Counterfactuals(scm.to(self.module.device).eval(), self.transitions[:steps], self.recipe)
        self._modelled = steps
