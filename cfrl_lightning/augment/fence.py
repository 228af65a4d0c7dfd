"""Pessimism about states far from anything logged."""

import torch
from torch import Tensor

from cfrl_lightning.core.transitions import Outcome, Transitions

_STRETCH = 100


class Fence:
    """A box round the logged observations. A generated step that leaves it ends its episode badly.

    The log cannot say what lies out there, such as a limit that no logged episode reached.

    Args:
        margin: How far the box reaches past each column's logged range, as a share of that range.
    """

    def __init__(self, logged: Transitions, margin: float) -> None:
        ranges = [states.aminmax(dim=0) for states in (logged.observation, logged.next_observation)]
        low, high = torch.minimum(ranges[0].min, ranges[1].min), torch.maximum(ranges[0].max, ranges[1].max)
        reach = margin * (high - low) + 1e-3
        self.low, self.high = low - reach, high + reach
        self.worst = _worst_stretch(logged.reward)

    def __call__(self, outcome: Outcome) -> Outcome:
        inside = outcome.next_observation.nan_to_num().clamp(self.low, self.high)
        left = (inside != outcome.next_observation).any(-1) & (outcome.terminated == 0)
        return Outcome(inside, outcome.reward + left * self.worst, outcome.terminated + left)


def _worst_stretch(reward: Tensor) -> Tensor:
    """The lowest total of any hundred logged rewards in a row, or 0 if that is lower.

    Where rewards are costs, ending an episode for free would be a prize.
    """
    return reward.unfold(0, min(_STRETCH, len(reward)), 1).sum(-1).min().clamp(max=0)
