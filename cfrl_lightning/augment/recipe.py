"""The settings by which counterfactuals are drawn."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from torch import Tensor

from cfrl_lightning.augment.noise import NoiseMode
from cfrl_lightning.core.errors import require, require_positive, require_share
from cfrl_lightning.core.log import Log
from cfrl_lightning.core.transitions import Transitions

SHORT = 20
"""The steps of a short rollout, and the most states that any gives."""

_LONGEST, _WARY_HORIZON = 160, 5


@dataclass
class Recipe:
    """What goes into a batch."""

    noise: NoiseMode
    real_share: float
    rollout_share: float = 0.0
    horizon: int = 0
    exploration: float = 0.0
    margin: float | None = None
    hazard: float = 0.0
    alternatives: int = 16
    action_noise: float = 0.0
    policy_share: float = 0.0
    selector: Callable[[Transitions], Tensor] | None = None
    discount: float = 0.0

    def __post_init__(self) -> None:
        require_share(real_share=self.real_share, rollout_share=self.rollout_share)
        require_share(exploration=self.exploration, hazard=self.hazard, policy_share=self.policy_share)
        require(self.action_noise >= 0, f"action_noise must be 0 or more, not {self.action_noise}")
        require_positive(alternatives=self.alternatives)
        require(self.horizon >= 0, f"horizon must be 0 or more, not {self.horizon}")
        require(self.margin is None or self.margin >= 0, f"margin must be 0 or more, not {self.margin}")

    def cautious(self, trust: float, discrete: bool) -> Self:
        """With full trust: itself. With none: more real rows, and for continuous actions a few short rollouts.

        Those stay near the log, because the actor still imitates it. A policy that is greedy on Q would not.
        """
        real_share, rollout_share = (0.75, 0.0) if discrete else (0.5, 0.5)

        def eased(own: float, wary: float) -> float:
            return wary + trust * (own - wary)

        return replace(
            self,
            real_share=eased(self.real_share, max(self.real_share, real_share)),
            rollout_share=eased(self.rollout_share, min(self.rollout_share, rollout_share)),
            horizon=self.horizon if discrete else round(eased(self.horizon, min(self.horizon, _WARY_HORIZON))),
            action_noise=eased(self.action_noise, 0.75 * self.action_noise),
        )


def horizon_for(log: Log) -> int:
    """A better policy outlasts the logged one, and its rollouts must reach the states that it then meets."""
    return min(max(2 * len(log) // log.episodes // SHORT, 1) * SHORT, _LONGEST)


def stride(horizon: int) -> int:
    """The steps between the states that a rollout gives. Neighbours are much alike, so more rollouts teach more."""
    return max(1, -(-horizon // SHORT))
