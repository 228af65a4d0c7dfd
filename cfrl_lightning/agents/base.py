"""The base of every agent."""

from abc import abstractmethod

from torch import Tensor

from cfrl_lightning.training.module import Module


class Agent(Module):
    """A module that learns a policy from batches of transitions, real or not."""

    group = "train"

    @abstractmethod
    def act(self, observation: Tensor) -> Tensor:
        """The deterministic action for scaled observations: a label's index, or numbers in [-1, 1]."""
