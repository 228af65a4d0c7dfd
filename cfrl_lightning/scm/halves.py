"""Flows that each see half of a log."""

from dataclasses import replace

import numpy as np
import torch

from cfrl_lightning.core.log import Log
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.scm.flow import Flow

MEMBERS = 8
_TRAINED_ROWS, _HELD_ROWS = 50_000, 1_000


class Halves(Flow):
    """Eight flows as one batched model, whose rows are `[rows, members]`.

    The episodes are split in two, four times over. Members 2k and 2k + 1 get the two halves of one split, and each
    is judged on the other's. Fits to halves vary about as much as a fit to the whole varies from log to log
    (McCarthy, 1969), so their spread measures a model's error.
    """

    def __init__(self) -> None:
        super().__init__(learning_rate=8e-3, forms=("linear", "additive"))
        self.design = self.design._replace(
            members=MEMBERS, parsimony=0.0
        )  # A model that is too simple is surely wrong.

    @staticmethod
    def seen(log: Log) -> np.ndarray:
        """`[episodes, members]`: whether the member trains on the episode."""
        rng, firsts = np.random.default_rng(0), np.zeros((log.episodes, MEMBERS // 2), dtype=bool)
        for first in firsts.T:  # Dealing out those with transitions first leaves some in each half.
            shuffled = rng.permutation(log.episodes)
            first[shuffled[np.argsort(np.bincount(log.episode, log.usable)[shuffled] == 0, kind="stable")][::2]] = True
        return np.stack([firsts, ~firsts], axis=-1).reshape(-1, MEMBERS)

    def split(self, log: Log) -> tuple[np.ndarray, np.ndarray]:
        steps = np.random.default_rng(0).permutation(np.flatnonzero(log.usable))
        own = [steps[seen[log.episode[steps]]] for seen in self.seen(log).T]
        trained = np.column_stack([np.resize(part, min(len(steps) // 2, _TRAINED_ROWS)) for part in own])
        return trained, trained[:_HELD_ROWS, np.arange(MEMBERS) ^ 1]

    def scaled(self, log: Log, steps: np.ndarray) -> Transitions:
        """Steps in any shape. An end at a time limit is no event for a model to explain."""
        rows = super().scaled(log, steps.ravel()).map(lambda tensor: tensor.unflatten(0, steps.shape))
        return replace(rows, terminated=rows.terminated * torch.from_numpy(~log.at_time_limit[steps]))

    def member(self, index: int) -> Flow:
        """One of them, as an ordinary SCM."""
        flow = Flow(forms=self.design.forms)
        flow.adopt(self.schema)
        shapes = {name: value.shape for name, value in flow.state_dict().items() if torch.is_tensor(value)}
        weights = self.state_dict()
        flow.load_state_dict(
            weights | {k: weights[k][index] for k, shape in shapes.items() if weights[k].shape != shape}
        )
        return flow
