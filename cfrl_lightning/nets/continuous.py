"""Invertible mechanisms for continuous outcomes."""

import math
from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor
from zuko.transforms import MonotonicRQSTransform

from cfrl_lightning.nets.mechanism import Mechanism
from cfrl_lightning.nets.members import affine
from cfrl_lightning.nets.regression import SMALLEST_SPREAD, sparse_regression, trimmed_regression

Form = Literal["linear", "progress", "additive", "robust", "shaped", "spline"]
"""Simplest first. `progress` is for rewards alone."""

FORMS: tuple[Form, ...] = ("linear", "additive", "shaped", "spline")

_TAILED = ("robust", "shaped", "spline")
_BINS = 8
_PARAMETERS = {"additive": 2, "robust": 3, "shaped": 4, "spline": 4 + 3 * _BINS - 1}


def bounded(value: Tensor, limit: float) -> Tensor:
    return limit * torch.tanh(value / limit)


def _bounded_tail(value: Tensor) -> Tensor:
    return bounded(value, 1).exp()


def gaussian_nll(u: Tensor) -> Tensor:
    """−log N(u; 0, 1)."""
    return 0.5 * u.square() + 0.5 * math.log(2 * math.pi)


class Continuous(Mechanism):
    """y = Wx + b + σ·(μ(x) + s(x)·T(u; x)). Each form frees more of that.

    - `linear`: μ = 0, s = 1 and T(u) = u.
    - `additive`: a network gives μ, and s is a constant.
    - `robust`: T is a sinh-arcsinh (Jones and Pewsey, 2009) with one tail weight, and W ignores the wildest rows.
    - `shaped`: the network also gives s, that tail weight and a skew, which can run wild where the log is thin.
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
        regression = trimmed_regression if self.form == "robust" else sparse_regression
        return dict(zip(("weight", "bias", "spread"), regression(x[:, : self.inputs], y), strict=True))

    def forward(self, x: Tensor, u: Tensor) -> Tensor:
        location, scale, shape = self._parameters_at(x)
        if self.form == "spline":
            u = self._spline(shape).inv(u.contiguous())
        if self.form in _TAILED:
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
        if self.form in _TAILED:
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
        noise = free
        if self.form in ("additive", "robust"):
            noise = self.net[-1].get_parameter("bias").unflatten(-1, layout) * noisy
        scale = self.spread * bounded(noise[..., 1, :], 7).exp()
        return location + self.spread * free[..., 0, :], scale, noise[..., 2:, :]

    def _skew_and_tail(self, shape: Tensor) -> tuple[Tensor | float, Tensor]:
        if self.form == "robust":
            return 0.0, _bounded_tail(shape[..., 0, :])
        return bounded(shape[..., 0, :], 4), _bounded_tail(shape[..., 1, :])

    @staticmethod
    def _spline(shape: Tensor) -> MonotonicRQSTransform:
        return MonotonicRQSTransform(*shape[..., 2:, :].mT.split(_BINS, dim=-1), bound=4.0)
