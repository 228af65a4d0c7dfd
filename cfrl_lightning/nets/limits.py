"""A mechanism for an event that happens when some limit is crossed."""

import torch
from torch import Tensor
from torch.nn import functional as F

from cfrl_lightning.nets.members import affine
from cfrl_lightning.nets.ordered import Ordered

_FACES = 6
_START_SLOPE = 4.0
_ITERATIONS = 150


class Limits(Ordered):
    """A binary outcome with logit log Σₖ exp(wₖ·x + bₖ): it happens outside a soft polytope.

    A few dozen examples place such limits, and unlike a network they hold however far x goes.
    """

    weight: Tensor
    bias: Tensor

    def __init__(self, inputs: int) -> None:
        super().__init__(inputs, [[0.0, 1.0]], hidden_sizes=None)
        self.faces = faces = min(_FACES, 2 * inputs)
        self.register_buffer("weight", torch.zeros(faces, inputs))
        self.register_buffer("bias", torch.zeros(faces))

    def logits(self, x: Tensor) -> Tensor:
        logit = affine(x[..., : self.inputs], self.weight, self.bias).logsumexp(-1, keepdim=True)
        return F.pad(logit, (1, 0))[..., None, :]

    def calibrated(self, x: Tensor, y: Tensor) -> dict[str, Tensor]:
        x, happened = x[:, : self.inputs], y[:, 0] > 0.5
        if happened.all() or not happened.any():
            bias = x.new_full((self.faces,), 20.0 if happened.all() else -20.0)
            return {"weight": x.new_zeros(self.faces, self.inputs), "bias": bias}
        weight, bias = (start.requires_grad_() for start in self._start(x, happened))
        optimizer = torch.optim.LBFGS(
            [weight, bias], max_iter=_ITERATIONS, history_size=10, line_search_fn="strong_wolfe"
        )

        def objective() -> Tensor:
            optimizer.zero_grad()
            logit = F.linear(x, weight, bias).logsumexp(-1)
            # A logarithmic penalty removes weak inputs and still lets a true limit be sharp.
            sparsity = torch.log1p((weight.square() + 1e-2).sqrt()).sum()
            loss = F.binary_cross_entropy_with_logits(logit, y[:, 0], reduction="sum") + sparsity
            loss.backward()
            return loss.detach()

        optimizer.step(objective)
        return {"weight": weight.detach(), "bias": bias.detach()}

    def _start(self, x: Tensor, happened: Tensor) -> tuple[Tensor, Tensor]:
        """Faces across the single inputs whose extremes hold the most events."""
        identity = torch.eye(self.inputs, device=x.device)
        axes, along = torch.cat([identity, -identity]), torch.cat([x, -x], dim=1)
        usual = along[~happened]
        edge = usual.kthvalue(max(1, int(0.99 * len(usual))), dim=0).values
        best = (along[happened] > edge).sum(0).argsort(descending=True, stable=True)[: self.faces]
        return _START_SLOPE * axes[best], -_START_SLOPE * edge[best]
