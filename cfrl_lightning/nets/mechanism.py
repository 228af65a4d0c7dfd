"""The interface of a structural equation."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from torch import Tensor, nn

from cfrl_lightning.nets.mlp import mlp, zeroed


class Mechanism(nn.Module, ABC):
    """y = f(x, u), where each column of y rises with its own standard normal noise u.

    A mechanism reads only the first `inputs` columns of x.
    """

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.inputs = inputs
        self.net: nn.Sequential | None = None

    def add_net(self, hidden_sizes: Sequence[int], outputs: int) -> None:
        """Add a network that starts as zero, so that training starts from the calibrated fit."""
        self.net = zeroed(mlp(self.inputs, hidden_sizes, outputs, "silu"))

    @abstractmethod
    def calibrate(self, x: Tensor, y: Tensor) -> None:
        """Fit the part that needs no gradient updates."""

    @abstractmethod
    def forward(self, x: Tensor, u: Tensor) -> Tensor:
        """The outcome that the noise gives."""

    @abstractmethod
    def abduce(self, x: Tensor, y: Tensor) -> Tensor:
        """Noise that gives the outcome."""

    @abstractmethod
    def nll(self, x: Tensor, y: Tensor) -> Tensor:
        """−log p(y | x), for each column."""
