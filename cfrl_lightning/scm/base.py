"""The interface of every structural causal model."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

import torch
from torch import Tensor

from cfrl_lightning.core.transitions import Outcome, Transitions
from cfrl_lightning.nets.continuous import gaussian_nll
from cfrl_lightning.training.module import Module

CHUNK = 8_192
"""Rows that a model sees at once: enough to be efficient, and few enough to stay in cache."""

_SAMPLES = 64


class SCM(Module):
    """(s′, r, d) = f(s, a, u), in scaled units, with noise u that is standard normal a priori."""

    group = "scm"
    abducts: ClassVar[bool] = True
    """Whether it infers the noise behind a transition. If not, it can only sample."""

    learns: ClassVar[bool] = True

    @property
    @abstractmethod
    def noise_size(self) -> int: ...

    @abstractmethod
    def abduce(self, steps: Transitions) -> Tensor:
        """The noise behind each of `[rows]` transitions, sampled where they leave it open.

        A reward or an end flag of NaN was not logged.
        """

    @abstractmethod
    def predict(self, observation: Tensor, action: Tensor, noise: Tensor) -> Outcome:
        """The outcomes of `[rows]` actions."""

    def counterfactual(self, steps: Transitions, action: Tensor) -> Outcome:
        """What each step would have led to under another action: abduce, intervene, predict."""
        return self.predict(steps.observation, action, self.abduce(steps))

    def ordinary(self, steps: Transitions) -> Transitions:
        """The steps as the model explains them: what a violent end did to the observation counts as not logged."""
        return replace(steps, has_next=steps.has_next * (1 - steps.terminated * self.schema.violent_ends))

    def prior_noise(self, count: int, like: Tensor) -> Tensor:
        """Noise that no step informs, on the device of `like`."""
        return like.new_empty(count, self.noise_size).normal_()

    def sample(self, observation: Tensor, action: Tensor) -> Outcome:
        """The outcomes under fresh noise."""
        return self.predict(observation, action, self.prior_noise(len(observation), observation))

    def typical(self, observation: Tensor, action: Tensor) -> Outcome:
        """The outcomes under zero noise."""
        return self.predict(observation, action, observation.new_zeros(*observation.shape[:-1], self.noise_size))

    def nll(self, steps: Transitions) -> Tensor:
        """−log p(s′ | s, a). A model without a density is scored by a Gaussian fitted to its samples."""
        samples = [self.sample(steps.observation, steps.action).next_observation for _ in range(_SAMPLES)]
        spread, mean = torch.std_mean(torch.stack(samples), dim=0)
        spread = spread.clamp(min=1e-5)
        return (gaussian_nll((steps.next_observation - mean) / spread) + spread.log()).sum(-1)

    def supports(self, observation: Tensor, action: Tensor) -> Tensor:
        """Whether the model has evidence of what each action does in each state."""
        return torch.ones(len(observation), dtype=torch.bool, device=observation.device)
