"""A policy's mean return in the process that made a log, from the log alone."""

from dataclasses import dataclass, field

import numpy as np
import torch
from scipy import stats

from cfrl_lightning.core.log import Log
from cfrl_lightning.core.seeding import seeded
from cfrl_lightning.core.cuts import cuts
from cfrl_lightning.evaluation.fitted_q import FittedQ
from cfrl_lightning.evaluation.reruns import Reruns
from cfrl_lightning.evaluation.rollouts import Start
from cfrl_lightning.evaluation.support import support
from cfrl_lightning.scm.halves import MEMBERS, Halves

FEWEST_EPISODES = 20
_NOTEWORTHY = 0.1


@dataclass
class Verdict:
    """An estimate's figures, and sentences that say what they show."""

    figures: dict[str, float] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)


def withheld(log: Log) -> Verdict | None:
    """The verdict on a log that is too small for an estimate."""
    if (count := len(np.unique(log.episode[log.usable]))) >= FEWEST_EPISODES:
        return None
    return Verdict(
        remarks=[
            f"No estimate: it needs {FEWEST_EPISODES} episodes to measure its own error, and the log has {count}.",
            "The policy is not shown to beat the logged behaviour.",
        ]
    )


class Estimator:
    """Estimates the returns of policies, with models that were fitted to halves of this log.

    Args:
        horizon: The step at which episodes are cut. By default they are cut where the log's were.
    """

    @torch.no_grad()
    def __init__(self, models: Halves, log: Log, horizon: int | None = None) -> None:
        self.log, self.cuts = log, cuts(log, horizon)
        with seeded("estimator"):
            self.reruns, self.fitted_q = Reruns(models, log, self.cuts), FittedQ(models, log, self.cuts)
        self.unseen = ~models.seen(log)[self.reruns.episode]
        counted = np.arange(len(log)) - log.firsts[log.episode] < self.cuts[log.episode]
        self.logged = np.bincount(log.episode, log.rewards * counted)
        self.monotony = support(log, discrete=bool(models.schema.labels)).monotony

    @torch.no_grad()
    def __call__(self, start: Start, markov: bool = True, twin: Start | None = None) -> Verdict:
        """Estimate one policy's return.

        Args:
            markov: Whether its action depends on the observation alone, as fitted Q evaluation needs.
            twin: If it learned from this log, a copy that was trained further on the first member's half.
        """
        own, fresh = (self._rerun(start, own_noise) for own_noise in (True, False))
        returns = self._per_episode(own.returns)
        flattery = 0.0 if twin is None else max(0.0, _favour(self._rerun(twin).returns - own.returns))
        value = returns.mean() - flattery / 2
        figures = {"return": value, "replay": returns.mean(), "flattery": flattery / 2}

        # Three errors that are independent of each other, each as half a 95% interval.
        model_error = stats.t.ppf(0.975, MEMBERS // 2) * own.returns.mean(0).std(ddof=1)
        noise_error = returns.mean() - self._per_episode(fresh.returns).mean()
        reach = np.linalg.norm([_sampling_error(returns), model_error, noise_error])
        gains = returns - self.logged[np.unique(self.reruns.episode)]
        gain_reach = np.linalg.norm([_sampling_error(gains), model_error, noise_error])
        low, high = value - reach - flattery / 2, value + reach
        miss = 0
        if markov:
            with seeded("fitted Q"):
                figures["fitted_q"] = self.fitted_q.logged(start())
                miss = figures["fitted_q"] - self.fitted_q.modelled(start())
            low, high = low + min(miss, 0), high + max(miss, 0)
        unsupported = own.unsupported.sum() / own.steps.sum()
        figures |= dict(return_low=low, return_high=high, unsupported=unsupported, miss=miss, model_error=model_error, noise_error=noise_error, sampling=_sampling_error(returns), gain_reach=gain_reach)
        return Verdict(figures)

    def _rerun(self, start: Start, own_noise: bool = True):
        with seeded("reruns"):  # Every policy meets the same noise.
            return self.reruns(start, own_noise)

    def _per_episode(self, returns: np.ndarray) -> np.ndarray:
        """Each logged episode's mean return, in the models that never saw it."""
        _, episode = np.unique(self.reruns.episode, return_inverse=True)
        return np.bincount(episode, returns.mean(1, where=self.unseen)) / np.bincount(episode)


def _favour(lead: np.ndarray) -> float:
    """How much more the first member makes of a `[reruns, members]` lead than the one that saw the other half."""
    return float((lead[:, 0] - lead[:, 1]).mean())


def _sampling_error(values: np.ndarray) -> float:
    return float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))
