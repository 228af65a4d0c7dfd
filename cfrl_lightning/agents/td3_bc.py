"""TD3+BC (Fujimoto and Gu, 2021)."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from cfrl_lightning.agents.actor_critic import ActorCritic
from cfrl_lightning.core.errors import require_positive
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.nets.actors import deterministic
from cfrl_lightning.training.module import Metrics


class TD3BC(ActorCritic):
    """TD3 with a pull toward the logged action, for continuous actions.

    The critics regress on r + γ(1 − d)·min Q⁻(s′, π⁻(s′) + ε). The actor minimises
    (π(s) − a)² − α·Q₁(s, π(s)) / mean |Q₁|, where the first term is over the logged rows. It fades as they fall below
    half of the batch.

    Args:
        alpha: α. Higher trusts the critic more, and the log less.
        smoothing: The spread of ε, as a share of half the action's range.
        delay: Updates of the critics for each of the actor.
    """

    def __init__(self, alpha: float = 5.0, smoothing: float = 0.2, delay: int = 2, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        require_positive(alpha=alpha, delay=delay)

    def build(self) -> None:
        self.assemble(deterministic(*self.sizes))

    def update(self, batch: Transitions) -> Metrics:
        settings, actors_turn = self.hparams, self.phase
        with torch.no_grad():
            action = smoothed(self.average(batch.next_observation), settings["smoothing"])
            future = self.target(batch.next_observation, action).amin(0)
            y = self.backup(batch, self.attainable(future, settings["discount"]))
        q = self.q(batch.observation, batch.action)
        td = F.mse_loss(q, y.expand_as(q))
        self.minimize(td)
        if not actors_turn:
            return {"td_loss": td, "q": q}

        action = self.actor(batch.observation)
        value = self.q(batch.observation, action, members=1)
        errors = batch.real * (action - batch.action).square().mean(-1)
        imitation = errors.mean() / batch.real.mean().clamp(min=self.real_share)
        self.minimize(imitation - settings["alpha"] / (value.detach().abs().mean() + 1e-6) * value.mean(), optimizer=1)
        self.follow(settings["delay"])
        return {"td_loss": td, "q": q, "imitation_loss": imitation}


def smoothed(action: Tensor, spread: float) -> Tensor:
    """An action with TD3's clipped noise, so that no narrow peak of Q is backed up."""
    return action.add(torch.randn_like(action).clamp(-2.5, 2.5), alpha=spread).clamp(-1, 1)
