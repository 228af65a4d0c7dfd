"""The log with noise on its states: augmentation with no model."""

from dataclasses import replace
from typing import Any

import torch

from cfrl_lightning.core.errors import require_positive
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.datamodules.offline import OfflineDataModule


class StateNoiseDataModule(OfflineDataModule):
    """Adds fresh Gaussian noise to the observation and the next observation of each logged transition.

    Args:
        spread: The noise's standard deviation, as a share of each column's.
    """

    def __init__(self, spread: float = 0.1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        require_positive(spread=spread)
        self.spread = spread

    def draw(self, count: int) -> Transitions:
        rows = super().draw(count)
        before, after = (s + self.spread * torch.randn_like(s) for s in (rows.observation, rows.next_observation))
        return replace(rows, observation=before, next_observation=after)
