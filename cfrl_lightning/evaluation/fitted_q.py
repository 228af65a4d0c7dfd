"""Fitted Q evaluation (Le et al., 2019), by ridge regression on random features."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from cfrl_lightning.core.log import Log
from cfrl_lightning.core.transitions import Outcome
from cfrl_lightning.evaluation.reruns import for_members, scaled_actions
from cfrl_lightning.evaluation.rollouts import Act
from cfrl_lightning.scm.halves import Halves

_FEATURES, _ROWS, _EPISODES = 256, 10_000, 2_000
_RIDGE, _SETTLED = 1.0, 1e-4


class FittedQ:
    """With h steps to go, Qₕ(s, a) regresses on r + (1 − d)·Qₕ₋₁(s′, π(s′)), held to what h − 1 rewards can total."""

    def __init__(self, models: Halves, log: Log, cuts: np.ndarray) -> None:
        rng = np.random.default_rng(0)
        steps = rng.permutation(np.flatnonzero(log.usable))[:_ROWS]
        episodes = rng.permutation(log.episodes)[:_EPISODES]
        self.models, self.rows, self.cuts = models, models.scaled(log, steps), torch.from_numpy(cuts[episodes])
        self.starts = models.scaled(log, log.firsts[episodes]).observation
        self.unseen = torch.from_numpy(~models.seen(log)[log.episode[steps]])

        narrow, wide = models.cause_sizes
        self.frequencies = torch.randn(_FEATURES, wide) * torch.logspace(-0.3, 0.5, _FEATURES)[:, None] / narrow**0.5
        self.frequencies[:, narrow:] *= 0.3  # Neighbouring doses should look alike.
        self.phases = 2 * torch.pi * torch.rand(_FEATURES)
        taken = self._features(self.rows.observation, self.rows.action).double()
        ridge = torch.diag(F.pad(taken.new_full((taken.shape[1] - 1,), _RIDGE), (0, 1)))
        self.regression = torch.linalg.solve(taken.T @ taken + ridge, taken.T).float()

    def logged(self, act: Act) -> float:
        """The policy's mean return, from the logged outcomes. No model has a part in it."""
        return self._value(act, self.rows.by_action().outcome)

    def modelled(self, act: Act) -> float:
        """The same, with each logged outcome replaced by those that the models which never saw it draw."""
        rows = for_members(self.rows)
        drawn = self.models.predict(rows.observation, rows.action, self.models.abduce(rows)[torch.randperm(len(rows))])
        return self._value(act, Outcome(*(part[self.unseen].unflatten(0, (len(rows), -1)) for part in drawn)))

    def _value(self, act: Act, outcomes: Outcome) -> float:
        """From `[rows, draws]` outcomes of the logged actions."""
        schema, (low, high) = self.models.schema, self.rows.reward.aminmax()
        following = torch.zeros_like(self.regression.T)
        for state, ended in zip(outcomes.next_observation.unbind(1), outcomes.terminated.unbind(1), strict=True):
            following += (1 - ended[:, None]) * self._features(state, scaled_actions(act, schema, state))
        going = (1 - outcomes.terminated).sum(1)
        following, going = following / going.clamp(min=1)[:, None], going / outcomes.reward.shape[1]
        first = self._features(self.starts, scaled_actions(act, schema, self.starts))

        reward, future, returns = outcomes.reward.mean(1), torch.zeros(len(going)), torch.zeros(len(first))
        for left in range(1, self.cuts.max() + 1):
            q, bounds = self.regression @ (reward + going * future), (left * low.clamp(max=0), left * high.clamp(min=0))
            returns = torch.where(self.cuts >= left, (first @ q).clamp(*bounds), returns)
            before, future = future, (following @ q).clamp(*bounds)
            if (future - before).abs().mean() < _SETTLED * future.abs().mean():
                break
        return returns.mean().item() * schema.reward.scale

    def _features(self, observation: Tensor, action: Tensor) -> Tensor:
        """The state and action themselves, waves of several lengths (Rahimi and Recht, 2007), and a constant."""
        causes = self.models.causes(observation, action)
        waves = F.linear(causes, self.frequencies, self.phases).cos() * (2 / _FEATURES) ** 0.5
        return F.pad(torch.cat([causes / causes.shape[-1] ** 0.5, waves], dim=-1), (0, 1), value=1)
