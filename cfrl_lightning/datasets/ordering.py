"""Which episode each row of a table belongs to, and where in it."""

from contextlib import suppress
from warnings import catch_warnings

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from cfrl_lightning.core.errors import InputError
from cfrl_lightning.datasets import cells
from cfrl_lightning.datasets.columns import Columns, Header

_CLOCK = r"\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?"
_YEAR_FIRST = r"\d{4}\D"
_WHOLE_STEPS = 0.75


def arrange(
    frame: pd.DataFrame, header: Header, columns: Columns, taken: list[str | None]
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """A number for each row's episode, and one that sorts its rows. Either is None if the table does not say.

    A `time` that is `taken` for another part may be a duration or an hour of the day, and orders nothing.
    """
    name, episode = header.one("episode", columns.episode), None
    if isinstance(frame.index, pd.MultiIndex):  # Each file or sheet starts a new episode.
        episode = frame.index.codes[0].astype(np.int64)
    if name is not None:
        episode = pd.factorize(cells.identities(frame[name]) + (0 if episode is None else episode * len(frame)))[0]
    if columns.step == "":
        return episode, None
    step = header.one("step", columns.step)
    if (found := step or header.one("time", None)) is None or (step is None and found in taken):
        return episode, None
    groups = np.zeros(len(frame), dtype=int) if episode is None else episode
    try:
        order = _positions(frame[found], groups)
    except InputError as error:
        raise InputError(f'{error}; to take the rows as they come, set columns.step to ""') from None
    if order is None:
        return episode, None
    if name is None and pd.Series(order).groupby(groups).nunique().sum() < len(order):
        # With no episode column, a count that starts again begins an episode. A clock may tick twice in a row.
        again = np.diff(order) <= 0 if step else np.diff(order) < 0
        if again.any():
            episode = np.cumsum(np.append(False, again | (np.diff(groups) != 0)))
        return episode, order if step else None
    return episode, None if not step and _in_order(order, groups) else order


def gaps(order: np.ndarray, episode: np.ndarray | None) -> np.ndarray:
    """Which rows are followed by a missing one, if the order counts steps one by one."""
    rows = np.lexsort([order] if episode is None else [order, episode])
    rise, found = np.diff(order[rows]), np.zeros(len(order), dtype=bool)
    within = np.ones(len(rise), dtype=bool) if episode is None else np.diff(episode[rows]) == 0
    if (rise[within] == 1).sum() >= _WHOLE_STEPS * within.sum():
        found[rows[:-1]] = within & (rise >= 2)
    return found


def _in_order(order: np.ndarray, groups: np.ndarray) -> bool:
    return not (pd.Series(order).groupby(groups).diff() < 0).any()


def _positions(column: pd.Series, groups: np.ndarray) -> np.ndarray | None:
    """Numbers or dates. A time of day alone orders nothing, since an episode may pass midnight."""
    if is_datetime64_any_dtype(column):
        readings = [column]
    elif np.isfinite(cells.parsed(column.head(100))).any():
        return cells.numbers(column.to_frame(), [str(column.name)])[:, 0]
    elif (text := cells.text(column)).head(100).str.fullmatch(_CLOCK, case=False).all():
        return None
    else:
        readings = [_dates(text, dayfirst) for dayfirst in [False, True][: 2 - text.str.match(_YEAR_FIRST).all()]]
    whole = [dates.astype("int64").to_numpy() for dates in readings if dates.notna().all()]
    if not whole:
        best = max(readings, key=pd.Series.count)
        raise cells.refuse(column, int(best.isna().to_numpy().argmax()), "is not a number or a date")
    for order in whole:
        if _in_order(order, groups):
            return order
    if not np.array_equal(np.lexsort([whole[0], groups]), np.lexsort([whole[-1], groups])):
        raise InputError(
            f"column {column.name!r}: its dates could be day first or month first; write them as 2024-01-31"
        )
    return whole[0]


def _dates(text: pd.Series, dayfirst: bool) -> pd.Series:
    with catch_warnings(action="ignore"):
        for form in ("ISO8601", None):
            with suppress(ValueError):
                return pd.to_datetime(text, format=form, dayfirst=dayfirst, utc=True)
        if isinstance(text.index, pd.MultiIndex):  # Each file may write its dates in its own way.
            files = text.groupby(level=0, sort=False)
            return pd.concat([_dates(own.droplevel(0), dayfirst).dt.as_unit("us") for _, own in files])
        return pd.to_datetime(text, dayfirst=dayfirst, utc=True, errors="coerce")
