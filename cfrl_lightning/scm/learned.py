"""What all learned SCMs share: the mechanisms of termination and reward, and held-out judging."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from cfrl_lightning.core.errors import require
from cfrl_lightning.core.log import Log
from cfrl_lightning.core.schema import Schema, Variable
from cfrl_lightning.core.transitions import Outcome, Transitions
from cfrl_lightning.nets.contest import Contest
from cfrl_lightning.nets.equations import Equations
from cfrl_lightning.scm.base import SCM
from cfrl_lightning.training.module import BLOCK, Metrics

_FLAG = Variable("terminated", 0.0, 1.0, low=0.0, high=1.0, levels=[0.0, 1.0], clipped=(True, True))
_CALIBRATION_ROWS, _JUDGING_ROWS = 20_000, 4_000
_JUDGING_INTERVAL = 2 * BLOCK

Problem = tuple[Equations, Tensor, Tensor, Tensor]
"""Equations, their causes x, their effects y, and whether each row's y is known."""


class LearnedSCM(SCM):
    """s′ = f(s, a, u), then d = g(s, a, s′, u), then r = h(s, a, s′, d, u). A subclass gives f.

    If the log lacks the observation after a true end, g and h do without s′.
    The noise is f's, then g's, then h's.
    """

    action_kind = "auto"

    def __init__(self, held_out: float) -> None:
        super().__init__()
        require(0 < held_out < 1, f"held_out must be between 0 and 1, not {held_out}")
        self.held_out = held_out

    @property
    @abstractmethod
    def state_noise_size(self) -> int: ...

    @abstractmethod
    def abduce_next(self, causes: Tensor, next_observation: Tensor) -> Tensor:
        """f's noise, given `causes(s, a)` and s′."""

    @abstractmethod
    def predict_next(self, causes: Tensor, noise: Tensor) -> Tensor:
        """s′, given `causes(s, a)` and f's noise."""

    def next_nll(self, causes: Tensor, next_observation: Tensor) -> Tensor | None:
        """−log p(s′ | s, a) for each column, if f has a likelihood."""
        return None

    @property
    def noise_size(self) -> int:
        return self.state_noise_size + 2

    def prepare(self, log: Log, schema: Schema | None = None) -> None:
        super().prepare(log, schema or Schema.of(log, self.hparams["actions"]))
        trained, _ = log.split(self.held_out)
        require(log.has_next[trained].any(), f"{log.source}: no next observation to fit a model to")
        self.training_rows.fill_(len(trained))
        self.calibrate(self._some(log, trained, _CALIBRATION_ROWS))

    def build(self) -> None:
        size, (narrow, wide) = len(self.schema.observations), self.cause_sizes
        self.training_rows: Tensor
        self.register_buffer("training_rows", torch.ones(()))
        layers = self.mechanism_sizes
        self.termination = Equations([_FLAG], (narrow + size, wide + size), layers, event=True)
        self.reward = Equations([self.schema.reward], (narrow + size + 1, wide + size + 1), layers)

    mechanism_sizes: Sequence[int] = (64, 64)

    @property
    def cause_sizes(self) -> tuple[int, int]:
        """The width of `causes` without the action's one-hot columns, and with them."""
        narrow = len(self.schema.observations) + len(self.schema.actions)
        return narrow, narrow + (len(self.schema.labels) if len(self.schema.labels) > 2 else 0)

    def causes(self, observation: Tensor, action: Tensor) -> Tensor:
        """The observation, then the action as a number, then any discrete action one-hot as well.

        Ordered actions, such as doses, generalise far better as one number. Held-out fit decides
        whether a mechanism needs the one-hot columns too.
        """
        if not self.schema.labels:
            return torch.cat([observation, action], dim=-1)
        numbers = self.schema.actions[0].scaled(self.schema.label_numbers)  # type: ignore[arg-type]
        codes = observation.new_tensor(np.column_stack([numbers, np.eye(len(self.schema.labels))]))
        width = self.cause_sizes[1] - observation.shape[-1]
        return torch.cat([observation, F.embedding(action, codes[:, :width])], dim=-1)

    def abduce(self, steps: Transitions) -> Tensor:
        noise = self.abduce_next(self.causes(steps.observation, steps.action), steps.next_observation)
        noise = torch.where(steps.has_next[:, None] > 0, noise, torch.randn_like(noise))
        return torch.cat([noise, *(equations.abduce(x, y) for equations, x, y, _ in self._endings(steps))], dim=-1)

    def predict(self, observation: Tensor, action: Tensor, noise: Tensor) -> Outcome:
        causes = self.causes(observation, action)
        next_observation = self.predict_next(causes, noise[:, :-2])
        causes = self._with_next(causes, next_observation)
        terminated = self.termination(causes, noise[:, -2:-1])
        reward = self.reward(torch.cat([terminated, causes], dim=-1), noise[:, -1:])
        return Outcome(next_observation, reward[:, 0], terminated[:, 0])

    def problems(self, steps: Transitions) -> dict[str, Problem]:
        """The equations that are fitted by maximum likelihood, with their data."""
        return dict(zip(("termination", "reward"), self._endings(steps), strict=True))

    def calibrate(self, steps: Transitions) -> None:
        for _, contest, x, y in self._known(steps):
            contest.calibrate(x, y)

    def likelihood_loss(self, batch: Transitions) -> Tensor:
        """The summed loss of every mechanism that is still improving."""
        penalty = self.sparsity / self.training_rows.sqrt()
        losses = [batch.reward.new_zeros(())]
        if self.still_learning:
            for equations, x, y, known in self.problems(batch).values():
                for contest, target in equations.parts(x, y):
                    contest.average()
                    losses += contest.losses(x, target, known, penalty)
        return torch.stack(losses).sum()

    sparsity = 0.1

    @property
    def still_learning(self) -> bool:
        return any(contest.learning for contest in self._contests)

    def setup(self, stage: str) -> None:
        super().setup(stage)
        self._contests = [module for module in self.modules() if isinstance(module, Contest)]

    def on_train_start(self) -> None:
        super().on_train_start()
        log = self.trainer.datamodule.log  # type: ignore[attr-defined]
        self.judged = self._some(log, log.split(self.held_out)[1], _JUDGING_ROWS)
        if self.global_step == 0:
            self.report({f"scm/{name}": value.item() for name, value in self.after_block().items()})

    @torch.no_grad()
    def after_block(self) -> Metrics:
        if self.global_step % _JUDGING_INTERVAL and self.global_step != self.trainer.max_steps:
            return {}
        for _, contest, x, y in self._known(self.judged):
            contest.judge(x, y)
        return {
            f"held_out_nll/{name}": equations.nll(x, y).sum(-1)[known > 0].mean()
            for name, (equations, x, y, known) in self.problems(self.judged).items()
            if known.any()
        }

    def _known(self, steps: Transitions) -> Iterator[tuple[str, Any, Tensor, Tensor]]:
        for name, (equations, x, y, known) in self.problems(steps).items():
            if known.any():
                for contest, target in equations.parts(x[known > 0], y[known > 0]):
                    yield name, contest, x[known > 0], target

    def _endings(self, steps: Transitions) -> list[Problem]:
        causes = self._with_next(self.causes(steps.observation, steps.action), steps.next_observation)
        terminated, known = steps.terminated[:, None], torch.ones_like(steps.reward)
        return [
            (self.termination, causes, terminated, known),
            (self.reward, torch.cat([terminated, causes], dim=-1), steps.reward[:, None], known),
        ]

    def _with_next(self, causes: Tensor, next_observation: Tensor) -> Tensor:
        return torch.cat([next_observation * self.schema.ends_observed, causes], dim=-1)

    def _some(self, log: Log, steps: np.ndarray, most: int) -> Transitions:
        chosen = np.random.default_rng(0).permutation(steps)[:most]
        return Transitions.of(log, self.schema, chosen).to(self.device)
