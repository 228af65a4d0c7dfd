"""Implicit Q-learning (Kostrikov et al., 2022)."""

from typing import Any

import torch

from cfrl_lightning.agents.actor_critic import ActorCritic
from cfrl_lightning.core.errors import require, require_positive
from cfrl_lightning.core.schema import ActionKind
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.nets.actors import imitator
from cfrl_lightning.nets.mlp import mlp
from cfrl_lightning.training.module import Metrics


class IQL(ActorCritic):
    """IQL, for continuous or discrete actions. It values no action but those in its batches.

    With the advantage A = min Q⁻(s, a) − V(s), V minimises |τ − 1(A < 0)|·A², the critics regress on
    r + γ(1 − d)·V(s′), and the actor minimises −exp(βA)·log π(a | s).

    Args:
        expectile: τ. At 0.5, V is the behaviour's value; toward 1, that of its best actions.
        sharpness: β, for advantages in units of a typical reward.
        max_weight: The cap on exp(βA).
        actions: With `auto`, one column of words or of a few whole numbers is discrete.
    """

    action_kind = "auto"

    def __init__(
        self,
        expectile: float = 0.7,
        sharpness: float = 3.0,
        max_weight: float = 100.0,
        actions: ActionKind = "auto",
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        require(0 < expectile < 1, f"expectile must be between 0 and 1, not {expectile}")
        require_positive(sharpness=sharpness, max_weight=max_weight)

    def build(self) -> None:
        observations, _, hidden_sizes = self.sizes
        self.assemble(imitator(self.schema, hidden_sizes))
        self.v = mlp(observations, hidden_sizes, 1)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.optimizer(self.q, self.v, self.actor)

    def update(self, batch: Transitions) -> Metrics:
        settings, batch = self.hparams, batch.by_action()
        state, action = batch.observation[:, None], batch.action
        v = self.v(batch.observation)
        with torch.no_grad():
            y = self.backup(batch, self.v(batch.next_observation).squeeze(-1))
            value = self.target(state, action).amin(0)
        advantage = value - v  # [batch, K]
        with torch.no_grad():
            side = torch.where(advantage < 0, 1 - settings["expectile"], settings["expectile"])
            weight = (settings["sharpness"] * advantage).exp().clamp(max=settings["max_weight"])

        td = (self.q(state, action) - y).square().mean(0)
        expectile = side * advantage.square()
        imitation = -weight * self.actor.log_prob(state, action)
        self.minimize((td + expectile + imitation).flatten() @ batch.weight.flatten() / len(batch))
        self.follow()
        return {"td_loss": td, "value_loss": expectile, "actor_loss": imitation, "q": value}
