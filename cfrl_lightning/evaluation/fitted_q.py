"""Fitted Q evaluation (Le et al., 2019), by ridge regression on random features."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from cfrl_lightning.core.log import Log
from cfrl_lightning.core.transitions import Outcome
from cfrl_lightning.evaluation.reruns import scaled_actions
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

    def __call__(self, act: Act) -> tuple[float, float]:
        """The policy's mean return from the logged outcomes, in which no model has a part, and the models' miss.

        The miss is how far that lies from the same fit to outcomes that the models draw for the same steps, less
        what chance explains. A bias of the fit itself cancels, and one of the models does not.
        """
        rows = self.rows.map(self.models.for_each)
        drawn = self.models.predict(rows.observation, rows.action, self.models.abduce(rows)[torch.randperm(len(rows))])
        unseen = Outcome(*(part[self.unseen].unflatten(0, (len(rows), -1)) for part in drawn))
        draws = map(Outcome, *(part.unbind(1) for part in unseen))
        first = self._under(act, self.starts)
        logged, *modelled = (self._value(act, first, outcome) for outcome in (self.rows.outcome, *draws))
        gap = logged - np.mean(modelled)
        return logged, np.sign(gap) * max(0, abs(gap) - 2 * np.std(modelled, ddof=1))

    def _value(self, act: Act, first: Tensor, outcome: Outcome) -> float:
        schema, (low, high) = self.models.schema, self.rows.reward.aminmax()
        following = self._under(act, outcome.next_observation)
        future, returns = torch.zeros(len(following)), torch.zeros(len(first))
        for left in range(1, self.cuts.max() + 1):
            q = self.regression @ outcome.reward.addcmul(1 - outcome.terminated, future)
            bounds = left * low.clamp(max=0), left * high.clamp(min=0)
            returns = torch.where(self.cuts >= left, (first @ q).clamp(*bounds), returns)
            before, future = future, (following @ q).clamp(*bounds)
            if (future - before).abs().mean() < _SETTLED * future.abs().mean():
                break
        return returns.mean().item() * schema.reward.scale

    def _under(self, act: Act, state: Tensor) -> Tensor:
        """The features of states and of the policy's actions in them."""
        return self._features(state, scaled_actions(act, self.models.schema, state))

    def _features(self, observation: Tensor, action: Tensor) -> Tensor:
        """The state and action themselves, waves of several lengths (Rahimi and Recht, 2007), and a constant."""
        causes = self.models.causes(observation, action)
        waves = F.linear(causes, self.frequencies, self.phases).cos() * (2 / _FEATURES) ** 0.5
        return F.pad(torch.cat([causes / causes.shape[-1] ** 0.5, waves], dim=-1), (0, 1), value=1)
