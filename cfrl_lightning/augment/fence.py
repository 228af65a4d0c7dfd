"""Caution about states far from anything logged."""

import torch
from torch import Tensor

from cfrl_lightning.core.transitions import Outcome, Transitions

_STRETCH = 100
"""The steps over which a policy plans."""

_DRIFT = 3 * _STRETCH**0.5
"""How far noise alone can carry a state in that many steps, in units of one step's noise."""


class Fence:
    """Keeps a policy near the log, which cannot say what lies beyond, such as a limit that no episode reached.

    A generated step that leaves a box round the logged observations ends its episode badly. Where the only
    reward is for lasting, all safe states tie and nothing would stop a slow drift to that edge, so the chance
    of an end also rises smoothly toward it. Neither rule counts a distance that noise alone covers.
    A reward is held within the logged range, widened each way by itself.

    Args:
        noise: The standard deviation of each next observation, given the state and the action.
        margin: How far the box reaches past each column's logged range, as a share of that range.
        hazard: The chance of an end for each column at the box's edge. It falls as the square of the distance.
    """

    def __init__(self, logged: Transitions, noise: Tensor, margin: float, hazard: float) -> None:
        ranges = [states.aminmax(dim=0) for states in (logged.observation, logged.next_observation)]
        low, high = torch.minimum(ranges[0].min, ranges[1].min), torch.maximum(ranges[0].max, ranges[1].max)
        reach = margin * (high - low) + _DRIFT * noise + 1e-3
        self.low, self.high = low - reach, high + reach
        quartiles = logged.thin(100_000).observation.quantile(noise.new_tensor([0.25, 0.75]), dim=0)
        self.safe_low, self.safe_high = quartiles[0] - _DRIFT * noise, quartiles[1] + _DRIFT * noise
        low, high = logged.reward.aminmax()
        self.rewards = low - (high - low), high + (high - low)
        self.worst = _worst_stretch(logged.reward)
        self.hazard = hazard if _pays_for_lasting(logged) else 0.0

    def __call__(self, outcome: Outcome) -> Outcome:
        state = outcome.next_observation.nan_to_num().clamp(self.low, self.high)
        left = (state != outcome.next_observation).any(-1) * (1 - outcome.terminated)
        terminated = outcome.terminated + left
        if self.hazard:
            above = (state - self.safe_high) / (self.high - self.safe_high)
            below = (state - self.safe_low) / (self.low - self.safe_low)
            chance = self.hazard * torch.maximum(above, below).relu().square().sum(-1)
            terminated = (terminated + chance).clamp(max=1)
        return Outcome(state, outcome.reward.nan_to_num().clamp(*self.rewards) + left * self.worst, terminated)


def _worst_stretch(reward: Tensor) -> Tensor:
    """The lowest total of a stretch of logged rewards, or 0 if that is lower.

    Where rewards are costs, ending an episode for free would be a prize.
    """
    return reward.unfold(0, min(_STRETCH, len(reward)), 1).sum(-1).min().clamp(max=0)


def _pays_for_lasting(logged: Transitions) -> bool:
    """Whether episodes end, and every step before the end earns the same, which no end beats."""
    best, going = logged.reward.max(), logged.terminated == 0
    return bool(best >= 0 and not going.all() and (logged.reward[going] == best).all())
