"""What a rollout is worth once it reaches states that the model knows nothing of."""

from dataclasses import replace

import torch
from torch import Tensor

from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.scm.learned import LearnedSCM


def at_standstill(scm: LearnedSCM, drawn: Transitions, lost: Tensor, discount: float) -> Transitions:
    """End the `[rows, actions]` outcomes of each state with its chance of being `lost`, as if the state froze there.

    Such an end pays no gain, and costs what the cheapest action would for ever. So it is no prize and no escape, but
    nor is it a crash: the goal of a task may well lie where its log never got to. Each other action also costs what
    it loses in one step, so that the policy is at least greedy there.
    """
    if not len(rows := lost.nonzero()[:, 0]):
        return drawn
    states, action = drawn[rows].pairs()
    typical = scm.typical(states, action).next_observation.unflatten(0, (len(rows), -1))
    nudged = states + (typical - typical.mean(1, keepdim=True)).flatten(0, 1)
    first, later = (scm.reward_for(states, action, after).view(len(rows), -1) for after in (nudged, states))
    for_ever = later.amax(1, keepdim=True).clamp(max=0) / max(1 - discount, 1e-3)
    frozen = drawn.reward.index_copy(0, rows, first - first.amax(1, keepdim=True) + for_ever)
    lost = lost[:, None]
    ended = drawn.terminated.lerp(torch.ones_like(lost), lost)
    return replace(drawn, reward=drawn.reward.lerp(frozen, lost), terminated=ended)
