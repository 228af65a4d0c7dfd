"""Scoring a policy in environments."""

import torch
from lightning import Callback, LightningModule, Trainer

from cfrl_lightning.agents import Agent
from cfrl_lightning.agents.policy import Policy
from cfrl_lightning.core.errors import require, require_positive
from cfrl_lightning.envs.making import check_fit
from cfrl_lightning.evaluation.rollouts import episode_returns

_SEEDS_A_RUN = 1_000_000


class Rollouts(Callback):
    """At each validation, logs `return/<name>`: the mean return of the policy as it would be exported.

    Args:
        envs: A Gymnasium id for each name. With none, the policy is not scored.
        episodes: Episodes in each environment.
        seed: Fixes those episodes. By default the run's seed does, so a mean over runs is over more episodes too.
    """

    def __init__(self, envs: dict[str, str] | None = None, episodes: int = 100, seed: int | None = None) -> None:
        require_positive(episodes=episodes)
        require(seed is None or seed >= 0, f"the rollouts' seed must be 0 or more, not {seed}")
        self.envs, self.episodes, self.seed = envs or {}, episodes, seed

    def check(self, module: LightningModule) -> None:
        """Refuse an environment that does not fit the module's log."""
        if isinstance(module, Agent):
            for env_id in self.envs.values():
                check_fit(env_id, module.schema)

    def first_seed(self, run_seed: int) -> int:
        return (1 + run_seed) * _SEEDS_A_RUN if self.seed is None else self.seed

    def on_fit_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.check(module)

    def on_validation_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        if not isinstance(module, Agent):
            return
        share = slice(trainer.global_rank, None, trainer.world_size)
        seed = self.first_seed(trainer.datamodule.seed)  # type: ignore[attr-defined]
        for name, env_id in self.envs.items():
            returns = episode_returns(Policy(module).act, env_id, self.episodes, seed, share)
            total = trainer.strategy.reduce(torch.tensor(returns.sum(), device=module.device), reduce_op="sum")
            module.score({f"return/{name}": float(total) / self.episodes}, prog_bar=True)
