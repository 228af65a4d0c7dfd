"""The structural equations of a group of variables that have the same causes."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple, get_args

import torch
from torch import Tensor, nn

from cfrl_lightning.core.schema import Variable
from cfrl_lightning.nets.contest import Contest
from cfrl_lightning.nets.continuous import FORMS, Continuous, Form
from cfrl_lightning.nets.limits import Limits
from cfrl_lightning.nets.mechanism import Mechanism
from cfrl_lightning.nets.ordered import Ordered
from cfrl_lightning.nets.progress import Progress

_SPLINE_COLUMNS = 16
"""With more columns than this, splines sit out: they would take most of a run's time."""


class Design(NamedTuple):
    """Each network's layers, the forms that a continuous mechanism may take, and the settings of a `Contest`."""

    hidden_sizes: Sequence[int] = (64, 64)
    forms: Sequence[Form] = FORMS
    members: int = 0
    parsimony: float = 2.0

    def rivals(self, narrow: int, wide: int, rewards: bool) -> list[tuple[Form, int]]:
        """Forms with their numbers of inputs, simplest first. A wide spline stands in for a wide `shaped`."""
        widths: dict[Form, list[int]] = dict.fromkeys(get_args(Form), sorted({narrow, wide}))
        widths["progress"] = [wide] * rewards
        if "spline" in self.forms:
            widths["shaped"] = [narrow]
        return [(form, width) for form in widths if form in self.forms for width in widths[form]]


class Equations(nn.Module):
    """Gives each variable the kind of mechanism that its values call for.

    A constant needs none, a variable with a few levels is `Ordered`, and the rest are `Continuous`.

    Args:
        inputs: How many leading columns of x the simpler rivals read, and how many x has.
        design: What the rivals are made of.
        persistent: The variables are the next values of x's first columns, so predict their change.
        continuous: Variables to treat as continuous although they have few levels.
        event: The one variable is an event, which may be the crossing of a limit.
        observations: If the one variable is a reward, and x is (d, s′, s, a), the size of s.
    """

    low: Tensor
    high: Tensor

    def __init__(
        self,
        variables: list[Variable],
        inputs: tuple[int, int],
        design: Design,
        persistent: bool = False,
        continuous: Collection[int] = (),
        event: bool = False,
        observations: int = 0,
    ) -> None:
        super().__init__()
        self.persistent = persistent
        varying = [index for index, v in enumerate(variables) if v.low < v.high]
        ordered = [index for index in varying if variables[index].levels and index not in continuous]
        self.columns = {"ordered": ordered, "continuous": [index for index in varying if index not in ordered]}
        self.contests: Any = nn.ModuleDict()
        if ordered:
            levels = [list(map(variables[index].scaled, variables[index].levels)) for index in ordered]
            rivals: list[Mechanism] = [Limits(inputs[0]) if event else Ordered(inputs[0], levels, None)]
            rivals += [Ordered(width, levels, design.hidden_sizes) for width in sorted(set(inputs))]
            self.contests["ordered"] = Contest(rivals, len(ordered), design.members, design.parsimony)
        if count := len(self.columns["continuous"]):
            forms, hidden = design.rivals(*inputs, rewards=observations > 0), design.hidden_sizes
            rivals = [
                Progress(width, observations) if form == "progress" else Continuous(width, count, form, hidden)
                for form, width in forms
            ]
            self.contests["continuous"] = contest = Contest(rivals, count, design.members, design.parsimony)
            if count > _SPLINE_COLUMNS:
                contest.retire(index for index, (form, _) in enumerate(forms) if form == "spline")
        for kind, columns in self.columns.items():
            self.register_buffer(f"{kind}_columns", torch.tensor(columns, dtype=torch.long), persistent=False)
        low, high = torch.tensor([variable.limits for variable in variables]).T
        self.register_buffer("low", low, persistent=False)
        self.register_buffer("high", high, persistent=False)

    def parts(self, x: Tensor, y: Tensor) -> list[tuple[Contest, Tensor]]:
        """Each contest with the targets that it models."""
        return [(contest, self._target(kind, x, y)) for kind, contest in self.contests.items()]

    def forward(self, x: Tensor, u: Tensor) -> Tensor:
        """Several noises for the same x go in leading dimensions."""
        y = self._gather(u, lambda kind, rival: rival(x, self._own(kind, u)) + self._base(kind, x))
        return y.clamp(self.low, self.high)

    def abduce(self, x: Tensor, y: Tensor) -> Tensor:
        return self._gather(y, lambda kind, rival: rival.abduce(x, self._target(kind, x, y)))

    def nll(self, x: Tensor, y: Tensor) -> Tensor:
        return self._gather(y, lambda kind, rival: rival.nll(x, self._target(kind, x, y)))

    def _gather(self, like: Tensor, question: Callable[[str, Mechanism], Tensor]) -> Tensor:
        answer = torch.zeros_like(like)
        for kind, contest in self.contests.items():
            answer[..., self._place(kind)] = contest.ask(partial(question, kind))
        return answer

    def _place(self, kind: str) -> slice | Tensor:
        """Where a kind's columns are. They are usually neighbours, which need no copy."""
        start, stop = self.columns[kind][0], self.columns[kind][-1] + 1
        return slice(start, stop) if stop - start == len(self.columns[kind]) else self.get_buffer(f"{kind}_columns")

    def _own(self, kind: str, values: Tensor) -> Tensor:
        return values[..., self._place(kind)]

    def _base(self, kind: str, x: Tensor) -> Tensor | float:
        return self._own(kind, x) if self.persistent and kind == "continuous" else 0.0

    def _target(self, kind: str, x: Tensor, y: Tensor) -> Tensor:
        return self._own(kind, y) - self._base(kind, x)
