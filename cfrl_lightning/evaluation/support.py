"""What a log can support: a policy can be improved only where the log tried different actions in similar states."""

from typing import NamedTuple

import numpy as np

from cfrl_lightning.core.log import Log

LITTLE_VARIETY = 0.05
_ROWS, _PROBES, _NEIGHBOURS, _BINS = 20_000, 500, 10, 32
_ROWS_A_BIN, _TELLING = 10, 0.97
_DOMINANT = 0.95


class Support(NamedTuple):
    """How a log's actions vary.

    Attributes:
        commonest_share: The share of steps that take the commonest action.
        repeated_share: The share of steps after an episode's first that repeat the action before.
        variety: At each of some steps, how far the action differs among the nearest states, over how far it
            differs in the whole log. On average that is 1 for random play, and near 0 for a fixed rule.
        telling: The observations that the action fixes, or that alone fix the action.
    """

    commonest_share: float
    repeated_share: float
    variety: np.ndarray
    telling: list[str]

    @property
    def cautions(self) -> list[str]:
        found = [f"{name} gives the action away; leave it out if it is set by the action" for name in self.telling]
        return [*found, self.monotony] if self.monotony else found

    @property
    def monotony(self) -> str | None:
        """How the behaviour varies too little to learn from, if it does."""
        if self.commonest_share >= _DOMINANT:
            return "nearly every step takes one action, so the log says little about any other"
        if self.repeated_share >= _DOMINANT:
            return "the action seldom changes within an episode, so its effect is mixed up with the episode's own"
        if self.variety.mean() < LITTLE_VARIETY:
            return "similar states nearly always get the same action, so the log says little about any other"
        return None


def support(log: Log, discrete: bool) -> Support:
    """Measured on a fixed sample of the steps."""
    rows = np.random.default_rng(0).permutation(len(log))[:_ROWS]
    states, actions = _standard(log.observations[rows]), log.actions[rows]
    _, kind, counts = np.unique(actions, axis=0, return_inverse=True, return_counts=True)
    coded = np.eye(len(counts), dtype=np.float32)[kind.ravel()] if discrete else _standard(actions)
    telling = [
        name
        for name, column in zip(log.observation_names, states.T, strict=True)
        if _fixes(column, coded) or any(_fixes(action, column[:, None]) for action in actions.T)
    ]
    repeated = (log.actions[1:] == log.actions[:-1]).all(1)[np.diff(log.episode) == 0]
    return Support(counts.max() / len(rows), repeated.sum() / max(1, len(repeated)), _variety(states, coded), telling)


def _standard(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(0, dtype=np.float64)
    return (centred / np.where(np.ptp(values, axis=0) > 0, centred.std(0), np.inf)).astype(np.float32)


def _variety(states: np.ndarray, actions: np.ndarray) -> np.ndarray:
    count, overall = min(_NEIGHBOURS, len(states)), actions.var(0).sum()
    if count < 2 or not overall:
        return np.zeros(1)
    distance = np.square(states).sum(1) - 2 * states[:_PROBES] @ states.T
    nearest = np.argpartition(distance, count - 1, axis=1)[:, :count]
    return actions[nearest].var(1, ddof=1).sum(-1) / overall


def _fixes(cause: np.ndarray, effect: np.ndarray) -> bool:
    """Whether bins of one column account for nearly all the variance of `[rows, size]` others."""
    edges = np.unique(cause)
    if len(edges) > _BINS:
        edges = np.quantile(cause, np.arange(_BINS) / _BINS)
    _, bins, sizes = np.unique(np.searchsorted(edges, cause, side="right"), return_inverse=True, return_counts=True)
    if len(cause) < _ROWS_A_BIN * len(sizes):
        return False
    centred = effect - effect.mean(0)
    sums = np.add.reduceat(centred[np.argsort(bins)], np.cumsum(sizes) - sizes)
    return bool((np.square(sums).sum(1) / sizes).sum() > _TELLING * np.square(centred).sum() > 0)
