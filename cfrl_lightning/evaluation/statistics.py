"""Summaries over seeds."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import stats


class Estimate(NamedTuple):
    """A figure and its 95% interval, which is NaN for a single seed."""

    value: float
    low: float
    high: float


def interquartile_mean(values: np.ndarray, axis: int = -1) -> np.ndarray:
    return stats.trim_mean(values, 0.25, axis=axis)


def estimate(values: np.ndarray, statistic: Callable[..., np.ndarray] = np.mean) -> Estimate:
    """A percentile bootstrap, widened as Hesterberg (2015) advises: the plain one is too narrow for a few seeds."""
    count = len(values)
    if count < 2:
        return Estimate(float(values[0]) if count else np.nan, np.nan, np.nan)
    level = 2 * stats.norm.cdf(np.sqrt(count / (count - 1)) * stats.t.ppf(0.975, count - 1)) - 1
    options = {"confidence_level": min(level, 0.9999), "method": "percentile", "rng": np.random.default_rng(0)}
    low, high = stats.bootstrap((values,), statistic, **options).confidence_interval
    return Estimate(float(statistic(values)), float(low), float(high))
