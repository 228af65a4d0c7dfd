"""A mechanism for a reward that pays for progress."""

import torch
from torch import Tensor, nn

from cfrl_lightning.nets.continuous import Continuous, bounded
from cfrl_lightning.nets.members import affine
from cfrl_lightning.nets.mlp import zeroed

_PACE = 10.0
"""A step changes little, so φ must span far more than one reward, and a cost is a small part of one."""

_DISTANCES = 32

_LAPLACE = -0.854
"""A tail weight of ½: the loss is then the absolute error. Heavier tails would ignore rare states."""


class Lengths(nn.Module):
    """The length of each pair of columns, rounded off at 0 so that it has a gradient there."""

    def forward(self, x: Tensor) -> Tensor:
        across, up = x.square().chunk(2, dim=-1)
        return (across + up + 1e-4).sqrt()


class Progress(Continuous):
    """r = φ(s′) − φ(s) + w·a + noise, from x = (d, s′, s, a). At the end of an episode, r is linear in x.

    Many rewards are the change in a score, less the action's cost. However wrong φ is where the log is thin, its
    errors cancel round any loop, so a policy cannot farm them. φ(s) = Σₖ cₖ·‖Aₖs + bₖ‖, because a score is usually
    made of distances from a goal, and a perceptron would blunt their tip if the log never got there.
    """

    typical: Tensor

    def __init__(self, inputs: int, observations: int) -> None:
        super().__init__(inputs, 1, "linear", ())
        self.form, self.sizes = "robust", [1, observations, observations, inputs - 1 - 2 * observations]
        self.net = zeroed(nn.Sequential(nn.Linear(observations, 2 * _DISTANCES), Lengths(), nn.Linear(_DISTANCES, 1)))
        self.cost = nn.Parameter(torch.zeros(1, self.sizes[-1]))
        self.constants = nn.Parameter(torch.zeros(2))  # The cost of any step, and the noise's log scale.
        self.register_buffer("typical", torch.ones(1))

    def calibrated(self, x: Tensor, y: Tensor) -> dict[str, Tensor]:
        ended = x[:, 0] > 0
        ends, others = (rows if rows.any() else slice(None) for rows in (ended, ~ended))
        return super().calibrated(x[ends], y[ends]) | {"typical": y[others].abs().mean(0).clamp(min=1e-3)}

    def _parameters_at(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        assert self.net is not None
        x = x[..., : self.inputs]
        ended, after, before, action = x.split(self.sizes, dim=-1)
        bias, log_scale = self.constants.split(1, dim=-1)
        gain = _PACE * torch.sub(*self.net(torch.cat([after, before])).chunk(2))
        location = self.typical * (gain + affine(action, self.cost, bias) / _PACE)
        return (
            torch.where(ended > 0, affine(x, self.weight, self.bias), location),
            torch.where(ended > 0, self.spread, self.typical * bounded(_PACE * log_scale, 7).exp()),
            (1 - ended)[..., None] * _LAPLACE,
        )
