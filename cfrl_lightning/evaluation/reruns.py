"""Running a log's episodes again under a policy, in several models at once."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cfrl_lightning.core.log import Log
from cfrl_lightning.core.schema import Schema
from cfrl_lightning.evaluation.rollouts import Act, Start
from cfrl_lightning.scm.base import CHUNK
from cfrl_lightning.scm.halves import MEMBERS, Halves

_STEPS, _FEWEST, _MOST = 400_000, 100, 1_000
"""Reruns number `_STEPS` over the longest cut, within these bounds."""

_LOGGED_STEPS = 100_000


class Rerun(NamedTuple):
    """`[reruns, members]` totals over each episode."""

    returns: np.ndarray
    steps: np.ndarray
    unsupported: np.ndarray


def scaled_actions(act: Act, schema: Schema, state: Tensor) -> Tensor:
    """What a policy in the user's units does in `[..., size]` scaled states."""
    chosen = act(schema.restore_observations(state.flatten(0, -2).numpy()))
    scaled = schema.scale_actions(chosen.reshape(len(chosen), -1), schema.words)
    return torch.from_numpy(scaled).unflatten(0, state.shape[:-1])


class Reruns:
    """Some logged episodes, with the noise that each model infers behind their steps.

    Attributes:
        episode: The logged episode of each rerun. A small log's are all rerun several times.
    """

    def __init__(self, models: Halves, log: Log, cuts: np.ndarray) -> None:
        count = np.clip(_STEPS // cuts.max(), _FEWEST, _MOST)
        chosen = np.random.default_rng(0).permutation(log.episodes)[:count]
        lengths = np.minimum(log.lengths, cuts)[chosen]
        chosen = chosen[: max(_FEWEST, np.searchsorted(lengths.cumsum(), _LOGGED_STEPS))]
        lengths = lengths[: len(chosen)]
        offsets = lengths.cumsum() - lengths
        steps = np.arange(lengths.sum()) + np.repeat(log.firsts[chosen] - offsets, lengths)
        logged = models.scaled(log, steps).map(models.for_each)
        self.models, self.known = models, torch.from_numpy(log.usable[steps])
        self.noise = torch.cat([models.abduce(part) for part in logged.split(CHUNK // MEMBERS)])
        self.pool = self.known.nonzero()[:, 0]

        repeated = np.tile(np.arange(len(chosen)), max(1, count // len(chosen)))
        self.episode = chosen[repeated]
        self.first, self.length = torch.from_numpy(offsets[repeated]), torch.from_numpy(lengths[repeated])
        self.cut, self.starts = torch.from_numpy(cuts[self.episode]), logged.observation[self.first]
        low, high = torch.tensor([v.span for v in models.schema.observations]).T
        self.box = 2 * low - high, 2 * high - low  # A model can run away where it has no evidence.

    def __call__(self, start: Start, own_noise: bool = True) -> Rerun:
        """Each step has its logged noise while that lasts, and then that of a random logged step."""
        act, models, state = start(), self.models, self.starts.clone()
        running, totals = torch.ones(state.shape[:2]), torch.zeros(*state.shape[:2], 3)
        for step in range(self.cut.max()):
            if not len(rows := (running.any(1) & (step < self.cut)).nonzero()[:, 0]):
                break
            own = self.first[rows] + (self.length[rows] - 1).clamp(max=step)
            other = self.pool[torch.randint(len(self.pool), self.first.shape)[rows]]
            noise = self.noise[torch.where(self.known[own] & (step < self.length[rows]) & own_noise, own, other)]
            before, action = state[rows], scaled_actions(act, models.schema, state)[rows]
            after, reward, ended = models.predict(before, action, noise)
            figures = reward.nan_to_num(), torch.ones_like(reward), ~models.supports(before, action)
            totals[rows] += running[rows, :, None] * torch.stack(figures, dim=-1)
            state[rows], running[rows] = after.nan_to_num().clamp(*self.box), running[rows] * (1 - ended)
        returns, steps, unsupported = totals.double().permute(2, 0, 1).numpy()
        return Rerun(returns * models.schema.reward.scale, steps, unsupported)
