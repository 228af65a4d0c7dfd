"""Scaled transitions as tensors: what models train on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from cfrl_lightning.core.errors import located
from cfrl_lightning.core.log import Log
from cfrl_lightning.core.schema import Schema


class Outcome(NamedTuple):
    """What a step led to."""

    next_observation: Tensor
    reward: Tensor
    terminated: Tensor


@dataclass
class Transitions:
    """Transitions with any leading dimensions. Discrete actions are indices, and flags are 0.0 or 1.0.

    A batch may carry the outcomes of K actions from each state. Every field but `observation`
    then has a dimension of K after the leading ones.

    Attributes:
        terminated: A generated step may give the chance of an end instead.
        has_next: Whether `next_observation` is known.
        weight: Each outcome's weight in a loss. A state's weights sum to 1.
        real: Whether the step was logged, and so says something of the logged behaviour.
        has_next_action: Whether `next_action` was logged.
    """

    observation: Tensor
    action: Tensor
    next_observation: Tensor
    reward: Tensor
    terminated: Tensor
    has_next: Tensor
    weight: Tensor
    real: Tensor
    next_action: Tensor
    has_next_action: Tensor

    @classmethod
    def generated(cls, observation: Tensor, action: Tensor, outcome: Outcome) -> Self:
        """Steps that never happened, with one action or K for each of `[rows]` states."""
        yes, no = torch.ones_like(outcome.reward), torch.zeros_like(outcome.reward)
        return cls(observation, action, *outcome, yes, yes / yes.shape[1:].numel(), no, action, no)

    @classmethod
    def of(cls, log: Log, schema: Schema, steps: np.ndarray | slice = slice(None)) -> Self:
        """Scale some steps of a log, which must have the schema's columns. Rewards that it lacks are NaN."""
        log = schema.aligned(log)
        rows = np.arange(*steps.indices(len(log))) if isinstance(steps, slice) else steps
        with located(log.source):
            action, next_action = (
                torch.from_numpy(schema.scale_actions(log.actions[chosen], log.action_words))
                for chosen in (rows, rows + log.has_next_action[rows])
            )
        before, after = (
            torch.from_numpy(schema.scale_observations(array[steps]))
            for array in (log.observations, log.next_observations)
        )
        rewards = np.full(len(action), np.nan) if log.rewards is None else log.rewards[steps] / schema.reward.scale
        reward, terminated, has_next, has_next_action = (
            torch.tensor(array, dtype=torch.float32)
            for array in (rewards, log.terminated[steps], log.has_next[steps], log.has_next_action[steps])
        )
        yes = torch.ones_like(reward)
        return cls(before, action, after, reward, terminated, has_next, yes, yes, next_action, has_next_action)

    @classmethod
    def cat(cls, parts: list[Self]) -> Self:
        return cls(*map(torch.cat, zip(*(part.tensors for part in parts), strict=True)))

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        return tuple(vars(self).values())

    @property
    def outcome(self) -> Outcome:
        return Outcome(self.next_observation, self.reward, self.terminated)

    def map(self, function: Callable[[Tensor], Tensor]) -> Self:
        return type(self)(*map(function, self.tensors))

    def to(self, device: torch.device, **options: Any) -> Self:
        return self.map(lambda tensor: tensor.to(device, **options))

    def __len__(self) -> int:
        return len(self.observation)

    def __getitem__(self, index: Any) -> Self:
        return self.map(lambda tensor: tensor[index])

    def __iter__(self) -> Iterator[Self]:
        """Iterate over views along the first dimension."""
        return map(type(self), *(tensor.unbind() for tensor in self.tensors))

    def split(self, size: int) -> Iterator[Self]:
        return (self[start : start + size] for start in range(0, len(self), size))

    def random_rows(self, count: int) -> Tensor:
        return torch.randint(len(self), (count,), device=self.observation.device)

    def sample(self, count: int) -> Self:
        """Draw rows with replacement."""
        rows = self.random_rows(count)
        return self.map(lambda tensor: tensor.index_select(0, rows))

    def thin(self, most: int) -> Self:
        """At most so many rows, evenly spaced."""
        return self[:: max(1, -(-len(self) // most))]

    def pairs(self) -> tuple[Tensor, Tensor]:
        """The observation and the action, with a row for each of a state's actions."""
        action = self.by_action().action
        return self.observation.repeat_interleave(action.shape[1], dim=0), action.flatten(0, 1)

    def by_action(self) -> Self:
        """The same batch with the dimension of K actions, which is 1 if it had none."""
        if self.reward.ndim == self.observation.ndim:
            return self
        return type(self)(self.observation, *(t.unsqueeze(self.reward.ndim) for t in self.tensors[1:]))
