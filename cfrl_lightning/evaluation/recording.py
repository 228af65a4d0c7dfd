"""Recording episodes from an environment."""

from collections.abc import Iterator
from dataclasses import dataclass

import gymnasium as gym
import numpy as np

from cfrl_lightning.core.errors import require, require_positive
from cfrl_lightning.core.log import Log
from cfrl_lightning.datasets.episodes import Episode, log_of_episodes
from cfrl_lightning.envs.making import make
from cfrl_lightning.evaluation.rollouts import Act


def record(env: gym.Env, episodes: int, seed: int, act: Act | None = None, epsilon: float = 0.0) -> Iterator[Episode]:
    """Play episodes under a policy that acts at random with chance `epsilon`, or wholly at random."""
    require_positive(episodes=episodes)
    require(seed >= 0, f"the seed must be 0 or more, not {seed}")
    rng = np.random.default_rng(seed)
    env.action_space.seed(int(rng.integers(2**31)))
    for _ in range(episodes):
        observations = [env.reset(seed=int(rng.integers(2**31)))[0]]
        actions, rewards, terminated, truncated = [], [], False, False
        while not (terminated or truncated):
            if act is None or rng.random() < epsilon:
                actions.append(env.action_space.sample())
            else:
                actions.append(act(np.reshape(observations[-1], (1, -1)))[0])
            observation, reward, terminated, truncated, _ = env.step(actions[-1])
            observations.append(observation)
            rewards.append(float(reward))
        yield Episode(np.array(observations), np.array(actions), np.array(rewards), bool(terminated))


@dataclass
class RandomPlay:
    """A log of random actions, recorded in memory when the run starts.

    Args:
        env: A Gymnasium id.
        episodes: How many episodes to play.
    """

    env: str
    episodes: int = 250

    def log(self, seed: int) -> Log:
        with make(self.env) as env:
            episodes = list(record(env, self.episodes, seed))
        return log_of_episodes(episodes, env.action_space, f"random play in {self.env}")
