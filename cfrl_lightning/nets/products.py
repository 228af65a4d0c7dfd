"""Large matrix products on the CPU. PyTorch gives them to MKL, which on AMD processors has half oneDNN's speed."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_WORTHWHILE = 2**20, 2**21
"""The multiplications below which oneDNN's set-up costs more than it saves, without a backward pass and with one."""

_MANY_ROWS = 1_024
_AVAILABLE = torch.backends.mkldnn.is_available()


def is_large(x: Tensor, weights: int) -> bool:
    """Whether the product of `[..., inputs]` with so many weights is one for oneDNN."""
    if not (_AVAILABLE and x.is_cpu) or torch.compiler.is_compiling():
        return False
    rows = x.shape[:-1].numel()
    return rows * weights >= _WORTHWHILE[torch.is_grad_enabled()] or rows >= _MANY_ROWS


def linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """As `torch.nn.functional.linear`."""
    if not is_large(x, weight.numel()):
        return F.linear(x, weight, bias)
    multiply = _OneDNNLinear.apply if torch.is_grad_enabled() else _product
    product = multiply(x.flatten(0, -2), weight, bias)
    return product if x.ndim == 2 else product.unflatten(0, x.shape[:-1])


class Linear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """x·Wᵀ + b, by the operator that `torch.compile` uses."""
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


class _OneDNNLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(x, weight)
        return _product(x, weight, bias)

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), (of_x, of_weight, of_bias) = context.saved_tensors, context.needs_input_grad
        by_weight = None
        if of_weight:  # In the weight's own layout, which spares a transposed copy.
            by_weight = _product(slope.T, x.T) if weight.is_contiguous() else _product(x.T, slope.T).T
        return _product(slope, weight.T) if of_x else None, by_weight, slope.sum(0) if of_bias else None
