"""CartPole-SD: CartPole with eleven forces, execution noise and state noise (Lu et al., 2020)."""

from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

GRAVITY, TOTAL_MASS, POLE_MASS, HALF_LENGTH, MAX_FORCE, SECONDS = 9.8, 1.1, 0.1, 0.5, 10.0, 0.02
MAX_POSITION, MAX_ANGLE = 2.4, np.deg2rad(12)
BOUNDS = np.array([4.8, np.inf, 0.418, np.inf])
ACTIONS = 11


def euler_step(state: np.ndarray, force: np.ndarray) -> np.ndarray:
    """Advance `[..., (x, ẋ, θ, θ̇)]` by one step of the cart-pole equations."""
    _, speed, angle, spin = np.moveaxis(state, -1, 0)
    sin, cos = np.sin(angle), np.cos(angle)
    push = (force + POLE_MASS * HALF_LENGTH * spin**2 * sin) / TOTAL_MASS
    turning = (GRAVITY * sin - cos * push) / (HALF_LENGTH * (4 / 3 - POLE_MASS * cos**2 / TOTAL_MASS))
    acceleration = push - POLE_MASS * HALF_LENGTH * turning * cos / TOTAL_MASS
    return state + SECONDS * np.stack([speed, acceleration, spin, turning], axis=-1)


@dataclass(frozen=True)
class Dynamics:
    """The equations of CartPole-SD. The noise is five standard normals: the action's, then the state's.

    Args:
        action_noise: Standard deviation of the executed action, on its scale of 0 to 1.
        state_noise: Standard deviation added to each state variable, after the check for an end.
        sensor_only: Show the state noise to the agent, but do not feed it back into the physics.
        full_push: Push as CartPole-v1 does, with full force: right for actions above 5, or else left.
    """

    action_noise: float = 0.05
    state_noise: float = 0.05
    sensor_only: bool = False
    full_push: bool = False
    noise_size = 5

    def step(self, state: np.ndarray, action: Any, noise: np.ndarray) -> tuple[np.ndarray, ...]:
        """The next state, its observation, and whether the episode ends."""
        clean = self._move(state, action, noise[..., 0])
        ended = (np.abs(clean[..., 0]) > MAX_POSITION) | (np.abs(clean[..., 2]) > MAX_ANGLE)
        seen = np.clip(clean + self.state_noise * noise[..., 1:], -BOUNDS, BOUNDS)
        return clean if self.sensor_only else seen, seen.astype(np.float32), ended

    def predict(
        self, observation: np.ndarray, action: np.ndarray, noise: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        _, seen, ended = self.step(observation, action, noise)
        return seen, np.ones(ended.shape), ended

    def knows(self, observation: np.ndarray, next_observation: np.ndarray, terminated: np.ndarray) -> np.ndarray:
        return np.ones(len(observation), dtype=bool)

    def abduce(
        self, observation: np.ndarray, action: np.ndarray, next_observation: np.ndarray, fresh: np.ndarray
    ) -> np.ndarray:
        """Sample the noise from its posterior.

        Four numbers cannot fix five. But the step is linear in the force, so every sample gives the
        same counterfactuals: the true ones.
        """
        expected = self._move(observation, action, 0.0)
        slope = (self._move(observation, action, 1.0) - expected) / self.state_noise
        residual = (next_observation - expected) / self.state_noise
        precision = 1 + np.square(slope).sum(-1, keepdims=True)
        execution = (slope * residual).sum(-1, keepdims=True) / precision + fresh[..., :1] / np.sqrt(precision)
        return np.concatenate([execution, residual - slope * execution], axis=-1)

    def _move(self, state: np.ndarray, action: Any, noise: Any) -> np.ndarray:
        level = action > ACTIONS // 2 if self.full_push else action / (ACTIONS - 1)
        return euler_step(state, (2 * (level + self.action_noise * noise) - 1) * MAX_FORCE)


def _spaces() -> tuple[gym.spaces.Box, gym.spaces.Discrete]:
    bounds = np.minimum(BOUNDS, np.finfo(np.float32).max).astype(np.float32)
    return gym.spaces.Box(-bounds, bounds), gym.spaces.Discrete(ACTIONS)


def _start(rng: np.random.Generator, *count: int) -> np.ndarray:
    return rng.uniform(-0.05, 0.05, (*count, 4))


class CartPoleSD(gym.Env[np.ndarray, Any]):
    """One CartPole-SD. It takes the arguments of `Dynamics`."""

    def __init__(self, render_mode: None = None, **settings: Any) -> None:
        self.dynamics = Dynamics(**settings)
        self.observation_space, self.action_space = _spaces()

    @property
    def oracle(self) -> Dynamics | None:
        """The true model of logged steps, where a step's observations determine its noise."""
        return self.dynamics if self.dynamics.state_noise and not self.dynamics.sensor_only else None

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self.state = _start(self.np_random)
        return self.state.astype(np.float32), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        self._before, self._noise = self.state, self.np_random.standard_normal(Dynamics.noise_size)
        self.state, seen, ended = self.dynamics.step(self._before, action, self._noise)
        return seen, 1.0, bool(ended), False, {}

    def counterfactual(self, action: int) -> tuple[np.ndarray, float, bool]:
        """The observation, reward and end flag that the last step would have had under another action."""
        _, seen, ended = self.dynamics.step(self._before, action, self._noise)
        return seen, 1.0, bool(ended)


class CartPoleSDVector(VectorEnv):
    """Many CartPole-SDs stepped as one array."""

    def __init__(self, num_envs: int = 1, max_episode_steps: int = 500, **settings: Any) -> None:
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.num_envs, self.max_episode_steps, self.dynamics = (num_envs, max_episode_steps, Dynamics(**settings))
        self.single_observation_space, self.single_action_space = _spaces()
        self.observation_space, self.action_space = (batch_space(space, num_envs) for space in _spaces())

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self.state = _start(self.np_random, self.num_envs)
        self._steps, self._over = np.zeros(self.num_envs, dtype=int), np.zeros(self.num_envs, dtype=bool)
        return self.state.astype(np.float32), {}

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict]:
        # Both draws have a fixed size, so that two policies meet the same noise under one seed.
        noise = self.np_random.standard_normal((self.num_envs, Dynamics.noise_size))
        starts = _start(self.np_random, self.num_envs)
        self.state, seen, ended = self.dynamics.step(self.state, actions, noise)
        running = ~self._over
        self.state[self._over] = seen[self._over] = starts[self._over]
        self._steps = (self._steps + 1) * running
        terminated, truncated = ended & running, self._steps >= self.max_episode_steps
        self._over = terminated | truncated
        return seen, running.astype(float), terminated, truncated, {}
