"""Opening a trained policy."""

from pathlib import Path

import gymnasium as gym
import numpy as np

from cfrl_lightning.agents import Agent
from cfrl_lightning.agents.policy import Policy
from cfrl_lightning.core.errors import InputError, located, needs_extra, require
from cfrl_lightning.evaluation.rollouts import Act
from cfrl_lightning.training.checkpoint import KEY, read_checkpoint
from cfrl_lightning.training.loading import revive


def load_policy(ckpt_path: str | Path, trust: bool = False) -> Policy:
    """The policy in an agent's checkpoint. Its `act` maps a NumPy batch of observations to actions.

    Args:
        ckpt_path: The checkpoint.
        trust: Import classes that it names outside this package and Lightning.
    """
    checkpoint = read_checkpoint(ckpt_path)
    with located(ckpt_path):
        module = revive(checkpoint[KEY]["module"], checkpoint["state_dict"], trust)
        if not isinstance(module, Agent):
            raise InputError(f"it holds a {type(module).__name__}, which is an SCM and has no policy")
    return Policy(module).eval()


def load_onnx(path: Path, env: gym.Env) -> Act:
    """An ONNX policy, from `observation` to `action`, that can act in the environment."""
    with needs_extra("export"):
        import onnxruntime

    def act(observations: np.ndarray) -> np.ndarray:
        return session.run(["action"], {"observation": observations.astype(np.float32)})[0]

    with located(path):
        require(path.is_file(), "no such file")
        try:
            session = onnxruntime.InferenceSession(path)
            action = act(np.zeros((1, gym.spaces.flatdim(env.observation_space))))[0]
        except Exception as error:  # onnxruntime's errors have no narrower base.
            raise InputError(f"not a policy for this environment: {error}") from None
        discrete = isinstance(env.action_space, gym.spaces.Discrete)
        fits = env.action_space.contains(action) if discrete else action.shape == env.action_space.shape
        require(fits, f"it returns actions such as {action}, and the environment takes {env.action_space}")
    return act
