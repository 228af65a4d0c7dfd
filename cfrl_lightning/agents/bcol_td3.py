"""BCOL on TD3."""

from typing import Any

from torch import Tensor

from cfrl_lightning.agents.bcol_continuous import BCOLContinuous
from cfrl_lightning.agents.td3_bc import smoothed
from cfrl_lightning.core.errors import require_positive
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.nets.actors import deterministic
from cfrl_lightning.training.module import Metrics


class BCOLTD3(BCOLContinuous):
    """Departures are valued at min Q⁻(s′, b, π⁻(s′, b) + ε), and the actor's value is Q₁(s, b, π(s, b)).

    In the actor's loss, π has the behaviour's spread.

    Args:
        smoothing: The spread of ε, as a share of half the action's range.
        delay: Updates of the critics for each of the actor.
    """

    def __init__(self, smoothing: float = 0.2, delay: int = 2, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        require_positive(delay=delay)

    def build(self) -> None:
        super().build()
        observations, actions, hidden_sizes = self.sizes
        self.assemble(deterministic(observations + 1, actions, hidden_sizes), heads=len(self.budgets))

    def propose(self, situation: Tensor) -> Tensor:
        return smoothed(self.average(situation), self.hparams["smoothing"])

    def update(self, batch: Transitions) -> Metrics:
        settings, actors_turn, metrics = self.hparams, self.phase, self.update_critics(batch)
        if not actors_turn:
            return metrics
        left = self.some_budgets(batch)
        action = self.actor(self.situation(batch.observation, left))
        value = self.budgets.at(self.q(batch.observation, action, members=1)[0], left)
        logged = self.budgets.at(metrics["q"][0], left)
        loss = self.actor_loss(value, logged, self.behaviour.log_density(action - batch.action))
        self.minimize(loss, optimizer=1)
        self.follow(settings["delay"])
        return metrics | {"actor_loss": loss}
