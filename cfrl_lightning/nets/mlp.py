"""Multilayer perceptrons, and the slow copies that follow them."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from itertools import pairwise
from typing import Any, Literal, Self

import torch
from torch import Tensor, nn

from cfrl_lightning.core.errors import require
from cfrl_lightning.nets.products import Linear

Activation = Literal["relu", "silu"]
_ACTIVATIONS = {"relu": nn.ReLU, "silu": nn.SiLU}


def check_sizes(hidden_sizes: Sequence[int]) -> None:
    require(all(size > 0 for size in hidden_sizes), f"layer sizes must be above 0, not {list(hidden_sizes)}")


def mlp(
    inputs: int,
    hidden_sizes: Sequence[int],
    outputs: int,
    activation: Activation = "relu",
    layer_norm: bool = False,
    linear: Callable[[int, int], nn.Module] = Linear,
) -> nn.Sequential:
    """Hidden layers, then a linear output."""
    check_sizes(hidden_sizes)
    sizes = [inputs, *hidden_sizes]
    layers = nn.Sequential()
    for before, after in pairwise(sizes):
        layers.append(linear(before, after))
        if layer_norm:
            layers.append(nn.LayerNorm(after))
        layers.append(_ACTIVATIONS[activation](inplace=True))
    return layers.append(linear(sizes[-1], outputs))


def zeroed(network: nn.Sequential) -> nn.Sequential:
    """The network, with outputs that start at zero."""
    for parameter in network[-1].parameters():
        nn.init.zeros_(parameter)
    return network


def group_lasso(network: nn.Sequential) -> Tensor:
    """A penalty that switches off whole inputs: a variable should have few causes."""
    first, *others = (layer.weight for layer in network if isinstance(layer, nn.Linear))
    return (first.norm(dim=-2).sum(-1) + sum(weight.norm(dim=(-2, -1)) for weight in others)).mean()


class Dueling(nn.Module):
    """Q(a) = V + A(a) − mean A, from `[..., 1 + actions]` holding V and then A (Wang et al., 2016)."""

    mixing: Tensor

    def __init__(self, actions: int) -> None:
        super().__init__()
        mixing = torch.cat([torch.ones(1, actions), torch.eye(actions) - 1 / actions])
        self.register_buffer("mixing", mixing, persistent=False)

    def forward(self, streams: Tensor) -> Tensor:
        return streams @ self.mixing


class Follower(nn.Module):
    """A copy of a network whose weights trail it: θ⁻ ← τθ + (1 − τ)θ⁻. It is always in evaluation mode."""

    def __init__(self, leader: nn.Module) -> None:
        super().__init__()
        self.network: Any = deepcopy(leader).requires_grad_(False).eval()
        self._weights = tuple(self.network.parameters()), tuple(leader.parameters())

    def train(self, mode: bool = True) -> Self:
        return super().train(False)

    def forward(self, *inputs: Tensor) -> Tensor:
        return self.network(*inputs)

    @torch.no_grad()
    def follow(self, tau: float | Tensor) -> None:
        torch._foreach_lerp_(*self._weights, [tau] * len(self._weights[0]) if isinstance(tau, Tensor) else tau)
