"""A Gaussian whose mean and variance come from one network."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn.utils.parametrizations import weight_norm

from cfrl_lightning.nets.continuous import gaussian_nll
from cfrl_lightning.nets.mechanism import Mechanism
from cfrl_lightning.nets.mlp import mlp


class Gaussian(Mechanism):
    """y = μ(x) + σ(x)·u, from weight-normalised layers."""

    net: nn.Sequential

    def __init__(self, inputs: int, outputs: int, hidden_sizes: Sequence[int]) -> None:
        super().__init__(inputs)
        self.net = mlp(inputs, hidden_sizes, 2 * outputs, linear=lambda *sizes: weight_norm(nn.Linear(*sizes)))

    def calibrated(self, x: Tensor, y: Tensor) -> dict[str, Tensor]:
        return {}

    def forward(self, x: Tensor, u: Tensor) -> Tensor:
        mean, log_spread = self._moments(x)
        return mean + log_spread.exp() * u

    def abduce(self, x: Tensor, y: Tensor) -> Tensor:
        mean, log_spread = self._moments(x)
        return (y - mean) / log_spread.exp()

    def nll(self, x: Tensor, y: Tensor) -> Tensor:
        mean, log_spread = self._moments(x)
        return gaussian_nll((y - mean) / log_spread.exp()) + log_spread

    def _moments(self, x: Tensor) -> tuple[Tensor, Tensor]:
        mean, log_variance = self.net(x).chunk(2, dim=-1)
        return mean, log_variance.clamp(-14, 6) / 2
