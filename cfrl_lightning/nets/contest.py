"""Letting held-out likelihood choose how much flexibility a log can pay for."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from cfrl_lightning.nets.mechanism import Mechanism
from cfrl_lightning.nets.mlp import Follower, group_lasso

_AVERAGING, _MEMORY = 0.02, 15
"""The average spans 50 updates, or a fifteenth of those so far if that is more."""

_PATIENCE = 4
_PROGRESS = 1e-3  # nats
_SHARE = 2e-3
"""That share of its loss is progress too: the loss for a rare event is small from the start."""

_WILD = 10.0  # nats
_CATCHING_UP = 10
"""A rival must be on course to lead in some column within so many judgings."""


class Contest(nn.Module):
    """Rival mechanisms for the same columns, simplest first.

    Each rival trains until its held-out likelihood stops rising or cannot catch up, and its best weights are kept.
    Each column is then predicted by the simplest rival that is within `parsimony` standard errors of the best.
    With `members`, each rival is so many independent mechanisms, which stop and are chosen together.
    """

    def __init__(self, rivals: list[Mechanism], columns: int, members: int = 0, parsimony: float = 2.0) -> None:
        super().__init__()
        for rival in rivals if members else []:
            rival.multiply(members)
        self.live: Any = nn.ModuleList(rivals)
        self.averaged: Any = nn.ModuleList(map(Follower, rivals))
        self.kept: Any = deepcopy(self.live).requires_grad_(False)
        self.choice, self.parsimony = [0] * columns, parsimony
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

    def retire(self, rivals: Iterable[int]) -> None:
        """Train these no further."""
        for index in rivals:
            self.patience[index] = 0

    def calibrate(self, x: Tensor, y: Tensor, known: Tensor) -> None:
        fits: dict[tuple[object, ...], dict[str, Tensor]] = {}
        for live, averaged, kept in zip(self.live, self.averaged, self.kept, strict=True):
            if (kind := (type(live), live.inputs, getattr(live, "form", "") == "robust")) not in fits:
                fits[kind] = _calibrated(live, x, y, known)
            live.load_state_dict(fits[kind], strict=False)
            averaged.network.load_state_dict(live.state_dict())
            kept.load_state_dict(live.state_dict())

    def losses(self, x: Tensor, y: Tensor, weight: Tensor, penalty: Tensor) -> list[Tensor]:
        rivals = (self.live[index] for index in self.learning)
        return [(rival.nll(x, y).sum(-1) * weight).mean() + penalty * group_lasso(rival.net) for rival in rivals]

    def average(self, updates: Tensor) -> None:
        """Call after each update. Averaged weights are what is judged: they lack the batches' noise."""
        for index in self.learning:
            self.averaged[index].follow((_MEMORY / (1 + updates)).clamp(max=_AVERAGING))

    @torch.no_grad()
    def judge(self, x: Tensor, y: Tensor, known: Tensor) -> None:
        """Keep the rivals that improved on these held-out rows, and choose among them again."""
        gains = {}
        for index in self.learning:
            rival = self.averaged[index].network
            score = _tempered(rival.nll(x, y)[known]).sum(-1).mean().item()
            gains[index] = self.best[index] - score
            if score < self.best[index]:
                self.best[index] = score
                self.kept[index].load_state_dict(rival.state_dict())
        nll = _tempered(torch.stack([rival.nll(x, y)[known] for rival in self.kept]))  # [rivals, rows, columns]
        gap = nll - nll.take_along_dim(nll.mean(1, keepdim=True).argmin(0, keepdim=True), dim=0)
        # The spread is capped: one wild row must not excuse the rival that it shows to be wrong.
        error = gap.clamp(-_WILD, _WILD).std(1, correction=0) / len(x) ** 0.5
        self.choice = (gap.mean(1) <= self.parsimony * error + _PROGRESS).int().argmax(0).tolist()
        for index, gain in gains.items():
            behind = 0.0 if index in self.choice else gap[index].mean(0).min().item()
            hopeful = gain > max(min(_PROGRESS, _SHARE * abs(self.best[index])), behind / _CATCHING_UP)
            self.patience[index] = _PATIENCE if hopeful else self.patience[index] - 1

    def ask(self, question: Callable[[Mechanism], Tensor]) -> Tensor:
        """Each column of the answer, from the rival chosen for it."""
        first, *others = sorted(set(self.choice))
        answer = question(self.kept[first])
        for index in others:
            chosen = _mask(tuple(choice == index for choice in self.choice), answer.device)
            answer = torch.where(chosen, question(self.kept[index]), answer)
        return answer


@cache
def _mask(chosen: tuple[bool, ...], device: torch.device) -> Tensor:
    return torch.tensor(chosen, device=device)


def _tempered(nll: Tensor) -> Tensor:
    """A wild row, such as an event that no training row showed, counts against a rival but does not decide alone."""
    nll = nll.nan_to_num(1e9, 1e9)
    return nll.clamp(max=_WILD) + (nll - _WILD).relu().log1p()


def _calibrated(rival: Mechanism, x: Tensor, y: Tensor, known: Tensor) -> dict[str, Tensor]:
    if known.ndim == 1:
        return rival.calibrated(x[known], y[known])
    members = zip(x.unbind(1), y.unbind(1), known.unbind(1), strict=True)
    # A member that knows of no row takes the others'.
    fits = [_calibrated(rival, *own) if own[2].any() else rival.calibrated(x[known], y[known]) for own in members]
    return {name: torch.stack([fit[name] for fit in fits]) for name in fits[0]}
