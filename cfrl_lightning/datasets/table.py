"""Tables with a row a step."""

from pathlib import Path

import numpy as np
import pandas as pd

from cfrl_lightning.core.errors import require
from cfrl_lightning.datasets import cells
from cfrl_lightning.datasets.columns import Columns, Header, plain
from cfrl_lightning.datasets.delimited import read_delimited
from cfrl_lightning.datasets.steps import Steps


def read_frame(path: Path) -> pd.DataFrame:
    """A table without its empty rows, indexed by the row numbers that messages give."""
    if path.suffix.lower() == ".parquet":
        frame = pd.read_parquet(path)
        frame = frame.reset_index(drop=not any(frame.index.names)).rename(columns=str)
        frame.index += 1
    else:
        frame = read_delimited(path)
    empty = np.ones(len(frame), dtype=bool)
    for _, column in frame.items():
        empty[empty] = cells.blank(column[empty])
    require(not empty.all(), "the log is empty")
    return frame[~empty] if empty.any() else frame


def steps_of_frame(frame: pd.DataFrame, columns: Columns) -> Steps:
    header = Header(frame.columns)
    observation = header.several("observation", columns.observation, "obs")
    action = header.several("action", columns.action, "action")
    following = header.following(observation, columns.next_observation)
    reward, episode_name, step, *end_names = (
        header.one(part, getattr(columns, part)) for part in ("reward", "episode", "step", "terminated", "truncated")
    )
    episode = None if episode_name is None else cells.identities(frame[episode_name])
    # Without an episode column, a step count that starts again cannot order the rows.
    order = None if step is None or episode is None else cells.numbers(frame, [step])[:, 0]
    last = _last_rows(len(frame), episode, order)

    final = last & _all_blank(frame, action)
    if reward is not None:
        final &= cells.blank(frame[reward]) | (frame[reward] == 0).to_numpy(dtype=bool, na_value=False)
    terminated, truncated = (None if name is None else cells.flags(frame[name], final) for name in end_names)
    if terminated is not None and truncated is not None and plain(end_names[0]) == "done":
        terminated &= ~truncated
    unseen = final | (_all_blank(frame, following) & (last if terminated is None else last | terminated))
    actions, words = cells.actions(frame, action, final)
    return Steps(
        observations=cells.numbers(frame, observation, dtype=np.float32),
        actions=actions,
        rewards=None if reward is None else cells.numbers(frame, [reward], final)[:, 0],
        next_observations=cells.numbers(frame, following, unseen, np.float32) if following else None,
        terminated=terminated,
        truncated=truncated,
        episode=episode,
        order=order,
        has_next=~unseen,
        final=final,
        observation_names=columns.observation or list(map(plain, observation)),
        action_names=columns.action or list(map(plain, action)),
        action_words=words,
    )


def _all_blank(frame: pd.DataFrame, names: list[str]) -> np.ndarray:
    return np.all([cells.blank(frame[name]) for name in names], axis=0)


def _last_rows(count: int, episode: np.ndarray | None, order: np.ndarray | None) -> np.ndarray:
    """Which rows are the last of their episode."""
    position = pd.Series(np.arange(count) if order is None else order)
    return (position == position.groupby(np.zeros(count) if episode is None else episode).transform("max")).to_numpy()
