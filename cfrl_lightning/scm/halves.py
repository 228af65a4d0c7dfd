"""Flows that each see half of a log."""

from dataclasses import replace

import numpy as np
import torch

from cfrl_lightning.core.log import Log
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.scm.ensemble import HELD_ROWS, TRAINED_ROWS, Ensemble

MEMBERS = 8


class Halves(Ensemble):
    """Eight flows.

    The episodes are split in two, four times over. Members 2k and 2k + 1 get the two halves of one split, and each
    is judged on the other's. Fits to halves vary about as much as a fit to the whole varies from log to log
    (McCarthy, 1969), so their spread measures a model's error.
    """

    def __init__(self) -> None:
        super().__init__(MEMBERS)

    @staticmethod
    def seen(log: Log) -> np.ndarray:
        """`[episodes, members]`: whether the member trains on the episode."""
        rng, firsts = np.random.default_rng(0), np.zeros((log.episodes, MEMBERS // 2), dtype=bool)
        empty = np.bincount(log.episode, log.usable) == 0
        for first in firsts.T:  # Dealing out those with transitions first leaves some in each half.
            shuffled = rng.permutation(log.episodes)
            first[shuffled[np.argsort(empty[shuffled], kind="stable")][::2]] = True
        return np.stack([firsts, ~firsts], axis=-1).reshape(-1, MEMBERS)

    def split(self, log: Log) -> tuple[np.ndarray, np.ndarray]:
        steps = np.random.default_rng(0).permutation(np.flatnonzero(log.usable))
        own = [steps[seen[log.episode[steps]]] for seen in self.seen(log).T]
        trained = np.column_stack([np.resize(part, min(len(steps) // 2, TRAINED_ROWS)) for part in own])
        return trained, trained[:HELD_ROWS, np.arange(MEMBERS) ^ 1]

    def scaled(self, log: Log, steps: np.ndarray) -> Transitions:
        """An end at a time limit is no event for a model to explain."""
        rows = super().scaled(log, steps)
        return replace(rows, terminated=rows.terminated * torch.from_numpy(~log.at_time_limit[steps]))
