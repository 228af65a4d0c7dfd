"""Reading a table's columns as numbers, flags or labels. A bad cell is refused with its row and column."""

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from cfrl_lightning.core.errors import InputError, require
from cfrl_lightning.datasets.steps import first_invalid

_FLAGS = dict.fromkeys(["true", "yes", "y", "t"], "1") | dict.fromkeys(["false", "no", "n", "f"], "0")
_SPACES = "[\x00-\x20\xa0\u2007\u202f]+"  # With control characters and the spaces that do not break.
_NO_VALUE = ["", "nan", "na", "n/a", "null"]


def _text(column: pd.Series) -> pd.Series:
    return column.astype("string").fillna("").str.replace(_SPACES, " ", regex=True).str.strip().str.normalize("NFC")


def _parsed(column: pd.Series) -> np.ndarray:
    if not is_numeric_dtype(column):
        text = _text(column).str.replace("−", "-").str.casefold().replace({"true": "1", "false": "0"})
        column = pd.to_numeric(text, errors="coerce")
    return column.to_numpy(dtype=np.float64, na_value=np.nan)


def refuse(column: pd.Series, position: int, reason: str) -> InputError:
    cell = column.iloc[position]
    shown = "an empty or NaN cell" if pd.isna(cell) else repr(str(cell)[:40])
    return InputError(f"row {column.index[position]}, column {column.name!r}: {shown} {reason}")


def blank(column: pd.Series) -> np.ndarray:
    """Which cells hold no value."""
    empty = column.isna() if is_numeric_dtype(column) else _text(column).str.casefold().isin(_NO_VALUE)
    return empty.to_numpy(dtype=bool)


def numbers(frame: pd.DataFrame, names: list[str], skip: np.ndarray | bool = False, dtype: type = float) -> np.ndarray:
    """`[rows, names]` finite numbers, with 0 in the rows to skip."""
    table: np.ndarray = np.empty((len(frame), len(names)), dtype=dtype, order="F")
    for index, name in enumerate(names):
        values = np.where(skip, 0, _parsed(frame[name]))
        if (invalid := first_invalid(values)) is not None:
            raise refuse(frame[name], invalid[0], "is not a finite number")
        table[:, index] = values
    return np.ascontiguousarray(table)


def flags(column: pd.Series, skip: np.ndarray) -> np.ndarray:
    """True or false, yes or no, 1 or 0."""
    values = _parsed(column if is_numeric_dtype(column) else _text(column).str.casefold().replace(_FLAGS))
    wrong = (values != 0) & (values != 1) & ~(skip & blank(column))
    if wrong.any():
        raise refuse(column, int(wrong.argmax()), "is not true or false, yes or no, 1 or 0")
    return values == 1


def identities(column: pd.Series) -> np.ndarray:
    """A number for each different value, in the order in which they first appear."""
    text = column if is_numeric_dtype(column) else _text(column).replace("", None)
    codes, _ = pd.factorize(text)
    if (codes < 0).any():
        raise refuse(column, int(codes.argmin()), "names no episode")
    return codes


def equal(column: pd.Series, typed: str) -> np.ndarray:
    """Which cells hold what was typed, as text or as a number."""
    if is_numeric_dtype(column):
        return _parsed(column) == _parsed(pd.Series([typed]))[0]
    return (_text(column) == _text(pd.Series([typed])).iloc[0]).to_numpy(dtype=bool)


def actions(frame: pd.DataFrame, names: list[str], skip: np.ndarray | bool = False) -> tuple[np.ndarray, list[str]]:
    """`[rows, names]` actions, and the words that they index if the column holds words."""
    column, used = frame[names[0]], ~np.broadcast_to(skip, len(frame))
    # A few words among numbers are typing errors, not labels.
    if len(names) > 1 or is_numeric_dtype(column) or 2 * np.isnan(_parsed(column)[used]).sum() <= used.sum():
        return numbers(frame, names, skip), []
    if (missing := blank(column) & used).any():
        raise refuse(column, int(missing.argmax()), "is not an action")
    codes, words = pd.factorize(_text(column).where(used), sort=True)
    twins = words[words.str.casefold().duplicated(keep=False)].tolist()
    require(not twins, f"column {names[0]!r}: the actions {twins} differ only in letter case; spell each one way")
    return codes[:, None].astype(float), words.tolist()
