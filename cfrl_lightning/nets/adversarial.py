"""The generator and the encoder of a bidirectional conditional GAN."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cfrl_lightning.nets.mlp import mlp, zeroed
from cfrl_lightning.nets.regression import sparse_regression


class Positive(nn.Linear):
    """A linear layer whose weights are above zero, so that its outputs rise with its inputs."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs)
        nn.init.normal_(self.weight, mean=-4.0)

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, F.softplus(self.weight), self.bias)


class Generator(nn.Module):
    """G(s, a, u) = m(s, a) + b(u), where b has positive weights: s′ never falls as u rises."""

    def __init__(self, causes: int, size: int, hidden_sizes: Sequence[int], branch_size: int) -> None:
        super().__init__()
        self.net = mlp(causes, hidden_sizes, size)
        self.branch = mlp(size, [branch_size], size, linear=Positive)

    def calibrate(self, causes: Tensor, next_observation: Tensor) -> None:
        """Fit the part that needs no gradient updates."""

    def units(self, causes: Tensor, next_observation: Tensor) -> Tensor:
        """s′ in the units in which the networks and the losses see it."""
        return next_observation

    def restore(self, causes: Tensor, generated: Tensor) -> Tensor:
        """The inverse of `units`."""
        return generated

    def forward(self, causes: Tensor, noise: Tensor) -> Tensor:
        return self.net(causes) + self.branch(noise)


class ResidualGenerator(Generator):
    """G(s, a, u) = m(s, a) + σ(s, a)·(u + b(u) − b(0)), in units of a linear fit's residuals.

    In a state's own units the noise is a rounding error, which a discriminator does not see.
    """

    weight: Tensor
    bias: Tensor
    spread: Tensor

    def __init__(self, causes: int, size: int, hidden_sizes: Sequence[int], branch_size: int) -> None:
        super().__init__(causes, size, hidden_sizes, branch_size)
        self.net = zeroed(mlp(causes, hidden_sizes, 2 * size, "silu"))
        self.register_buffer("weight", torch.zeros(size, causes))
        self.register_buffer("bias", torch.zeros(size))
        self.register_buffer("spread", torch.ones(size))

    def calibrate(self, causes: Tensor, next_observation: Tensor) -> None:
        self.weight, self.bias, self.spread = sparse_regression(causes, next_observation - causes[:, : len(self.bias)])

    def units(self, causes: Tensor, next_observation: Tensor) -> Tensor:
        return (next_observation - self._linear(causes)) / self.spread

    def restore(self, causes: Tensor, generated: Tensor) -> Tensor:
        return self._linear(causes).addcmul(generated, self.spread)

    def forward(self, causes: Tensor, noise: Tensor) -> Tensor:
        location, log_scale = self.net(causes).chunk(2, dim=-1)
        bent = noise + self.branch(noise) - self.branch(torch.zeros_like(noise[:1]))
        return location + log_scale.clamp(-7, 3).exp() * bent

    def _linear(self, causes: Tensor) -> Tensor:
        return causes[..., : len(self.bias)] + F.linear(causes, self.weight, self.bias)


class Encoder(nn.Module):
    """Guesses the causes (s, a) and the noise u.

    Args:
        sees_causes: With them it is E(s, a, s′), which starts as u = s′. Without, it is E(s′).
    """

    def __init__(self, causes: int, size: int, hidden_sizes: Sequence[int], sees_causes: bool) -> None:
        super().__init__()
        self.sees_causes, self.sizes = sees_causes, [causes, size]
        if sees_causes:
            self.net = zeroed(mlp(causes + size, hidden_sizes, causes + size, "silu"))
        else:
            self.net = mlp(size, hidden_sizes, causes + size)

    def forward(self, causes: Tensor, next_observation: Tensor) -> tuple[Tensor, ...]:
        if not self.sees_causes:
            return self.net(next_observation).split(self.sizes, dim=-1)
        both = torch.cat([causes, next_observation], dim=-1)
        return (both + self.net(both)).split(self.sizes, dim=-1)
