"""A policy's mean return in the process that made a log, from the log alone."""

import numpy as np
import torch
from scipy import stats

from cfrl_lightning.core.cuts import cuts
from cfrl_lightning.core.log import Log
from cfrl_lightning.core.seeding import seeded
from cfrl_lightning.evaluation.fitted_q import FittedQ
from cfrl_lightning.evaluation.reruns import Rerun, Reruns
from cfrl_lightning.evaluation.rollouts import Start
from cfrl_lightning.evaluation.support import support
from cfrl_lightning.evaluation.verdict import Verdict
from cfrl_lightning.scm.halves import MEMBERS, Halves

FEWEST_EPISODES = 20
_NOTEWORTHY = 0.05
_SHRINKAGE = 0.25
"""Models of a small log err alike, which their spread cannot show. This share of a claimed change allows for it."""

_NOT_SHOWN = "The policy is not shown to beat the logged behaviour"


def withheld(log: Log) -> Verdict | None:
    """The verdict on a log that is too small for an estimate."""
    if (count := len(np.unique(log.episode[log.usable]))) >= FEWEST_EPISODES:
        return None
    return Verdict(
        remarks=[
            f"No estimate: it needs {FEWEST_EPISODES} episodes to measure its own error, and the log has {count}.",
            f"{_NOT_SHOWN}.",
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
        self.outruns_log = (self.cuts > cuts(log)).mean() > _NOTEWORTHY
        lowest, highest = models.schema.reward.limits
        self.attainable = np.array([min(lowest, 0), max(highest, 0)]) * models.schema.reward.scale * self.cuts.max()
        self.monotony = support(log, discrete=bool(models.schema.labels)).monotony

    @torch.no_grad()
    def __call__(self, start: Start, markov: bool = True, twin: Start | None = None) -> Verdict:
        """Estimate one policy's return.

        Args:
            markov: Whether its action depends on the observation alone, as fitted Q evaluation needs.
            twin: If it learned from this log, a copy that was trained further on the first member's half.
        """
        own = self._rerun(start)
        returns, redrawn = map(self._per_episode, (own.returns, self._rerun(start, own_noise=False).returns))
        flattery = 0.0 if twin is None else _flattery(self._rerun(twin).returns - own.returns)
        value, figures, miss = returns.mean() - flattery, {"replay": returns.mean()}, 0.0
        if markov:
            with seeded("fitted Q"):
                figures["fitted_q"], miss = self.fitted_q(start())

        # Each error is half a 95% interval. If the model is right, redrawing the noise changes no mean.
        spread = stats.t.ppf(0.975, MEMBERS // 2) * own.returns.mean(0).std(ddof=1)
        shrinkage = _SHRINKAGE * (value - self.logged.mean())
        model_error = np.linalg.norm([spread, returns.mean() - redrawn.mean(), shrinkage])
        reach = np.hypot(_sampling_error(returns), model_error)
        low, high = value - reach - flattery + min(miss, 0), value + reach + max(miss, 0)

        # Where there is no evidence, a policy may do as badly or as well as any episode has.
        unsupported = own.unsupported.sum() / own.steps.sum()
        doubt = 1.0 if self.monotony or unsupported >= 0.5 else unsupported / (1 - unsupported)
        seen = [*self.logged, *np.quantile(own.returns, [0.025, 0.975])]
        low, high = low + doubt * min(min(seen) - low, 0), high + doubt * max(max(seen) - high, 0)

        # The logged mean has a sampling error too, some of which the replay shares.
        gains = returns - self.logged[np.unique(self.reruns.episode)]
        margin = max(0, np.hypot(_sampling_error(gains), model_error) - reach)
        attained = np.clip([value, low, high], *self.attainable)
        interval = dict(zip(("return", "return_low", "return_high"), attained, strict=True))
        return Verdict(
            interval | figures | {"unsupported": unsupported},
            [self._comparison(low - margin, high + margin), *self._reasons(unsupported, abs(miss) > reach)],
        )

    def _comparison(self, low: float, high: float) -> str:
        if self.outruns_log:
            return f"{_NOT_SHOWN}: the horizon is past where the log's episodes were cut."
        if low > self.logged.mean():
            return (
                "The policy is shown to beat the logged behaviour, if nothing unlogged drove both action and outcome."
            )
        if high < self.logged.mean():
            return "The policy is shown to do worse than the logged behaviour."
        return f"{_NOT_SHOWN}: the log cannot tell them apart."

    def _reasons(self, unsupported: float, missed: bool) -> list[str]:
        left = f"{unsupported:.0%} of the policy's steps are in states, or take actions, that the log hardly shows"
        reasons = [self.monotony, unsupported >= _NOTEWORTHY and left, missed and "the models and fitted Q disagree"]
        return [f"The interval is wide because {reason}." for reason in reasons if reason]

    def _rerun(self, start: Start, own_noise: bool = True) -> Rerun:
        with seeded("reruns"):  # Every policy meets the same noise.
            return self.reruns(start, own_noise)

    def _per_episode(self, returns: np.ndarray) -> np.ndarray:
        """Each logged episode's mean return, in the models that never saw it."""
        _, episode = np.unique(self.reruns.episode, return_inverse=True)
        return np.bincount(episode, returns.mean(1, where=self.unseen)) / np.bincount(episode)


def _flattery(lead: np.ndarray) -> float:
    """How much a model overrates a policy that learned from the same log, from its twin's `[reruns, members]` lead.

    The first member shares the twin's luck, and the second has the opposite luck, so they differ by twice that.
    """
    return max(0.0, (lead[:, 0] - lead[:, 1]).mean() / 2)


def _sampling_error(values: np.ndarray) -> float:
    return float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))
