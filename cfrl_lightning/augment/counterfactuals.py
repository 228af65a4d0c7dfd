"""Drawing what other actions would have led to."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor

from cfrl_lightning.agents.base import disturbed
from cfrl_lightning.augment.acceptance import Acceptance
from cfrl_lightning.augment.fence import Fence
from cfrl_lightning.augment.noise import Noise, noise_spread
from cfrl_lightning.augment.recipe import SHORT, Recipe, stride
from cfrl_lightning.augment.standstill import at_standstill
from cfrl_lightning.core.transitions import Outcome, Transitions
from cfrl_lightning.evaluation.verdict import Verdict
from cfrl_lightning.scm.base import CHUNK, SCM
from cfrl_lightning.scm.learned import LearnedSCM

Act = Callable[[Tensor], Tensor]
Step = Callable[[Tensor, Tensor, Tensor], Outcome]

_TRIED, _FEW = 2_000, 0.5
_USUAL_NOISE = 2.0  # standard deviations
_TRUSTED = (0.5, 0.75), (0.2, 0.4)
"""The shares of random play's steps that the model is sure of, from which it is trusted a little and wholly.

The first pair is for continuous actions. A choice among a few has less room to exploit a model's errors.
"""


class Counterfactuals:
    """Draws batches from an SCM as training goes. Nothing drawn is kept, so memory follows the log's size."""

    def __init__(self, scm: SCM, logged: Transitions, recipe: Recipe, acceptance: Acceptance | None = None) -> None:
        self.scm, self.logged, self.recipe = scm, logged, recipe
        self.noise = Noise(scm, logged, recipe.noise)
        spread = cache(partial(noise_spread, scm, logged))
        self.fence = None if recipe.margin is None else Fence(logged, spread(), recipe.margin, recipe.hazard)
        self.step: Step = scm.predict
        self.walk = self.step
        if scm.schema.violent_ends and recipe.noise != "factual" and isinstance(scm, LearnedSCM):
            self.step = partial(scm.foresee, reach=_USUAL_NOISE * spread())
            self.walk = partial(self.step, paid=False)
        self.labels, self.trust, self.roams = len(scm.schema.labels), 1.0, False
        self.acceptance: Acceptance | None = None
        if acceptance is not None:
            # A policy may roam only in a model that can answer nearly anything, as random play would ask it.
            steps = min(recipe.horizon, SHORT)
            states = self.visit(_TRIED, self._at_random, steps) if steps else logged.sample(_TRIED).observation
            sure = (acceptance.doubt(states, self._at_random(states)) == 0).float().mean().item()
            self.trust = float(np.interp(sure, _TRUSTED[bool(self.labels)], [0, 1]))
            self.roams = bool(self.labels and self.trust)
            self.recipe, self.acceptance = recipe.cautious(self.trust, bool(self.labels)), acceptance

    def draw(self, count: int, act: Act, logged: Transitions | None = None) -> Transitions:
        """States in random order, each with the outcomes of other actions, or with its real one.

        Real rows come from `logged`, if it holds more than the model has seen.
        """
        real = round(self.recipe.real_share * count)
        drawn = self.judged(self.propose(count - real, act))
        if self.recipe.selector is not None:
            drawn = _best(drawn, self.recipe.selector(drawn))
        return self.topped_up(drawn, count, logged)

    def topped_up(self, drawn: Transitions, count: int, logged: Transitions | None = None) -> Transitions:
        """Generated rows, shuffled among enough real ones to make `count`."""
        order = torch.randperm(count, device=drawn.reward.device)
        kept = (logged or self.logged).sample(count - len(drawn))
        both = Transitions.cat([drawn, _repeated(kept, drawn.action.shape[1]) if self.labels else kept])
        return both.map(lambda tensor: tensor.index_select(0, order))

    def propose(self, count: int, act: Act) -> Transitions:
        """Generated steps, from logged states and then from those of rollouts."""
        rolled = round(self.recipe.rollout_share * count) if self.recipe.horizon else 0
        rows = self.logged.random_rows(count - rolled)
        states = torch.cat([self.logged.observation[rows], self.visit(rolled, act, self.recipe.horizon)])
        rows = torch.cat([rows, rows.new_full((rolled,), -1)])
        return self.each_action(states, rows) if self.labels else self.one_action(states, rows, act)

    def judged(self, drawn: Transitions) -> Transitions:
        """Doubted steps are dropped or discounted, unless the policy roams with every action's outcome before it.

        To drop steps would then leave holes in Q, so only states in which no action is understood are set apart.
        """
        if self.acceptance is None or not len(drawn):
            return drawn
        if not (self.roams and isinstance(self.scm, LearnedSCM)):
            return self.acceptance(drawn)
        return at_standstill(self.scm, drawn, self._doubt(drawn.observation, drawn.action), self.recipe.discount)

    def verdict(self, act: Act) -> Verdict:
        """What becomes of the counterfactuals that a policy calls for."""
        if self.acceptance is None:
            return Verdict()
        proposed, share = self.propose(_TRIED, act), self.recipe.real_share
        accepted = 1 - self.acceptance.of(proposed).mean().item()
        real_share = 1 - (1 - share) * len(self.judged(proposed)) / _TRIED
        reason = self.acceptance.monotony or "the model's error is large beside what an action changes"
        result = "though the policy learned from them" if self.roams else "so the policy learned mostly from the log"
        remark = f"Few counterfactuals were accepted, {result}: {reason}."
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

    def predict(self, observation: Tensor, action: Tensor, noise: Tensor, step: Step | None = None) -> Outcome:
        parts = map(step or self.step, *(part.split(CHUNK // 4) for part in (observation, action, noise)))
        outcome = Outcome(*map(torch.cat, zip(*parts, strict=True)))
        return outcome if self.fence is None else self.fence(outcome)

    def visit(self, count: int, act: Act, horizon: int) -> Tensor:
        """States that the policy reaches in the model within `horizon` steps of a logged state."""
        visited, gap = [self.logged.observation[:0]], stride(horizon)
        if count:
            walkers = -(-count // (horizon // gap))
            state = self._starts(walkers)
            for step in range(horizon):
                action = disturbed(act(state), self.labels, self.recipe.exploration, self.recipe.action_noise)
                doubt = 0.0 if step % gap else self._doubt(state, action[:, None])
                state, _, ended = self.predict(state, action, self.noise.fresh(walkers), self.walk)
                ended = ended + (1 - ended) * doubt
                state = torch.where((ended > torch.rand_like(ended))[:, None], self._starts(walkers), state)
                visited += [state] * ((step + 1) % gap == 0)
        return torch.cat(visited)[:count]

    def _doubt(self, states: Tensor, actions: Tensor) -> Tensor:
        """The chance that a rollout stops in each state, where it tries `[rows, actions]`."""
        # Where the only reward is for lasting, to stop is the worst of outcomes, and the fence is caution enough.
        if self.acceptance is None or (self.roams and self.fence is not None and self.fence.hazard):
            return states.new_zeros(len(states))
        return self.acceptance.lost(states, actions) if self.roams else self.acceptance.doubt(states, actions[:, 0])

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
