"""What to do with the noise."""

from typing import Literal

import torch
from torch import Tensor

from cfrl_lightning.core.errors import require
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.scm.base import CHUNK, SCM

NoiseMode = Literal["factual", "shared", "independent", "none"]
"""`factual` reuses a transition's own noise, and is the only true counterfactual. `shared` redraws
one noise for all of a state's actions, `independent` one for each, and `none` uses zero."""


def check_mode(scm: SCM, mode: NoiseMode) -> None:
    name = type(scm).__name__
    require(scm.abducts or mode != "factual", f"{name} infers no noise, so it has no factual counterfactuals")


def noise_spread(scm: SCM, logged: Transitions) -> Tensor:
    """The typical standard deviation of each next observation, given the state and the action."""
    steps = logged.sample(CHUNK)
    first, second = (scm.sample(steps.observation, steps.action).next_observation for _ in range(2))
    return (first - second).abs().median(0).values  # Of two normal draws, the median gap is 0.95σ.


class Noise:
    """The noise that an SCM infers behind each logged transition, and draws from that pool."""

    def __init__(self, scm: SCM, logged: Transitions, mode: NoiseMode) -> None:
        check_mode(scm, mode)
        self.scm, self.mode = scm, mode
        self.like = logged.observation
        self.pool = torch.cat(list(map(scm.abduce, scm.ordinary(logged).split(CHUNK)))) if scm.abducts else None
        # The noise's true mean is 0. Redrawing a small log's average luck would turn it into a steady drift.
        self.luck = 0.0 if self.pool is None else self.pool.mean(0)

    def fresh(self, count: int) -> Tensor:
        """Noise for steps that never happened. Whole rows are redrawn, which keeps their correlations."""
        if self.mode == "none":
            return self.like.new_zeros(count, self.scm.noise_size)
        if self.pool is None:
            return self.scm.prior_noise(count, self.like)
        rows = torch.randint(len(self.pool), (count,), device=self.pool.device)
        return self.pool.index_select(0, rows) - self.luck

    def for_actions(self, rows: Tensor, actions: int) -> Tensor:
        """`[rows, actions, size]` noise for states from these rows of the log. Row -1 is a state not in it."""
        if self.mode == "independent":
            return self.fresh(len(rows) * actions).unflatten(0, (-1, actions))
        noise = self.fresh(len(rows))
        if self.mode == "factual" and self.pool is not None:
            noise = torch.where(rows[:, None] >= 0, self.pool[rows], noise)
        return noise[:, None].expand(-1, actions, -1)
