"""A layer whose weights are random (Fortunato et al., 2018)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class NoisyLinear(nn.Linear):
    """Weights μ + σ·ε, with factorised noise that is redrawn at each pass in training mode and is otherwise 0."""

    def __init__(self, inputs: int, outputs: int, sigma: float) -> None:
        super().__init__(inputs, outputs)
        self.weight_sigma = nn.Parameter(torch.full_like(self.weight, sigma / inputs**0.5))
        self.bias_sigma = nn.Parameter(torch.full_like(self.bias, sigma / inputs**0.5))

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return super().forward(x)
        noise = torch.randn(self.in_features + self.out_features, device=x.device)
        before, after = noise.abs().sqrt().copysign(noise).split([self.in_features, self.out_features])
        weight = self.weight.addcmul(self.weight_sigma, after.outer(before))
        return F.linear(x, weight, self.bias.addcmul(self.bias_sigma, after))
