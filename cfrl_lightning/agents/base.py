"""The base of every agent."""

from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cfrl_lightning.core.cuts import cuts
from cfrl_lightning.core.log import Log
from cfrl_lightning.core.schema import Schema
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.nets.actors import Categorical, Normal
from cfrl_lightning.training.module import Module

_FAR = 100


class Agent(Module):
    """A module that learns a policy from batches of transitions, real or not."""

    group = "train"
    real_share = 0.5
    """The share of logged rows that suits it in a batch with counterfactuals."""

    imitates = False
    """Whether it models the logged behaviour, which only logged rows show."""

    farthest = _FAR
    """The most steps that it plans ahead, if the log is to choose its discount."""

    def prepare(self, log: Log, schema: Schema | None = None) -> None:
        if None in self.hparams.values():
            self.hparams.update({k: v for k, v in self.suited_to(log).items() if self.hparams.get(k, 0) is None})
        super().prepare(log, schema)

    def suited_to(self, log: Log) -> dict[str, float]:
        """The values of the settings that can be left as null."""
        return {"discount": 1 - 1 / self._steps_ahead(log)}

    def _steps_ahead(self, log: Log) -> float:
        """As far as the log's episodes are followed, up to 100 steps, or up to `farthest` where they are long.

        To plan further would make an early end, however bad, look better than many steps of small costs.
        """
        followed, most = float(np.median(cuts(log))), float(np.clip(2 * len(log) / log.episodes, _FAR, self.farthest))
        # Episodes of one step are loose transitions, and say nothing of how long the task is.
        return followed if 1 < followed < most else most

    def restore(self, description: dict[str, Any], weights: dict[str, Any]) -> None:
        self.hparams.update({k: description["init_args"].get(k) for k, v in self.hparams.items() if v is None})
        super().restore(description, weights)

    def on_train_start(self) -> None:
        super().on_train_start()
        self._rewards = torch.zeros(2, device=self.device).unbind()

    def on_train_batch_start(self, block: Transitions, _: int) -> None:
        reward, (low, high) = self.schema.reward, block.reward.aminmax()
        self._rewards[0].copy_(low.clamp(max=min(0, reward.scaled(reward.low))))
        self._rewards[1].copy_(high.clamp(min=max(0, reward.scaled(reward.high))))

    def attainable(self, value: Tensor, discount: float) -> Tensor:
        """Hold a bootstrapped value within what the rewards can add up to. No true value is changed."""
        low, high = self._rewards
        return value if discount == 1 else value.clamp(low / (1 - discount), high / (1 - discount))

    def explore(self, observation: Tensor) -> Tensor:
        """The action to try in an environment that it learns from: its own, disturbed."""
        return disturbed(self.act(observation), len(self.schema.labels), chance=0.1, spread=0.1)

    @abstractmethod
    def act(self, observation: Tensor) -> Tensor:
        """The deterministic action for scaled observations: a label's index, or numbers in [-1, 1]."""


def disturbed(action: Tensor, labels: int, chance: float | Tensor, spread: float) -> Tensor:
    """`[rows]` actions, each replaced at random with some chance. Continuous ones also get Gaussian noise."""
    replaced = torch.rand(len(action), device=action.device) < chance
    if labels:
        return torch.where(replaced, torch.randint_like(action, labels), action)
    near = action.add(torch.randn_like(action), alpha=spread).clamp(-1, 1)
    return torch.where(replaced[:, None], 2 * torch.rand_like(action) - 1, near)


def imitation_loss(policy: Categorical | Normal, batch: Transitions) -> Tensor:
    """−log π(a | s) over the logged rows of a batch."""
    batch = batch.by_action()
    weight = batch.weight * batch.real
    return -(weight * policy.log_prob(batch.observation[:, None], batch.action)).sum() / weight.sum().clamp(min=1)


def next_action(behaviour: Categorical | Normal, batch: Transitions) -> Tensor:
    """The logged a′, or one drawn from the behaviour's model where none was logged."""
    drawn = behaviour.sample(batch.next_observation)
    logged = batch.has_next_action > 0
    return torch.where(logged if logged.ndim == drawn.ndim else logged[..., None], batch.next_action, drawn)
