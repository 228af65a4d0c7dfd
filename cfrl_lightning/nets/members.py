"""Independent copies of a network, run as one. Their dimension is the last but one: `[rows, members, size]`."""

from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cfrl_lightning.nets.products import is_large, linear


def affine(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """x·Wᵀ + b, with one W or with `[members, outputs, inputs]`."""
    if weight.ndim == 2:
        return F.linear(x, weight, bias)
    return torch.baddbmm(bias[:, None], x.transpose(0, 1), weight.mT).transpose(0, 1)


class Members(nn.Sequential):
    """Copies of a perceptron, each with its own starting weights but for the last layer's."""

    def __init__(self, network: nn.Sequential, count: int) -> None:
        super().__init__(*deepcopy(network))
        self.width = max(layer.out_features for layer in self if isinstance(layer, nn.Linear))
        for layer in self:
            if isinstance(layer, nn.Linear):
                copies = [layer if layer is self[-1] else nn.Linear(*layer.weight.T.shape) for _ in range(count)]
                layer.weight = nn.Parameter(torch.stack([copy.weight for copy in copies]))
                layer.bias = nn.Parameter(torch.stack([copy.bias for copy in copies]))

    def forward(self, x: Tensor) -> Tensor:
        if not torch.is_grad_enabled() and is_large(x[:, 0], self.width**2 // 2):
            return torch.stack([self._member(index, rows) for index, rows in enumerate(x.unbind(1))], dim=1)
        x = x.transpose(0, 1)
        for layer in self:
            x = torch.baddbmm(layer.bias[:, None], x, layer.weight.mT) if isinstance(layer, nn.Linear) else layer(x)
        return x.transpose(0, 1)

    def _member(self, index: int, x: Tensor) -> Tensor:
        for layer in self:
            x = linear(x, layer.weight[index], layer.bias[index]) if isinstance(layer, nn.Linear) else layer(x)
        return x
