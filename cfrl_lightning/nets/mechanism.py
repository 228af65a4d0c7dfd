"""The interface of a structural equation."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from cfrl_lightning.nets.members import Members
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

    def multiply(self, members: int) -> None:
        """Become so many independent mechanisms, which take `[rows, members, size]`."""
        for name in self.state_dict().keys() & dict(self.named_buffers()).keys():
            setattr(self, name, torch.stack([self.get_buffer(name)] * members))
        for name, parameter in list(self.named_parameters(recurse=False)):
            setattr(self, name, nn.Parameter(torch.stack([parameter] * members)))
        if self.net is not None:
            self.net = Members(self.net, members)

    @abstractmethod
    def calibrated(self, x: Tensor, y: Tensor) -> dict[str, Tensor]:
        """One member's values for the buffers, which need no gradient updates."""

    @abstractmethod
    def forward(self, x: Tensor, u: Tensor) -> Tensor:
        """The outcome that the noise gives."""

    @abstractmethod
    def abduce(self, x: Tensor, y: Tensor) -> Tensor:
        """Noise that gives the outcome."""

    @abstractmethod
    def nll(self, x: Tensor, y: Tensor) -> Tensor:
        """−log p(y | x), for each column."""
