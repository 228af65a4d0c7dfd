"""Making an environment from its id, and holding it against a log."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pkgutil import resolve_name
from typing import Any

import gymnasium as gym
import numpy as np

from cfrl_lightning.core.cuts import LONGEST_EPISODE
from cfrl_lightning.core.errors import InputError, located, needs_extra, require
from cfrl_lightning.core.flattening import flat
from cfrl_lightning.core.schema import Schema
from cfrl_lightning.envs.oracle import Oracle

_ORACLES = {"Pendulum-v1": "restarted:Pendulum", "LunarLander-v3": "lander:Lander"} | {
    f"{body}-v5": "restarted:Locomotion" for body in ("HalfCheetah", "Hopper", "Walker2d", "Ant")
}
_ROBOTICS = re.compile(r"(Point|Ant)Maze_|Adroit|Fetch|Franka|Hand[A-Z]")


def import_robotics() -> None:
    """Register Gymnasium-Robotics' environments, without the notice that it prints."""
    with needs_extra("robotics"), redirect_stderr(io.StringIO()):
        import gymnasium_robotics  # noqa: F401


@contextmanager
def _making(env_id: str) -> Iterator[None]:
    with located(f"environment {env_id}"):
        if env_id not in gym.registry and _ROBOTICS.match(env_id):
            import_robotics()
        try:
            yield
        except (gym.error.Error, ImportError, TypeError, AssertionError) as error:
            raise InputError(str(error)) from None


def make(env_id: str, **settings: Any) -> gym.Env:
    """One environment whose episodes always end, and whose observations are arrays if they were dictionaries."""
    with _making(env_id):
        env = gym.make(env_id, **settings)
    if isinstance(env.observation_space, gym.spaces.Dict):
        row = gym.spaces.Box(-np.inf, np.inf, flat(env.observation_space.sample()).shape)
        env = gym.wrappers.TransformObservation(env, flat, row)
    limited = env.spec is not None and env.spec.max_episode_steps
    return env if limited else gym.wrappers.TimeLimit(env, LONGEST_EPISODE)


def make_vector(env_id: str, count: int) -> gym.vector.VectorEnv:
    """Several environments stepped together, natively where the environment can."""
    spec = gym.registry.get(env_id)
    if spec is None or spec.vector_entry_point is None:
        return gym.vector.SyncVectorEnv([lambda: make(env_id)] * count)
    with _making(env_id):
        return gym.make_vec(env_id, count)


def check_fit(env_id: str, schema: Schema) -> None:
    """Refuse an environment that cannot run a policy learned from the schema's log."""
    with make(env_id) as env, located(f"environment {env_id} does not fit the log"):
        seen, space = env.observation_space, env.action_space
        require(seen.is_np_flattenable and seen.shape is not None, f"it observes {seen}, not an array")
        size, logged = int(np.prod(seen.shape or ())), len(schema.observations)
        require(size == logged, f"it has {size} observations and the log has {logged}")
        if schema.labels:
            fits = isinstance(space, gym.spaces.Discrete) and all(map(space.contains, schema.label_numbers))
            require(fits, f"it takes {space} and the log has the actions {schema.labels}")
        else:
            fits = isinstance(space, gym.spaces.Box) and space.shape == (len(schema.actions),)
            require(fits, f"it takes {space} and the log has {len(schema.actions)} continuous actions")


def make_oracle(env_id: str, **settings: Any) -> Oracle:
    """The true model that an environment offers, or that this package has for it."""
    env = make(env_id, **settings).unwrapped
    own = env.spec and _ORACLES.get(env.spec.id)
    oracle = resolve_name(f"cfrl_lightning.envs.{own}")(env) if own else getattr(env, "oracle", None)
    if oracle is None:
        raise InputError(f"environment {env_id} has no oracle")
    return oracle
