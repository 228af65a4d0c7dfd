"""The simulator, behind the SCM interface."""

import numpy as np
import torch
from torch import Tensor

from cfrl_lightning.core.errors import InputError
from cfrl_lightning.core.transitions import Outcome, Transitions
from cfrl_lightning.envs.making import check_fit, make_oracle
from cfrl_lightning.scm.base import SCM
from cfrl_lightning.training.module import Metrics


class Oracle(SCM):
    """An environment's true equations. It audits learned models; an agent trained on it is not offline.

    Args:
        env: The Gymnasium id of the environment that made the log.
        settings: Any arguments of that environment, such as its gravity.
    """

    action_kind = "auto"
    learns = False

    def __init__(self, env: str, settings: dict[str, float] | None = None) -> None:
        super().__init__()
        self.save_hyperparameters(logger=False)
        self.truth = make_oracle(env, **settings or {})

    def build(self) -> None:
        check_fit(self.hparams["env"], self.schema)

    def update(self, batch: Transitions) -> Metrics:
        raise InputError("an oracle has nothing to learn")

    @property
    def noise_size(self) -> int:
        return self.truth.noise_size

    def knows(self, steps: Transitions) -> Tensor:
        """Which steps it has the truth about."""
        before, after = self._states(steps.observation), self._states(steps.next_observation)
        return steps.reward.new_tensor(self.truth.knows(before, after, steps.terminated.cpu().numpy() > 0)) > 0

    def abduce(self, steps: Transitions) -> Tensor:
        fresh = torch.randn(len(steps), self.noise_size).numpy()
        before, after = self._states(steps.observation), self._states(steps.next_observation)
        noise = self.truth.abduce(before, self._actions(steps.action), after, fresh)
        return steps.reward.new_tensor(np.where(steps.has_next[:, None].cpu().numpy(), noise, fresh))

    def predict(self, observation: Tensor, action: Tensor, noise: Tensor) -> Outcome:
        after, reward, ended = self.truth.predict(self._states(observation), self._actions(action), noise.cpu().numpy())
        scaled = self.schema.scale_observations(after), reward / self.schema.reward.scale, ended
        return Outcome(*map(observation.new_tensor, scaled))

    def _states(self, observation: Tensor) -> np.ndarray:
        return self.schema.restore_observations(observation.cpu().numpy())

    def _actions(self, action: Tensor) -> np.ndarray:
        return self.schema.restore_actions(action.cpu().numpy())
