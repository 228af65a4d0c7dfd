"""The true structural causal model of an environment."""

from typing import Protocol

import numpy as np


class Oracle(Protocol):
    """What an environment offers as its `oracle` attribute. Arrays are in its own units, a row a step."""

    noise_size: int

    def knows(self, observation: np.ndarray, next_observation: np.ndarray, terminated: np.ndarray) -> np.ndarray:
        """Which steps depend on nothing that the observation hides, apart from their noise."""
        ...

    def abduce(
        self, observation: np.ndarray, action: np.ndarray, next_observation: np.ndarray, fresh: np.ndarray
    ) -> np.ndarray:
        """Standard normal noise that explains the steps. `fresh` noise fills in what they leave open."""
        ...

    def predict(
        self, observation: np.ndarray, action: np.ndarray, noise: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The next observation, the reward and whether the episode ends."""
        ...
