"""Adam without the bookkeeping of `Optimizer.step`, which costs more than a small network's arithmetic."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn


class Adam(torch.optim.Adam):
    """PyTorch's fused Adam, with the same state, stepped by gradients that are handed to it."""

    def __init__(self, parameters: Iterable[nn.Parameter], learning_rate: float, **options: Any) -> None:
        super().__init__([p for p in parameters if p.requires_grad], learning_rate, fused=True, **options)
        self._rates: list[tuple[float, Tensor]] = []

    def descend(self, gradients: Sequence[Tensor | None]) -> None:
        """Take a step. There is a gradient for each parameter, or None where it is to stay as it is."""
        self.send_rates()
        remaining = iter(gradients)
        for number, group in enumerate(self.param_groups):
            rows = [
                (p, g, *self._moments(p)) for p, g in zip(group["params"], remaining, strict=False) if g is not None
            ]
            if rows:
                parameters, slopes, means, squares, steps = zip(*rows, strict=True)
                torch._foreach_add_(steps, 1)
                torch._fused_adam_(
                    *(parameters, slopes, means, squares, (), steps),
                    lr=self._rates[number][1],
                    beta1=group["betas"][0],
                    beta2=group["betas"][1],
                    **{name: group[name] for name in ("weight_decay", "eps", "amsgrad", "maximize")},
                )

    def send_rates(self) -> None:
        """Put the step sizes in tensors, so that they can change after an update is recorded."""
        for group in self.param_groups[len(self._rates) :]:
            self._rates.append((0.0, group["params"][0].new_zeros(()) if group["params"] else torch.zeros(())))
        for number, (group, (sent, rate)) in enumerate(zip(self.param_groups, self._rates, strict=True)):
            if group["lr"] != sent:
                self._rates[number] = group["lr"], rate.fill_(group["lr"])

    def _moments(self, parameter: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        if not (state := self.state[parameter]):
            state["step"] = parameter.new_zeros(())
            state["exp_avg"], state["exp_avg_sq"] = torch.zeros_like(parameter), torch.zeros_like(parameter)
        return state["exp_avg"], state["exp_avg_sq"], state["step"]
