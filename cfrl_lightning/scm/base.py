"""The interface of every structural causal model."""

from abc import abstractmethod
from typing import ClassVar

from torch import Tensor

from cfrl_lightning.core.transitions import Outcome, Transitions
from cfrl_lightning.training.module import Module


class SCM(Module):
    """(s′, r, d) = f(s, a, u), in scaled units, with noise u that is standard normal a priori."""

    group = "scm"
    abducts: ClassVar[bool] = True
    """Whether it infers the noise behind a transition. If not, it can only sample."""

    @property
    @abstractmethod
    def noise_size(self) -> int: ...

    @abstractmethod
    def abduce(self, steps: Transitions) -> Tensor:
        """The noise behind each of `[rows]` transitions, sampled where they leave it open."""

    @abstractmethod
    def predict(self, observation: Tensor, action: Tensor, noise: Tensor) -> Outcome:
        """The outcomes of `[rows]` actions."""

    def counterfactual(self, steps: Transitions, action: Tensor) -> Outcome:
        """What each step would have led to under another action: abduce, intervene, predict."""
        return self.predict(steps.observation, action, self.abduce(steps))
