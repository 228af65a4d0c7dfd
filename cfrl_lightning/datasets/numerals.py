"""Numbers written with decimal commas or thousands separators."""

import re
from collections.abc import Iterable

import pandas as pd
from pandas.api.types import is_object_dtype, is_string_dtype

from cfrl_lightning.datasets.cells import coded

_BLANKS = " '’\xa0\u202f"


def _numeral(decimal: str) -> re.Pattern[str]:
    """A number with this decimal mark. The other mark, or a blank, may group its thousands."""
    grouping = f"[{'.,'.replace(decimal, '')}{_BLANKS}]"
    return re.compile(rf"[-+−]?([1-9]\d{{0,2}}({grouping}\d{{3}})+|\d*)([{decimal}]\d+)?([eE][-+]?\d+)?")


_NUMERALS = {mark: _numeral(mark) for mark in ".,"}


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that some cell proves. 1,234 alone proves neither."""
    fits = {tuple(mark for mark, form in _NUMERALS.items() if form.fullmatch(cell)) for cell in cells}
    return "," if (",",) in fits else "." if (".",) in fits else None


def with_plain_numbers(frame: pd.DataFrame, decimal: str | None) -> pd.DataFrame:
    """The frame, with text that spells numbers under this decimal mark respelled as Python does.

    Columns of text come back as categories.
    """
    for position, (_, column) in enumerate(frame.items()):
        if is_string_dtype(column) or is_object_dtype(column):
            frame.isetitem(position, _respelled(coded(column), decimal).array)
    return frame


def _respelled(column: pd.Series, decimal: str | None) -> pd.Series:
    if decimal is None:
        return column
    other = ".,".replace(decimal, "")
    respelling = str.maketrans({decimal: ".", **dict.fromkeys(other + _BLANKS)})
    texts = [cell for cell in column.cat.categories.tolist() if isinstance(cell, str)]
    marked = [cell for cell in texts if _NUMERALS[decimal].fullmatch(cell.strip())]
    changed = {cell: new for cell in marked if (new := cell.translate(respelling)) != cell}
    # A column that proves the other mark is not respelled: its 1.234 may be a fraction after all.
    if changed and decimal_mark(map(str.strip, set(texts) - set(marked))) != other:
        return column.map(lambda cell: changed.get(cell, cell), na_action="ignore")
    return column
