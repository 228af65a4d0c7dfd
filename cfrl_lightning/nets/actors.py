"""Policies as networks. Calling one gives its likeliest action: an index, or numbers in [-1, 1]."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cfrl_lightning.core.schema import Schema
from cfrl_lightning.nets.continuous import gaussian_nll
from cfrl_lightning.nets.mlp import mlp

_LOG_SPREADS = -3.0, 1.0
_EDGE = 0.999


def deterministic(inputs: int, actions: int, hidden_sizes: Sequence[int]) -> nn.Sequential:
    return mlp(inputs, hidden_sizes, actions).append(nn.Tanh())


class Categorical(nn.Module):
    """A chance for each discrete action."""

    def __init__(self, inputs: int, actions: int, hidden_sizes: Sequence[int]) -> None:
        super().__init__()
        self.logits = mlp(inputs, hidden_sizes, actions)

    def forward(self, observation: Tensor) -> Tensor:
        return self.logits(observation).argmax(-1)

    def log_prob(self, observation: Tensor, action: Tensor) -> Tensor:
        return self.logits(observation).log_softmax(-1).take_along_dim(action[..., None], -1).squeeze(-1)

    def sample(self, observation: Tensor) -> Tensor:
        logits = self.logits(observation)
        return (logits - torch.empty_like(logits).exponential_().log()).argmax(-1)


class Normal(nn.Module):
    """a ~ N(tanh m(s), σ²), clipped to the range. Logged actions at the range's ends keep a finite likelihood."""

    def __init__(self, inputs: int, actions: int, hidden_sizes: Sequence[int]) -> None:
        super().__init__()
        self.mean = deterministic(inputs, actions, hidden_sizes)
        self.log_spread = nn.Parameter(torch.full((actions,), -0.5))

    def forward(self, observation: Tensor) -> Tensor:
        return self.mean(observation)

    def log_prob(self, observation: Tensor, action: Tensor) -> Tensor:
        return self.log_density(self.mean(observation) - action)

    def log_density(self, gap: Tensor) -> Tensor:
        """At a distance from the mean, less a constant."""
        log_spread = self.log_spread.clamp(*_LOG_SPREADS)
        return gap.square() @ (-0.5 * (-2 * log_spread).exp()) - log_spread.sum()

    def sample(self, observation: Tensor, *count: int) -> Tensor:
        mean, spread = self.mean(observation), self.log_spread.clamp(*_LOG_SPREADS).exp()
        return mean.addcmul(spread, mean.new_empty(*count, *mean.shape).normal_()).clamp(-1, 1)


def imitator(schema: Schema, hidden_sizes: Sequence[int]) -> Categorical | Normal:
    """A policy to fit to actions by maximum likelihood."""
    kind = Categorical if schema.labels else Normal
    return kind(len(schema.observations), len(schema.labels or schema.actions), hidden_sizes)


class Squashed(nn.Module):
    """a = tanh z, with z ~ N(m(s), σ(s)²) (Haarnoja et al., 2018)."""

    def __init__(self, inputs: int, actions: int, hidden_sizes: Sequence[int]) -> None:
        super().__init__()
        self.net = mlp(inputs, hidden_sizes, 2 * actions)

    def forward(self, observation: Tensor) -> Tensor:
        return self.net(observation).chunk(2, dim=-1)[0].tanh()

    def given(self, observation: Tensor) -> "SquashedNormal":
        mean, log_spread = self.net(observation).chunk(2, dim=-1)
        return SquashedNormal(mean, log_spread.clamp(-5, 2))


class SquashedNormal:
    """The distribution of `[..., size]` actions. Gradients pass through samples, which go in leading dimensions."""

    def __init__(self, mean: Tensor, log_spread: Tensor) -> None:
        self.mean, self.log_spread, self.spread = mean, log_spread, log_spread.exp()

    def at(self, noise: Tensor) -> Tensor:
        return self.mean.addcmul(self.spread, noise).tanh()

    def sample(self, *count: int) -> Tensor:
        return self.at(self._noise(count))

    def sample_with_log_prob(self, *count: int) -> tuple[Tensor, Tensor]:
        noise = self._noise(count)
        z = self.mean.addcmul(self.spread, noise)
        return z.tanh(), self._log_prob(z, noise)

    def log_prob(self, action: Tensor) -> Tensor:
        z = action.clamp(-_EDGE, _EDGE).atanh()
        return self._log_prob(z, (z - self.mean) / self.spread)

    def _noise(self, count: tuple[int, ...]) -> Tensor:
        return self.mean.new_empty(*count, *self.mean.shape).normal_()

    def _log_prob(self, z: Tensor, noise: Tensor) -> Tensor:
        log_slope = 2 * (math.log(2) - z - F.softplus(-2 * z))  # log(1 − tanh² z)
        return -(gaussian_nll(noise) + self.log_spread + log_slope).sum(-1)
