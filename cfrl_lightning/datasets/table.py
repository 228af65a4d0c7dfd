"""Tables with a row a step."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from cfrl_lightning.core.errors import require
from cfrl_lightning.core.log import check_columns
from cfrl_lightning.datasets import cells
from cfrl_lightning.datasets.columns import Columns, Header, plain
from cfrl_lightning.datasets.ordering import arrange, gaps
from cfrl_lightning.datasets.steps import Steps

_TOTAL = re.compile(r"\s*((grand )?totals?|sum|average|mean):?\s*", re.IGNORECASE)


def steps_of_frame(frame: pd.DataFrame, columns: Columns) -> Steps:
    _refuse_totals(frame)
    header = Header(frame.columns)
    observation = header.several("observation", columns.observation, "obs")
    action = header.several("action", columns.action, "action")
    check_columns(len(observation) + len(action))
    following = header.following(observation, columns.next_observation)
    reward, sign = header.reward(columns)
    episode, order = arrange(frame, header, columns, taken=[*observation, *action, reward])
    last = _last_rows(len(frame), episode, order)
    terminated, truncated = _ends(frame, header, columns, idle := _all_blank(frame, action))

    flagged = np.any([np.zeros(len(frame), bool), *(f for f in (terminated, truncated) if f is not None)], axis=0)
    final = idle & (last if episode is not None else last | flagged | np.roll(flagged, 1))
    paid = np.zeros(len(frame), bool) if reward is None else np.nan_to_num(cells.parsed(frame[reward])) != 0
    on_arrival = columns.reward_on_arrival
    if on_arrival is None:
        on_arrival = bool(final[last].all() and paid[final].any())
    if on_arrival:
        final |= last if episode is not None else last | (flagged & ~np.roll(final, -1))
    unseen = final | (_all_blank(frame, following) & (last if terminated is None else last | terminated))

    unobserved, dropped, unpaid = np.zeros((3, len(frame)), dtype=bool)
    unobserved[final] = np.any([cells.blank(frame[name][final]) for name in observation], axis=0)
    if columns.drop_incomplete:
        unobserved = cells.missing(frame, observation)
        dropped = unobserved | ((cells.missing(frame, action) | (cells.missing(frame, following) & ~unseen)) & ~final)
        unpaid = unpaid if reward is None else cells.missing(frame, [reward])
    rewards = None
    if reward is not None:
        idle_cell = cells.blank(frame[reward]) & (
            _last_rows(len(frame), episode, order, "min") if on_arrival else final
        )
        rewards = np.where(unpaid, np.nan, sign * cells.numbers(frame, [reward], unpaid | idle_cell)[:, 0])

    names = columns.observation or list(map(plain, observation))
    before, after, categories = cells.observations(frame, observation, following, unobserved, unseen | dropped)
    actions, words = cells.actions(frame, action, final | dropped)
    return Steps(
        observations=before,
        actions=actions,
        rewards=rewards,
        next_observations=after,
        terminated=terminated,
        truncated=truncated,
        episode=episode,
        order=order,
        has_next=~unseen if following else None if order is None else ~gaps(order, episode),
        final=final,
        unobserved=unobserved,
        dropped=dropped,
        reward_on_arrival=on_arrival,
        observation_names=names,
        action_names=columns.action or list(map(plain, action)),
        action_words=words,
        categories={names[index]: found for index, found in categories.items()},
    )


def _refuse_totals(frame: pd.DataFrame) -> None:
    for _, column in frame.select_dtypes(exclude="number").items():
        if _TOTAL.fullmatch(str(column.iloc[-1])) and (column == column.iloc[-1]).sum() == 1:
            raise cells.refuse(column, -1, "marks a row of totals, which is no step; delete it")


def _ends(
    frame: pd.DataFrame, header: Header, columns: Columns, idle: np.ndarray
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """The true ends and the time-outs."""
    names = [header.one(part, getattr(columns, part)) for part in ("terminated", "truncated")]
    require(names[0] is None or names[0] != names[1], f"column {names[0]!r} cannot mark both true ends and time-outs")
    terminated, truncated = (None if name is None else cells.flags(frame[name], idle) for name in names)
    if terminated is not None and truncated is not None and plain(names[0]) == "done":
        terminated &= ~truncated
    return terminated, truncated


def _all_blank(frame: pd.DataFrame, names: list[str]) -> np.ndarray:
    return np.all([cells.blank(frame[name]) for name in names], axis=0)


def _last_rows(
    count: int, episode: np.ndarray | None, order: np.ndarray | None, end: Literal["min", "max"] = "max"
) -> np.ndarray:
    """Which rows are the last of their episode, or with `min` the first."""
    position = pd.Series(np.arange(count) if order is None else order)
    return (position == position.groupby(np.zeros(count) if episode is None else episode).transform(end)).to_numpy()
