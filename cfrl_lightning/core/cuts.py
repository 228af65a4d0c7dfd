"""How long a log's episodes would have been followed, had they not ended."""

import numpy as np

from cfrl_lightning.core.log import Log

LONGEST_EPISODE = 1_000
"""Where episodes are cut if nothing else cuts them."""


def cuts(log: Log, horizon: int | None = None) -> np.ndarray:
    """For each episode, the step at which it was cut, or would have been.

    The cut of an episode that ended first is drawn from the Kaplan-Meier estimate of the later cuts. So one
    episode that a recording broke off does not cut the rest, and a time limit does.
    """
    lengths, timed = log.lengths, log.at_time_limit.any()
    longest = lengths.max()
    if horizon is not None:
        return np.full(log.episodes, min(horizon, longest) if timed else horizon)
    cut = ~(log.terminated & ~log.at_time_limit)[log.firsts + lengths - 1]
    cut_at = np.bincount(lengths[cut], minlength=longest + 1)
    longer = log.episodes - np.cumsum(np.bincount(lengths))
    followed = np.cumprod(1 - cut_at / np.maximum(cut_at + longer, 1))  # The chance of no cut up to each step.
    chance = np.random.default_rng(0).random(log.episodes) * followed[lengths - 1]
    drawn = np.searchsorted(-followed, -chance)
    return np.where(cut, lengths, np.where(drawn > longest, max(LONGEST_EPISODE, longest), drawn))
