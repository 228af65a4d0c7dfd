"""Judging each counterfactual by how far an ensemble of models disagrees about it."""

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

_DOUBTED, _LOST, _HOPELESS = (0.2, 0.5), (0.7, 1.4), 100.0
"""The errors over which a step's doubt rises from 0 to 1, and those over which a state becomes unknown ground."""

_OFF_SUPPORT = 3.0
"""Held-out steps cannot calibrate the spread where the log has none like them, so it counts so many times over."""

_USUAL = 0.98
"""The quantile at which the effects of actions are capped, so that a few jolts do not set the scale."""


class Acceptance:
    """Keeps, discounts or drops a generated step by the error to expect in it, as a share of what an action changes.

    That error is the members' spread, scaled to match the model's lasting error on held-out episodes.

    Attributes:
        monotony: How the logged behaviour varies too little for any counterfactual to be believed, if it does.
    """

    def __init__(self, scm: SCM, ensemble: Ensemble, log: Log, logged: Transitions) -> None:
        self.scm, self.ensemble = scm, ensemble
        self.monotony = support(log, discrete=bool(scm.schema.labels)).monotony
        self.weights = self._weights(logged)
        steps = log.split(ensemble.held_out, ensemble.stretches)[1][:CHUNK]
        held = scm.ordinary(Transitions.of(log, scm.schema, steps)).to(logged.reward.device)
        variance = self._variance(held.observation, held.action).mean().clamp(min=1e-12)
        self.weights *= (_lasting_error(scm, held, log.goes_on(steps), self.weights) / variance).clamp(min=1)

    def __call__(self, drawn: Transitions) -> Transitions:
        """A state's doubt is its chance of being dropped. An outcome that stays loses its doubt in typical rewards."""
        doubt = self.of(drawn)
        kept = doubt.mean(1) <= torch.rand(len(doubt), device=doubt.device)
        return replace(drawn, reward=drawn.reward - doubt.view_as(drawn.reward))[kept]

    def of(self, drawn: Transitions) -> Tensor:
        """The doubt of each `[rows, actions]` outcome."""
        return self.doubt(*drawn.pairs()).view(drawn.by_action().reward.shape)

    def doubt(self, observation: Tensor, action: Tensor) -> Tensor:
        """For `[rows]` steps: 0 where the model is sure, up to 1 where it is of no use."""
        return _ramp(self._error(observation, action), *_DOUBTED)

    def lost(self, states: Tensor, actions: Tensor) -> Tensor:
        """For each state: 0 if the model can say what one of its actions does, up to 1 if it has no idea of any."""
        lost = states.new_ones(len(states))
        for action in actions.unbind(1):
            if len(rows := lost.nonzero()[:, 0]):
                lost[rows] = lost[rows].minimum(_ramp(self._error(states[rows], action[rows]), *_LOST))
        return lost

    def _error(self, observation: Tensor, action: Tensor) -> Tensor:
        if self.monotony:
            return observation.new_full((len(observation),), _HOPELESS)
        error = self._variance(observation, action).sqrt()
        return torch.where(self.scm.supports(observation, action), error, _OFF_SUPPORT * error).nan_to_num(_HOPELESS)

    def _weights(self, logged: Transitions) -> Tensor:
        """For each column of an outcome, one over the variance that random actions give the next observation.

        The reward's includes its own, which is all there is if nothing follows a step.
        """
        rows, labels = logged.sample(CHUNK // self.ensemble.members), len(self.scm.schema.labels)
        tried = [self._typical(rows.observation, disturbed(rows.action, labels, 1, 0)).mean(1) for _ in range(2)]
        change = (tried[0] - tried[1]).square() / 2
        effect = change.minimum(change.quantile(_USUAL, dim=0)).mean(0)
        moved = effect[:-1].sum() if rows.has_next.any() else effect.new_tensor(torch.inf)
        return 1 / torch.stack([*[moved] * len(effect[:-1]), effect.sum()]).clamp(min=1e-12)

    def _variance(self, observation: Tensor, action: Tensor) -> Tensor:
        members = self.ensemble.members
        parts = map(self._typical, observation.split(CHUNK // members), action.split(CHUNK // members))
        squares = torch.cat([(part - part.mean(1, keepdim=True)).square().sum(1) for part in parts])
        return squares @ self.weights / (members - 1)

    def _typical(self, observation: Tensor, action: Tensor) -> Tensor:
        """`[rows, members, columns]`."""
        return _columns(self.ensemble.typical(self.ensemble.for_each(observation), self.ensemble.for_each(action)))


def _ramp(error: Tensor, low: float, high: float) -> Tensor:
    return ((error - low) / (high - low)).clamp(0, 1)


def _columns(outcome: Outcome) -> Tensor:
    return torch.cat([outcome.next_observation, outcome.reward[..., None]], dim=-1)


def _lasting_error(scm: SCM, steps: Transitions, goes_on: np.ndarray, weights: Tensor) -> Tensor:
    """The mean square of the part of a step's residual that the next step repeats, less two standard errors.

    Noise does not repeat. A wrong mechanism does, and so does an unlogged cause, on which members may well agree.
    """
    typical = scm.typical(steps.observation, steps.action)
    residual = (_columns(steps.outcome) - _columns(typical)) * steps.has_next[:, None]
    repeated = (residual[:-1] * residual[1:] @ weights)[np.flatnonzero(goes_on)]
    return repeated.mean() - 2 * repeated.std() / len(repeated) ** 0.5 if len(repeated) > 1 else residual.new_zeros(())
