"""Oracles for Gymnasium's tasks: the simulator itself, put into the state that an observation shows."""

from typing import Any

import numpy as np


class Restarted:
    """A simulator with no noise. A subclass says how to `place` it."""

    noise_size = 0

    def __init__(self, env: Any) -> None:
        self.env = env
        env.reset(seed=0)

    def place(self, observation: np.ndarray, noise: np.ndarray) -> None:
        raise NotImplementedError

    def knows(self, observation: np.ndarray, next_observation: np.ndarray, terminated: np.ndarray) -> np.ndarray:
        return np.ones(len(observation), dtype=bool)

    def abduce(
        self, observation: np.ndarray, action: np.ndarray, next_observation: np.ndarray, fresh: np.ndarray
    ) -> np.ndarray:
        return fresh

    def predict(
        self, observation: np.ndarray, action: np.ndarray, noise: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        after, reward, ended = np.empty_like(observation), np.empty(len(action)), np.empty(len(action), dtype=bool)
        for row, state in enumerate(observation.astype(float)):
            self.place(state, noise[row])
            after[row], reward[row], ended[row], _, _ = self.env.step(action[row])
        return after, reward, ended


class Pendulum(Restarted):
    def place(self, observation: np.ndarray, noise: np.ndarray) -> None:
        cos, sin, spin = observation
        self.env.state = np.array([np.arctan2(sin, cos), spin])


class Locomotion(Restarted):
    """HalfCheetah, Hopper, Walker2d or Ant. The place on the floor is not observed, and does not matter."""

    def place(self, observation: np.ndarray, noise: np.ndarray) -> None:
        model, hidden = self.env.model, self.env.observation_structure["skipped_qpos"]
        state = np.concatenate([np.zeros(hidden), observation])
        self.env.set_state(state[: model.nq], state[model.nq : model.nq + model.nv])

    def knows(self, observation: np.ndarray, next_observation: np.ndarray, terminated: np.ndarray) -> np.ndarray:
        """Hopper and Walker2d clip the speeds that they show at 10."""
        return ~np.isclose(np.abs(observation), 10, atol=1e-4).any(-1)
