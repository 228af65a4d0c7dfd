"""What all learned SCMs share: the mechanisms of termination, reward and behaviour, and held-out judging."""

import math
from abc import abstractmethod
from collections.abc import Hashable, Iterator
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cfrl_lightning.core.errors import require
from cfrl_lightning.core.log import Log
from cfrl_lightning.core.schema import Schema, Variable
from cfrl_lightning.core.transitions import Outcome, Transitions
from cfrl_lightning.nets.contest import Contest
from cfrl_lightning.nets.equations import Design, Equations
from cfrl_lightning.scm.base import SCM
from cfrl_lightning.training.module import BLOCK, Metrics

_CALIBRATION_ROWS, _JUDGING_ROWS = 20_000, 4_000
_JUDGING_INTERVAL = 2 * BLOCK
_RARE = 0.1
"""An action is unsupported where the behaviour takes it less than this share as often as random play would."""

_MARGIN = 0.1
"""A state is unsupported beyond this share of a column's logged range."""

Problem = tuple[Equations, Tensor, Tensor, Tensor]
"""Equations, their causes x, their effects y, and whether each row's y is known."""


class LearnedSCM(SCM):
    """s′ = f(s, a, u), then d = g(s, a, s′, u), then r = h(s, a, s′, d, u). A subclass gives f.

    If the log lacks the observation after a true end, g and h do without s′. If ends are violent, they cause s′ and not
    the other way round: f learns from the other steps, and only h sees s′, at those. The noise is f's, one for each
    observation, then g's, then h's. The logged behaviour p(a | s) is fitted beside them.
    """

    action_kind = "auto"
    has_reward_equation: ClassVar[bool] = True
    design = Design()
    mechanism_rate = 3e-3
    mechanism_sparsity = 0.1
    training_rows: Tensor
    codes: Tensor

    def __init__(self, held_out: float) -> None:
        super().__init__()
        require(0 < held_out < 1, f"held_out must be between 0 and 1, not {held_out}")
        self.held_out = held_out

    @abstractmethod
    def predict_next(self, causes: Tensor, noise: Tensor) -> Tensor:
        """s′, given `causes(s, a)` and f's noise."""

    def predict_each(self, causes: Tensor, noises: Tensor) -> Tensor:
        """s′ under each of `[count, rows, size]` noises."""
        return torch.stack([self.predict_next(causes, noise) for noise in noises])

    def abduce_next(self, causes: Tensor, next_observation: Tensor) -> Tensor:
        """f's noise, given `causes(s, a)` and s′. Every model that `abducts` gives this."""
        raise NotImplementedError

    @property
    def noise_size(self) -> int:
        return len(self.schema.observations) + 2

    def prepare(self, log: Log, schema: Schema | None = None) -> None:
        super().prepare(log, schema)
        trained, _ = self.split(log)
        self.training_rows.fill_(len(trained))
        self.calibrate(self._some(log, trained, _CALIBRATION_ROWS))

    def scaled(self, log: Log, steps: np.ndarray) -> Transitions:
        return self.ordinary(super().scaled(log, steps))

    def build(self) -> None:
        schema, design = self.schema, self.design
        size, (narrow, wide) = len(schema.observations), self.cause_sizes
        self.register_buffer("training_rows", torch.ones(()))
        if schema.labels:
            numbers = schema.actions[0].scaled(schema.label_numbers)  # type: ignore[arg-type]
            codes = np.column_stack([numbers, np.eye(len(schema.labels))])[:, : wide - size]
            self.register_buffer("codes", torch.tensor(codes, dtype=torch.float32), persistent=False)
        limited = not schema.violent_ends  # A limit is crossed by s′, which a violent end hides from g.
        self.termination = Equations([Variable.counting(2)], (narrow + size, wide + size), design, event=limited)
        if self.has_reward_equation:
            self.reward = Equations([schema.reward], (narrow + size + 1, wide + size + 1), design, observations=size)
        choices = [Variable.counting(len(schema.labels))] if schema.labels else schema.actions
        self.behaviour = Equations(choices, (size, size), design)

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
        return torch.cat([observation, F.embedding(action, self.codes) if self.schema.labels else action], dim=-1)

    def abduce(self, steps: Transitions) -> Tensor:
        noise = self.abduce_next(self.causes(steps.observation, steps.action), steps.next_observation)
        noises = [torch.where(steps.has_next[..., None] > 0, noise, torch.randn_like(noise))]
        for equations, x, y, _ in self._endings(steps).values():
            noises.append(equations.abduce(x.nan_to_num(), y.nan_to_num()).masked_fill(y.isnan(), 0))
        return torch.cat(noises, dim=-1)

    def predict(self, observation: Tensor, action: Tensor, noise: Tensor) -> Outcome:
        causes = self.causes(observation, action)
        next_observation = self.predict_next(causes, noise[..., :-2])
        terminated = self.termination(self._before_end(causes, next_observation), noise[..., -2:-1])
        reward = self.predict_reward(causes, self._effects(terminated, next_observation), noise[..., -1:])
        return Outcome(next_observation, reward[..., 0], terminated[..., 0])

    def foresee(self, observation: Tensor, action: Tensor, noise: Tensor, reach: Tensor, paid: bool = True) -> Outcome:
        """Outcomes to plan with where ends are violent: an end is given as its chance, and the reward is averaged.

        Noise moves each next observation by `reach` at most. The rare larger jolts are the start of a crash, which
        that chance already counts, and to sample them would make very noisy targets. A rollout needs only the
        states, and unless it is `paid` gets a reward of 0.
        """
        causes, yes = self.causes(observation, action), torch.ones_like(noise[..., :1])
        typical, after = self.predict_each(causes, torch.stack([0 * noise, noise])[..., :-2])
        after = after.clamp(typical - reach, typical + reach)
        chance = (-self.termination.nll(self._before_end(causes, after), yes)).exp()
        if not paid:
            return Outcome(after, 0 * chance[..., 0], chance[..., 0])
        going, ended = (self.predict_reward(causes, self._effects(d, after), noise[..., -1:]) for d in (0 * yes, yes))
        return Outcome(after, going.lerp(ended, chance)[..., 0], chance[..., 0])

    def reward_for(self, observation: Tensor, action: Tensor, after: Tensor) -> Tensor:
        """The typical reward of steps that lead to `after` and do not end."""
        zero = torch.zeros_like(observation[..., :1])
        return self.predict_reward(self.causes(observation, action), self._effects(zero, after), zero)[..., 0]

    def predict_reward(self, causes: Tensor, effects: Tensor, noise: Tensor) -> Tensor:
        """r, given `causes(s, a)`, then d and s′, and h's noise."""
        return self.reward(torch.cat([effects, causes], dim=-1), noise)

    def supports(self, observation: Tensor, action: Tensor) -> Tensor:
        schema = self.schema
        random_play = math.log(len(schema.labels) or 2)  # Its NLL. Continuous actions span [-1, 1].
        usual = self.behaviour.nll(observation, self._choice(action)) < random_play - math.log(_RARE)
        supported = usual.all(-1) & _within(observation, schema.observations, _MARGIN)
        return supported if schema.labels else supported & _within(action, schema.actions, 0)

    def problems(self, steps: Transitions) -> dict[str, Problem]:
        """The equations that are fitted by maximum likelihood, with their data."""
        behaviour = self.behaviour, steps.observation, self._choice(steps.action), torch.ones_like(steps.reward)
        return {**self._endings(steps), "behaviour": behaviour}

    def calibrate(self, steps: Transitions) -> None:
        for contest, *data in self._known(steps):
            contest.calibrate(*data)
        for equations, _, _, known in self.problems(steps).values():
            if not known.any():  # In a log of single decisions, nothing follows a step.
                for contest in equations.contests.values():
                    contest.retire(contest.learning)

    def mechanism_parameters(self) -> list[nn.Parameter]:
        """The parameters that `likelihood_loss` trains."""
        return [p for equations in self._equations for p in equations.parameters() if p.requires_grad]

    def likelihood_loss(self, batch: Transitions) -> Tensor:
        """The summed loss of every mechanism that is still improving."""
        penalty = self.mechanism_sparsity / self.training_rows.sqrt()
        losses = [batch.reward.new_zeros(())]
        if self.still_learning:
            for equations, x, y, known in self.problems(batch).values():
                for contest, target in equations.parts(x, y):
                    contest.average(self.clock)
                    losses += contest.losses(x, target, known, penalty)
        return torch.stack(losses).sum()

    @property
    def still_learning(self) -> bool:
        return any(contest.learning for equations in self._equations for contest in equations.contests.values())

    @property
    def phase(self) -> Hashable:
        return tuple(tuple(contest.learning) for part in self._equations for contest in part.contests.values())

    def on_train_start(self) -> None:
        super().on_train_start()
        log = self.trainer.datamodule.log  # type: ignore[attr-defined]
        self.judged = self._some(log, self.split(log)[1], _JUDGING_ROWS)
        if self.global_step == 0:
            self.report({f"scm/{name}": value.item() for name, value in self.after_block().items()})

    @torch.no_grad()
    def after_block(self) -> Metrics:
        due = self.global_step % _JUDGING_INTERVAL == 0 or self.global_step == self.trainer.max_steps
        return self.judge(self.judged) if due else {}

    def judge(self, steps: Transitions) -> Metrics:
        """Keep what fits these held-out steps best, and return that fit."""
        for contest, *data in self._known(steps):
            contest.judge(*data)
        return {
            f"held_out_nll/{name}": equations.nll(x, y).sum(-1)[known > 0].mean()
            for name, (equations, x, y, known) in self.problems(steps).items()
            if known.any()
        }

    @property
    def _equations(self) -> list[Equations]:
        return [child for child in self.children() if isinstance(child, Equations)]

    def _known(self, steps: Transitions) -> Iterator[tuple[Contest, Tensor, Tensor, Tensor]]:
        for equations, x, y, known in self.problems(steps).values():
            if known.any():
                for contest, target in equations.parts(x, y):
                    yield contest, x, target, known > 0

    def _endings(self, steps: Transitions) -> dict[str, Problem]:
        causes, after = self.causes(steps.observation, steps.action), steps.next_observation
        terminated, known = steps.terminated[..., None], torch.ones_like(steps.reward)
        endings = {"termination": (self.termination, self._before_end(causes, after), terminated, known)}
        if self.has_reward_equation:
            x = torch.cat([self._effects(terminated, after), causes], dim=-1)
            endings["reward"] = self.reward, x, steps.reward[..., None], known
        return endings

    def _before_end(self, causes: Tensor, after: Tensor) -> Tensor:
        """What g sees."""
        return torch.cat([after * (self.schema.ends_observed and not self.schema.violent_ends), causes], dim=-1)

    def _effects(self, terminated: Tensor, after: Tensor) -> Tensor:
        """What h sees of a step's outcome."""
        seen = 1 - terminated if self.schema.violent_ends else self.schema.ends_observed
        return torch.cat([terminated, after * seen], dim=-1)

    def _choice(self, action: Tensor) -> Tensor:
        return action[..., None].float() if self.schema.labels else action

    def _some(self, log: Log, steps: np.ndarray, most: int) -> Transitions:
        chosen = np.random.default_rng(0).permutation(steps)[:most]
        return self.scaled(log, chosen).to(self.device)


def _within(values: Tensor, variables: list[Variable], margin: float) -> Tensor:
    """Which rows are in every variable's logged range, widened by a share of itself."""
    low, high = values.new_tensor([v.span for v in variables]).T
    reach = margin * (high - low) + 1e-4
    return ((values >= low - reach) & (values <= high + reach)).all(-1)
