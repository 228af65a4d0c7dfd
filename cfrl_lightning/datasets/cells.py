"""Reading a table's columns as numbers, flags or words. A bad cell is refused with its row and column."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from cfrl_lightning.core.errors import InputError, require
from cfrl_lightning.core.wording import word_key
from cfrl_lightning.datasets.steps import first_invalid

MAX_CATEGORIES = 1_000
_FLAGS = dict.fromkeys(["true", "yes", "y", "t"], "1") | dict.fromkeys(["false", "no", "n", "f"], "0")
_SPACES = "[\x00-\x20\xa0\u2007\u202f]+"  # With control characters and the spaces that do not break.
_NO_VALUE = ["", "nan", "na", "n/a", "#n/a", "null"]
# Cells such as 37.5 °C, $1,200, <0.1 or 2024-01-31: to read them as categories would lose their order and size.
_QUANTITY = r"[<>~$€£(' ]*[-+−]?[\d.,' ]*\d\)? ?[%°µ$€£a-zA-Z/]*\d?|\d+[-/.:]\d+[-/.:]\d+.*|\d+:\d+"


def coded(column: pd.Series) -> pd.Series:
    """A column of text as categories, so that its different values are found once and not by every reader below."""
    return pd.Series(pd.Categorical.from_codes(*pd.factorize(column)), column.index, name=column.name)


def _distinct(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each cell's index among some different values, of which the last is the empty cell."""
    column = column if isinstance(column.dtype, pd.CategoricalDtype) else coded(column)
    values = column.cat.categories
    return column.cat.codes.to_numpy(), pd.Series(values).reindex(range(len(values) + 1))


def text(column: pd.Series) -> pd.Series:
    """Cells as tidy text. Each different value is tidied once."""
    codes, values = _distinct(column)
    return _tidy(values).take(codes).set_axis(column.index)


def _tidy(values: pd.Series) -> pd.Series:
    tidy = values.astype("string").fillna("").str.replace(_SPACES, " ", regex=True).str.strip()
    return tidy.str.normalize("NFC")


def parsed(column: pd.Series, words: dict[str, str] | None = None) -> np.ndarray:
    """Cells as numbers, or NaN."""
    if is_numeric_dtype(column):
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    codes, values = _distinct(column)
    spelled = _tidy(values).str.replace("−", "-").str.casefold().replace(words or {"true": "1", "false": "0"})
    return pd.to_numeric(spelled, errors="coerce").to_numpy(dtype=np.float64, na_value=np.nan)[codes]


def refuse(column: pd.Series, position: int, reason: str) -> InputError:
    cell, place = column.iloc[position], column.index[position]
    shown = "an empty or NaN cell" if pd.isna(cell) else repr(str(cell)[:40])
    row = f"{place[0]}, row {place[1]}" if isinstance(place, tuple) else f"row {place}"
    return InputError(f"{row}, column {column.name!r}: {shown} {reason}")


def blank(column: pd.Series) -> np.ndarray:
    """Which cells hold no value."""
    if is_numeric_dtype(column):
        return column.isna().to_numpy(dtype=bool)
    codes, values = _distinct(column)
    return _tidy(values).str.casefold().isin(_NO_VALUE).to_numpy(dtype=bool)[codes]


def missing(frame: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Which rows have an empty or infinite cell in one of these columns."""
    return np.any([np.zeros(len(frame), bool), *(blank(frame[n]) | np.isinf(parsed(frame[n])) for n in names)], axis=0)


def numbers(frame: pd.DataFrame, names: list[str], skip: np.ndarray | bool = False) -> np.ndarray:
    """`[rows, names]` finite numbers, with 0 in the rows to skip."""
    return np.column_stack([_finite(frame[name], skip) for name in names])


def flags(column: pd.Series, skip: np.ndarray) -> np.ndarray:
    """True or false, yes or no, 1 or 0. Where only the true ones are marked, the rest may be empty."""
    values, empty = parsed(column, _FLAGS), blank(column)
    wrong = (values != 0) & (values != 1) & ~(empty & (skip | (not (values == 0).any())))
    if wrong.any():
        raise refuse(column, int(wrong.argmax()), "is not true or false, yes or no, 1 or 0")
    return values == 1


def identities(column: pd.Series) -> np.ndarray:
    """A number for each different value, below the number of cells."""
    if (empty := column.isna().to_numpy()).any():
        raise refuse(column, int(empty.argmax()), "names no episode")
    if is_numeric_dtype(column):
        return pd.factorize(column)[0]
    codes, values = _distinct(column)
    tidy = _tidy(values)
    if (empty := (tidy == "").to_numpy(dtype=bool)[codes]).any():
        raise refuse(column, int(empty.argmax()), "names no episode")
    return pd.factorize(tidy)[0][codes]


def equal(column: pd.Series, typed: str) -> np.ndarray:
    """Which cells hold what was typed, as text or else as a number."""
    same = (text(column) == text(pd.Series([typed])).iloc[0]).to_numpy(dtype=bool)
    return same if same.any() else parsed(column) == parsed(pd.Series([typed]))[0]


def actions(frame: pd.DataFrame, names: list[str], skip: np.ndarray | bool = False) -> tuple[np.ndarray, list[str]]:
    """`[rows, names]` actions, and the words that they index if the column holds words."""
    if len(names) > 1 or not _holds_words(frame[names[0]]):
        return numbers(frame, names, skip), []
    [codes], words = _indexed([(frame[names[0]], skip)])
    return codes[:, None].astype(float), words


def observations(
    frame: pd.DataFrame, names: list[str], following: list[str], skip: np.ndarray, skip_following: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None, dict[int, list[str]]]:
    """The observations, any next ones, and the categories that each column of words indexes."""
    tables = [np.empty((len(frame), len(names)), dtype=np.float32, order="F") for _ in range(1 + bool(following))]
    categories = {}
    for index, name in enumerate(names):
        parts = [(frame[name], skip), *((frame[other], skip_following) for other in following[index : index + 1])]
        if _holds_words(frame[name]) and not _holds_quantities(frame[name]):
            values, categories[index] = _indexed(parts)
        else:
            values = [_finite(*part) for part in parts]
        for table, column in zip(tables, values, strict=True):
            table[:, index] = column
    before, *after = map(np.ascontiguousarray, tables)
    return before, after[0] if after else None, categories


def _finite(column: pd.Series, skip: np.ndarray | bool) -> np.ndarray:
    values = np.where(skip, 0, parsed(column)) if np.any(skip) else parsed(column)
    if (invalid := first_invalid(values)) is not None:
        droppable = blank(column)[invalid] or np.isinf(values[invalid])
        raise refuse(
            column,
            invalid[0],
            "is not a finite number" + "; columns.drop_incomplete drops such steps" * bool(droppable),
        )
    return values


def _holds_words(column: pd.Series) -> bool:
    """A few words among numbers are typing errors, not labels."""
    return not is_numeric_dtype(column) and 2 * np.isnan(parsed(column)[filled := ~blank(column)]).sum() > filled.sum()


def _holds_quantities(column: pd.Series) -> bool:
    values = text(pd.Series(column[~blank(column)].unique()))
    return bool(values.str.fullmatch(_QUANTITY).mean() > 0.5)


def _indexed(parts: Sequence[tuple[pd.Series, np.ndarray | bool]]) -> tuple[list[np.ndarray], list[str]]:
    """Columns of words as indices into one sorted list. Of one word's spellings, the commonest stands."""
    for column, skip in parts:
        if (empty := blank(column) & ~np.asarray(skip)).any():
            raise refuse(column, int(empty.argmax()), "has no value; columns.drop_incomplete drops such steps")
    found = [(codes, _tidy(values)) for codes, values in (_distinct(column) for column, _ in parts)]
    counts = Counter[str]()
    for (codes, spellings), (_, skip) in zip(found, parts, strict=True):
        for code in np.flatnonzero(used := np.bincount(codes[~np.broadcast_to(skip, len(codes))])):
            counts[spellings[code]] += used[code]
    chosen = {word_key(spelling): spelling for spelling in sorted(sorted(counts), key=counts.__getitem__)}
    many = f"column {parts[0][0].name!r} holds {len(chosen):,} different words; the limit is {MAX_CATEGORIES:,}"
    require(len(chosen) <= MAX_CATEGORIES, many)
    words = sorted(chosen.values())
    index = {word_key(word): position for position, word in enumerate(words)}
    indices = (np.array([index.get(word_key(s), 0) for s in spellings])[codes] for codes, spellings in found)
    return [np.where(skip, 0, own) for own, (_, skip) in zip(indices, parts, strict=True)], words
