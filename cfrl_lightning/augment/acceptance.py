"""Keeping, discounting or dropping each counterfactual, by how far an ensemble doubts it."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from cfrl_lightning.agents.base import disturbed
from cfrl_lightning.core.log import Log
from cfrl_lightning.core.transitions import Outcome, Transitions
from cfrl_lightning.evaluation.support import support
from cfrl_lightning.scm.base import CHUNK, SCM
from cfrl_lightning.scm.ensemble import Ensemble

_SURE, _USELESS = 0.2, 0.5
_OFF_SUPPORT = 3.0
"""Held-out steps cannot calibrate the spread where the log has none like them, so it counts so many times over."""


class Acceptance:
    """A step's doubt follows the error to expect of the model there, as a share of what an action changes.

    That error is the ensemble's spread, scaled up to match the model's lasting error on held-out episodes.

    Attributes:
        monotony: How the logged behaviour varies too little for any counterfactual to be believed, if it does.
    """

    def __init__(self, scm: SCM, ensemble: Ensemble, log: Log, logged: Transitions) -> None:
        self.scm, self.ensemble = scm, ensemble
        self.monotony = support(log, discrete=bool(scm.schema.labels)).monotony
        steps = log.split(ensemble.held_out)[1][:CHUNK]
        held = Transitions.of(log, scm.schema, steps).to(logged.reward.device)
        variance = self._variance(held.observation, held.action).mean().clamp(min=1e-12)
        self.scale = (_lasting_error(scm, held, log.goes_on(steps)) / variance).clamp(min=1) / self._effect(logged)

    def __call__(self, drawn: Transitions) -> Transitions:
        """A state's doubt is its chance of being dropped. An outcome that stays loses its doubt in typical rewards."""
        doubt = self.of(drawn)
        kept = doubt.mean(1) <= torch.rand(len(doubt), device=doubt.device)
        return replace(drawn, reward=drawn.reward - doubt.view_as(drawn.reward))[kept]

    def of(self, drawn: Transitions) -> Tensor:
        """The doubt of each `[rows, actions]` outcome."""
        action = drawn.by_action().action
        states = drawn.observation.repeat_interleave(action.shape[1], dim=0)
        return self.doubt(states, action.flatten(0, 1)).view(action.shape[:2])

    def doubt(self, observation: Tensor, action: Tensor) -> Tensor:
        """For `[rows]` steps: 0 where the model is sure, up to 1 where it is of no use."""
        if self.monotony:
            return observation.new_ones(len(observation))
        error = (self.scale * self._variance(observation, action)).sqrt()
        error = torch.where(self.scm.supports(observation, action), error, _OFF_SUPPORT * error)
        return ((error - _SURE) / (_USELESS - _SURE)).nan_to_num(1).clamp(0, 1)

    def _effect(self, logged: Transitions) -> Tensor:
        """The variance that random actions give the next observation, or the reward if nothing follows a step."""
        rows, labels = logged.sample(CHUNK // self.ensemble.members), len(self.scm.schema.labels)
        tried = [self._typical(rows.observation, disturbed(rows.action, labels, 1, 0)).mean(1) for _ in range(2)]
        change = (tried[0] - tried[1])[:, slice(-1) if rows.has_next.any() else slice(-1, None)]
        return change.square().sum(-1).mean() / 2

    def _variance(self, observation: Tensor, action: Tensor) -> Tensor:
        members = self.ensemble.members
        parts = map(self._typical, observation.split(CHUNK // members), action.split(CHUNK // members))
        return torch.cat([(part - part.mean(1, keepdim=True)).square().sum((1, 2)) for part in parts]) / (members - 1)

    def _typical(self, observation: Tensor, action: Tensor) -> Tensor:
        """`[rows, members, columns]`."""
        return _columns(self.ensemble.typical(self.ensemble.for_each(observation), self.ensemble.for_each(action)))


def _columns(outcome: Outcome) -> Tensor:
    return torch.cat([outcome.next_observation, outcome.reward[..., None]], dim=-1)


def _lasting_error(scm: SCM, steps: Transitions, goes_on: np.ndarray) -> Tensor:
    """The mean square of the part of a step's residual that the next step repeats, less two standard errors.

    Noise does not repeat. A wrong mechanism does, and so does an unlogged cause, on which members may well agree.
    """
    typical = scm.typical(steps.observation, steps.action)
    residual = (_columns(steps.outcome) - _columns(typical)) * steps.has_next[:, None]
    repeated = (residual[:-1] * residual[1:]).sum(-1)[np.flatnonzero(goes_on)]
    return repeated.mean() - 2 * repeated.std() / len(repeated) ** 0.5 if len(repeated) > 1 else residual.new_zeros(())
