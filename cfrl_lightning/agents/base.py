"""The base of every agent."""

from abc import abstractmethod

from torch import Tensor

from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.training.module import Module


class Agent(Module):
    """A module that learns a policy from batches of transitions, real or not."""

    group = "train"

    def on_train_batch_start(self, block: Transitions, _: int) -> None:
        reward, (low, high) = self.schema.reward, block.reward.aminmax()
        self._rewards = (
            low.clamp(max=min(0, reward.scaled(reward.low))),
            high.clamp(min=max(0, reward.scaled(reward.high))),
        )

    def attainable(self, value: Tensor, discount: float) -> Tensor:
        """Hold a bootstrapped value within what the rewards can add up to. No true value is changed."""
        low, high = self._rewards
        return value if discount == 1 else value.clamp(low / (1 - discount), high / (1 - discount))

    @abstractmethod
    def act(self, observation: Tensor) -> Tensor:
        """The deterministic action for scaled observations: a label's index, or numbers in [-1, 1]."""
