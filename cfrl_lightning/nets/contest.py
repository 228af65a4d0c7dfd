"""Letting held-out likelihood choose how much flexibility a log can pay for."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn

from cfrl_lightning.nets.mechanism import Mechanism
from cfrl_lightning.nets.mlp import Follower, group_lasso

_AVERAGING = 0.02
_PATIENCE = 4
_PROGRESS = 1e-3  # nats
_STANDARD_ERRORS = 2.0


class Contest(nn.Module):
    """Rival mechanisms for the same columns, simplest first.

    Each rival trains until its held-out likelihood stops rising, and its best weights are kept.
    Each column is then predicted by the simplest rival that is not clearly worse than the best.
    """

    def __init__(self, rivals: list[Mechanism], columns: int) -> None:
        super().__init__()
        self.live: Any = nn.ModuleList(rivals)
        self.averaged: Any = nn.ModuleList(map(Follower, rivals))
        self.kept: Any = deepcopy(self.live).requires_grad_(False)
        self.choice = [0] * columns
        self.best = [torch.inf] * len(rivals)
        self.patience = [0 if rival.net is None else _PATIENCE for rival in rivals]

    def get_extra_state(self) -> dict[str, list]:
        return {"choice": list(self.choice), "best": list(self.best), "patience": list(self.patience)}

    def set_extra_state(self, state: dict[str, list]) -> None:
        self.choice, self.best, self.patience = (list(state[key]) for key in ("choice", "best", "patience"))

    @property
    def learning(self) -> list[int]:
        """The rivals that are still improving."""
        return [index for index, left in enumerate(self.patience) if left]

    def calibrate(self, x: Tensor, y: Tensor) -> None:
        for live, averaged, kept in zip(self.live, self.averaged, self.kept, strict=True):
            live.calibrate(x, y)
            averaged.network.load_state_dict(live.state_dict())
            kept.load_state_dict(live.state_dict())

    def losses(self, x: Tensor, y: Tensor, weight: Tensor, penalty: Tensor) -> list[Tensor]:
        rivals = (self.live[index] for index in self.learning)
        return [(rival.nll(x, y).sum(-1) * weight).mean() + penalty * group_lasso(rival.net) for rival in rivals]

    def average(self) -> None:
        """Call after each update. Averaged weights are what is judged: they lack the batches' noise."""
        for index in self.learning:
            self.averaged[index].follow(_AVERAGING)

    @torch.no_grad()
    def judge(self, x: Tensor, y: Tensor) -> None:
        """Keep the rivals that improved on these held-out rows, and choose among them again."""
        for index in self.learning:
            rival = self.averaged[index].network
            score = rival.nll(x, y).sum(-1).mean().item()
            self.patience[index] = _PATIENCE if score < self.best[index] - _PROGRESS else self.patience[index] - 1
            if score < self.best[index]:
                self.best[index] = score
                self.kept[index].load_state_dict(rival.state_dict())
        nll = torch.stack([rival.nll(x, y) for rival in self.kept]).nan_to_num(1e9, 1e9)  # [rivals, rows, columns]
        gap = nll - nll.take_along_dim(nll.mean(1, keepdim=True).argmin(0, keepdim=True), dim=0)
        # The spread is capped: one wild row must not excuse the rival that it shows to be wrong.
        error = gap.clamp(-10, 10).std(1, correction=0) / len(x) ** 0.5
        self.choice = (gap.mean(1) <= _STANDARD_ERRORS * error + _PROGRESS).int().argmax(0).tolist()

    def ask(self, question: Callable[[Mechanism], Tensor]) -> Tensor:
        """Each column of the answer, from the rival chosen for it."""
        first, *others = sorted(set(self.choice))
        answer = question(self.kept[first])
        for index in others:
            chosen = torch.tensor(self.choice, device=answer.device) == index
            answer = torch.where(chosen, question(self.kept[index]), answer)
        return answer
