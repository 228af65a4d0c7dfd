"""Drawing what other actions would have led to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from cfrl_lightning.agents.base import disturbed
from cfrl_lightning.augment.acceptance import Acceptance
from cfrl_lightning.augment.fence import Fence
from cfrl_lightning.augment.noise import Noise, NoiseMode, noise_spread
from cfrl_lightning.core.errors import require, require_positive, require_share
from cfrl_lightning.core.transitions import Outcome, Transitions
from cfrl_lightning.evaluation.verdict import Verdict
from cfrl_lightning.scm.base import CHUNK, SCM

Act = Callable[[Tensor], Tensor]

_TRIED, _FEW, _CAUTIOUS_SHARE = 2_000, 0.5, 0.75
_TRUSTED = (0.5, 0.75)
"""The shares of random play's steps that the model is sure of, from which it is trusted a little and wholly."""


@dataclass
class Recipe:
    """What goes into a batch."""

    noise: NoiseMode
    real_share: float
    rollout_share: float = 0.0
    horizon: int = 0
    exploration: float = 0.0
    margin: float | None = None
    hazard: float = 0.0
    alternatives: int = 16
    action_noise: float = 0.0
    policy_share: float = 0.0
    selector: Callable[[Transitions], Tensor] | None = None

    def __post_init__(self) -> None:
        require_share(real_share=self.real_share, rollout_share=self.rollout_share)
        require_share(exploration=self.exploration, hazard=self.hazard, policy_share=self.policy_share)
        require(self.action_noise >= 0, f"action_noise must be 0 or more, not {self.action_noise}")
        require_positive(alternatives=self.alternatives)
        require(self.horizon >= 0, f"horizon must be 0 or more, not {self.horizon}")
        require(self.margin is None or self.margin >= 0, f"margin must be 0 or more, not {self.margin}")

    def cautious(self, trust: float) -> Self:
        """With no trust: mostly real rows, and single steps close to the logged action. With full trust: itself."""
        return replace(
            self,
            real_share=self.real_share + (1 - trust) * max(0, _CAUTIOUS_SHARE - self.real_share),
            rollout_share=trust * self.rollout_share,
            policy_share=trust * self.policy_share,
            action_noise=(1 + trust) / 2 * self.action_noise,
        )


class Counterfactuals:
    """Draws batches from an SCM as training goes. Nothing drawn is kept, so memory follows the log's size."""

    def __init__(self, scm: SCM, logged: Transitions, recipe: Recipe, acceptance: Acceptance | None = None) -> None:
        self.scm, self.logged, self.recipe = scm, logged, recipe
        self.noise = Noise(scm, logged, recipe.noise)
        self.fence = None
        if recipe.margin is not None:
            self.fence = Fence(logged, noise_spread(scm, logged), recipe.margin, recipe.hazard)
        self.labels, self.trust = len(scm.schema.labels), 1.0
        self.acceptance: Acceptance | None = None
        if acceptance is not None:
            # A policy may roam only in a model that can answer nearly anything, as random play would ask it.
            states = self.visit(_TRIED, self._at_random) if recipe.horizon else logged.sample(_TRIED).observation
            sure = (acceptance.doubt(states, self._at_random(states)) == 0).float().mean().item()
            self.trust = float(np.interp(sure, _TRUSTED, [0, 1]))
            self.recipe, self.acceptance = recipe.cautious(self.trust), acceptance

    def draw(self, count: int, act: Act, logged: Transitions | None = None) -> Transitions:
        """States in random order, each with the outcomes of other actions, or with its real one.

        Real rows come from `logged`, if it holds more than the model has seen.
        """
        real = round(self.recipe.real_share * count)
        drawn = self.propose(count - real, act)
        if self.acceptance is not None:
            drawn = self.acceptance(drawn)
        if self.recipe.selector is not None:
            drawn = _best(drawn, self.recipe.selector(drawn))
        order = torch.randperm(count, device=drawn.reward.device)
        kept = (logged or self.logged).sample(count - len(drawn))
        both = Transitions.cat([drawn, _repeated(kept, drawn.action.shape[1]) if self.labels else kept])
        return both.map(lambda tensor: tensor.index_select(0, order))

    def propose(self, count: int, act: Act) -> Transitions:
        """Generated steps, from logged states and then from those of rollouts."""
        rolled = round(self.recipe.rollout_share * count) if self.recipe.horizon else 0
        rows = self.logged.random_rows(count - rolled)
        states = torch.cat([self.logged.observation[rows], self.visit(rolled, act)])
        rows = torch.cat([rows, rows.new_full((rolled,), -1)])
        return self.each_action(states, rows) if self.labels else self.one_action(states, rows, act)

    def verdict(self, act: Act) -> Verdict:
        """What becomes of the counterfactuals that a policy calls for."""
        if self.acceptance is None:
            return Verdict()
        accepted = 1 - self.acceptance.of(self.propose(_TRIED, act)).mean().item()
        real_share = 1 - accepted * (1 - self.recipe.real_share)
        reason = self.acceptance.monotony or "the model's error is large beside what an action changes"
        remark = f"Few counterfactuals were accepted, so the policy learned mostly from the log: {reason}."
        return Verdict(
            {"accepted": accepted, "trust": self.trust, "real_share": real_share}, [remark] * (accepted < _FEW)
        )

    def each_action(self, states: Tensor, rows: Tensor) -> Transitions:
        """The outcomes of discrete actions, in states from these rows of the log. Row -1 is a state not in it."""
        action = self.actions(len(states))
        width = action.shape[1]
        outcome = self.predict(
            states.repeat_interleave(width, dim=0), action.flatten(), self.noise.for_actions(rows, width).flatten(0, 1)
        )
        return Transitions.generated(states, action, Outcome(*(part.unflatten(0, action.shape) for part in outcome)))

    def one_action(self, states: Tensor, rows: Tensor, act: Act) -> Transitions:
        """The outcome of a continuous action near the logged one, or near the policy's."""
        own = (rows < 0) | (torch.rand(len(rows), device=rows.device) < self.recipe.policy_share)
        centre = self.logged.action[rows]
        centre[own] = act(states[own]) if own.any() else 0
        action = disturbed(centre, 0, self.recipe.exploration * own, self.recipe.action_noise)
        outcome = self.predict(states, action, self.noise.for_actions(rows, 1)[:, 0])
        return Transitions.generated(states, action, outcome)

    def actions(self, count: int) -> Tensor:
        """Every action for each state, or a random few where there are many."""
        device = self.logged.action.device
        if self.labels <= self.recipe.alternatives:
            return torch.arange(self.labels, device=device).expand(count, -1)
        return torch.rand(count, self.labels, device=device).topk(self.recipe.alternatives).indices

    def predict(self, observation: Tensor, action: Tensor, noise: Tensor) -> Outcome:
        parts = map(self.scm.predict, observation.split(CHUNK), action.split(CHUNK), noise.split(CHUNK))
        outcome = Outcome(*map(torch.cat, zip(*parts, strict=True)))
        return outcome if self.fence is None else self.fence(outcome)

    def visit(self, count: int, act: Act) -> Tensor:
        """States that the policy reaches in the model within `horizon` steps of a logged state."""
        visited = [self.logged.observation[:0]]
        if count:
            walkers = -(-count // self.recipe.horizon)
            state = self._starts(walkers)
            for _ in range(self.recipe.horizon):
                action = disturbed(act(state), self.labels, self.recipe.exploration, self.recipe.action_noise)
                doubt = 0.0 if self.acceptance is None else self.acceptance.doubt(state, action)
                state, _, ended = self.predict(state, action, self.noise.fresh(walkers))
                ended = ended + (1 - ended) * doubt
                state = torch.where((ended > torch.rand_like(ended))[:, None], self._starts(walkers), state)
                visited.append(state)
        return torch.cat(visited)[:count]

    def _at_random(self, states: Tensor) -> Tensor:
        return disturbed(self.logged.action[:1].expand(len(states), *self.logged.action.shape[1:]), self.labels, 1, 0)

    def _starts(self, count: int) -> Tensor:
        return self.logged.observation[self.logged.random_rows(count)]


def _best(drawn: Transitions, score: Tensor) -> Transitions:
    """Only each state's action with the highest `[rows, actions]` score."""
    rows, best = torch.arange(len(drawn), device=score.device)[:, None], score.argmax(1, keepdim=True)
    return Transitions.generated(
        drawn.observation, drawn.action[rows, best], Outcome(*(part[rows, best] for part in drawn.outcome))
    )


def _repeated(real: Transitions, width: int) -> Transitions:
    """Real rows in the shape of drawn ones: the one logged outcome, `width` times over."""
    _, *others = real.by_action().tensors
    repeated = Transitions(real.observation, *(tensor.expand(-1, width, *tensor.shape[2:]) for tensor in others))
    return replace(repeated, weight=repeated.weight / width)
