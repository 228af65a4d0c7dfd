"""Running policies in environments."""

from collections.abc import Callable
from contextlib import closing

import numpy as np

from cfrl_lightning.envs.making import make_vector

Act = Callable[[np.ndarray], np.ndarray]
"""A policy: `[batch, size]` observations to a batch of actions."""

GROUP = 50
"""Episodes that run together. Groups are seeded alone, so ranks can share them out and get the same score."""


def episode_returns(act: Act, env_id: str, episodes: int, seed: int, share: slice = slice(None)) -> np.ndarray:
    """The undiscounted return of each episode, from a share of the groups."""
    starts = range(0, episodes, GROUP)[share]
    groups = [_group_returns(act, env_id, min(GROUP, episodes - start), seed + start) for start in starts]
    return np.concatenate([np.zeros(0), *groups])


def _group_returns(act: Act, env_id: str, count: int, seed: int) -> np.ndarray:
    returns, running = np.zeros(count), np.ones(count, dtype=bool)
    with closing(make_vector(env_id, count)) as envs:
        observations, _ = envs.reset(seed=seed)
        while running.any():  # Only each environment's first episode counts; the rest would favour short ones.
            observations, rewards, terminated, truncated, _ = envs.step(act(observations.reshape(count, -1)))
            returns += rewards * running
            running &= ~(terminated | truncated)
    return returns
