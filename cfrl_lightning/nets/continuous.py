"""Invertible mechanisms for continuous outcomes."""

import math
from collections.abc import Sequence
from typing import Literal, get_args

import torch
from torch import Tensor
from zuko.transforms import MonotonicRQSTransform

from cfrl_lightning.nets.mechanism import Mechanism
from cfrl_lightning.nets.members import affine
from cfrl_lightning.nets.regression import SMALLEST_SPREAD, sparse_regression

Form = Literal["linear", "additive", "shaped", "spline"]
FORMS: tuple[Form, ...] = get_args(Form)

_BINS = 8
_PARAMETERS = {"additive": 2, "shaped": 4, "spline": 4 + 3 * _BINS - 1}


def _bounded(value: Tensor, limit: float) -> Tensor:
    return limit * torch.tanh(value / limit)


def gaussian_nll(u: Tensor) -> Tensor:
    """−log N(u; 0, 1)."""
    return 0.5 * u.square() + 0.5 * math.log(2 * math.pi)


class Continuous(Mechanism):
    """y = Wx + b + σ·(μ(x) + s(x)·T(u; x)). Each form frees more of that.

    - `linear`: μ = 0, s = 1 and T(u) = u.
    - `additive`: a network gives μ, and s is a constant.
    - `shaped`: it gives s too, and the skew and tail weight of a sinh-arcsinh T (Jones and Pewsey, 2009).
    - `spline`: T also has a monotone rational-quadratic spline (Durkan et al., 2019).
    """

    weight: Tensor
    bias: Tensor
    spread: Tensor

    def __init__(self, inputs: int, outputs: int, form: Form, hidden_sizes: Sequence[int]) -> None:
        super().__init__(inputs)
        self.form = form
        self.register_buffer("weight", torch.zeros(outputs, inputs))
        self.register_buffer("bias", torch.zeros(outputs))
        self.register_buffer("spread", torch.ones(outputs))
        if form != "linear":
            self.add_net(hidden_sizes, outputs * _PARAMETERS[form])

    def calibrated(self, x: Tensor, y: Tensor) -> dict[str, Tensor]:
        return dict(zip(("weight", "bias", "spread"), sparse_regression(x[:, : self.inputs], y), strict=True))

    def forward(self, x: Tensor, u: Tensor) -> Tensor:
        location, scale, shape = self._parameters_at(x)
        if self.form == "spline":
            u = self._spline(shape).inv(u.expand_as(location).contiguous())
        if self.form in ("shaped", "spline"):
            skew, tail = self._skew_and_tail(shape)
            u = torch.sinh((torch.asinh(u) + skew) / tail)
        return torch.addcmul(location, scale, u)

    def abduce(self, x: Tensor, y: Tensor) -> Tensor:
        return self._invert(x, y)[0]

    def nll(self, x: Tensor, y: Tensor) -> Tensor:
        u, log_slope = self._invert(x, y)
        return gaussian_nll(u) - log_slope

    def _invert(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """The noise u, and log du/dy."""
        location, scale, shape = self._parameters_at(x)
        u, log_slope = (y - location) / scale, -scale.log()
        if self.form in ("shaped", "spline"):
            skew, tail = self._skew_and_tail(shape)
            inner = tail * torch.asinh(u) - skew
            log_slope = log_slope + (tail * torch.cosh(inner)).log() - 0.5 * torch.log1p(u.square())
            u = torch.sinh(inner)
        if self.form == "spline":
            u, log_bend = self._spline(shape).call_and_ladj(u)
            log_slope = log_slope + log_bend
        return u, log_slope

    def _parameters_at(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The location, the scale and the parameters of T."""
        x = x[..., : self.inputs]
        location = affine(x, self.weight, self.bias)
        if self.net is None:
            return location, self.spread, location[..., :0]
        # The likelihood of a column that is exactly linear, such as an age, would rise without end and drown the rest.
        layout, noisy = (-1, self.bias.shape[-1]), (self.spread > SMALLEST_SPREAD)[..., None, :]
        free = self.net(x).unflatten(-1, layout) * noisy  # [..., parameters, outputs]
        log_scale = free[..., 1, :]
        if self.form == "additive":
            log_scale = (self.net[-1].get_parameter("bias").unflatten(-1, layout) * noisy)[..., 1, :]
        scale = self.spread * _bounded(log_scale, 7).exp()
        return location + self.spread * free[..., 0, :], scale, free[..., 2:, :]

    @staticmethod
    def _skew_and_tail(shape: Tensor) -> tuple[Tensor, Tensor]:
        return _bounded(shape[..., 0, :], 4), _bounded(shape[..., 1, :], 1).exp()

    @staticmethod
    def _spline(shape: Tensor) -> MonotonicRQSTransform:
        return MonotonicRQSTransform(*shape[..., 2:, :].mT.split(_BINS, dim=-1), bound=4.0)
