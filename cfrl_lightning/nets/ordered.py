"""Mechanisms for outcomes that take a few ordered values."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from cfrl_lightning.nets.mechanism import Mechanism

# No level is impossible, so that any logged outcome has noise that float32 can hold.
_RAREST, _MARGIN = 1e-5, 1e-6


class Ordered(Mechanism):
    """y is the first level whose cumulative probability given x exceeds Φ(u).

    That has no inverse, so abduction samples u from its posterior.

    Args:
        levels: Each column's values, ascending.
        hidden_sizes: The network that gives the probabilities. With None they ignore x.
    """

    levels: Tensor
    prior: Tensor

    def __init__(self, inputs: int, levels: list[list[float]], hidden_sizes: Sequence[int] | None) -> None:
        super().__init__(inputs)
        width = max(map(len, levels))
        padded = torch.tensor([column + [torch.inf] * (width - len(column)) for column in levels])
        self.register_buffer("levels", padded, persistent=False)
        self.register_buffer("prior", padded.isfinite().log())
        if hidden_sizes is not None:
            self.add_net(hidden_sizes, padded.numel())

    def calibrated(self, x: Tensor, y: Tensor) -> dict[str, Tensor]:
        counts = torch.zeros_like(self.levels).scatter_add(1, self._index(y)[..., 0].T, torch.ones_like(y.T))
        return {"prior": (counts + 0.5 * self.levels.isfinite()).log()}

    def logits(self, x: Tensor) -> Tensor:
        """`[..., columns, levels]`."""
        if self.net is None:
            return self.prior.expand(*x.shape[:-1], *self.levels.shape)
        return self.prior + self.net(x[..., : self.inputs]).unflatten(-1, self.levels.shape)

    def forward(self, x: Tensor, u: Tensor) -> Tensor:
        passed = self._cumulative(x)[..., :-1] < torch.special.ndtr(u)[..., None]
        index = (passed & self.levels[:, 1:].isfinite()).sum(-1)
        return self.levels[torch.arange(len(self.levels), device=x.device), index]

    def abduce(self, x: Tensor, y: Tensor) -> Tensor:
        edges, index = F.pad(self._cumulative(x), (1, 0)), self._index(y)
        low, high = edges.gather(-1, index)[..., 0], edges.gather(-1, index + 1)[..., 0]
        return torch.special.ndtri(torch.lerp(low + _MARGIN, high - _MARGIN, torch.rand_like(low)))

    def nll(self, x: Tensor, y: Tensor) -> Tensor:
        return -self.logits(x).log_softmax(-1).gather(-1, self._index(y))[..., 0]

    def _cumulative(self, x: Tensor) -> Tensor:
        total = (self.logits(x).softmax(-1) + _RAREST * self.levels.isfinite()).cumsum(-1)
        return total / total[..., -1:]

    def _index(self, y: Tensor) -> Tensor:
        return (y[..., None] - self.levels).abs().argmin(-1, keepdim=True)
