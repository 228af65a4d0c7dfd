"""Tables as DataFrames, from a file, from a workbook's sheets or from a folder of files."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from cfrl_lightning.core.errors import located, require
from cfrl_lightning.datasets import cells
from cfrl_lightning.datasets.columns import plain
from cfrl_lightning.datasets.delimited import header_row, read_delimited
from cfrl_lightning.datasets.limits import check_rows, check_unpacked
from cfrl_lightning.datasets.numerals import decimal_mark, with_plain_numbers
from cfrl_lightning.datasets.sources import reading, table_files

_TITLE_ROWS = 200


def read_frame(source: Path | pd.DataFrame, ids: str | None = None) -> pd.DataFrame:
    """A table without its empty rows, indexed by the row numbers that messages give.

    If it comes from several files or sheets, the index also names each row's. `ids` is the episode column.
    """
    if isinstance(source, pd.DataFrame):
        parts = {"": _numbered(source)}
    elif source.is_dir():
        parts = {}
        for path in sorted(table_files(source), key=_by_number):
            with reading(path.name):
                parts |= {f"{path.name} {sheet}".strip(): frame for sheet, frame in _read_file(path, ids).items()}
    else:
        parts = _read_file(source, ids)
    parts = {name: filled for name, frame in parts.items() if len(filled := _without_empty_rows(frame))}
    require(parts, "the log is empty")
    if len(parts) == 1:
        return parts.popitem()[1]
    spellings: dict[str, str] = {}
    for name, frame in parts.items():
        frame = frame.loc[:, frame.columns != ""].rename(columns=lambda own: spellings.setdefault(plain(own), own))
        with located(name):
            require(
                frame.columns.is_unique,
                f"more than one column is called {frame.columns[frame.columns.duplicated()].tolist()}",
            )
        parts[name] = frame
    check_rows(sum(map(len, parts.values())))
    return pd.concat(parts)


def _read_file(path: Path, ids: str | None) -> dict[str, pd.DataFrame]:
    if path.suffix.lower() == ".parquet":
        from pyarrow.parquet import read_metadata

        check_rows(read_metadata(path).num_rows)
        return {"": _numbered(pd.read_parquet(path))}
    return _read_workbook(path) if path.suffix.lower() in (".xlsx", ".xlsm") else {"": read_delimited(path, ids)}


def _read_workbook(path: Path) -> dict[str, pd.DataFrame]:
    """The sheet with the most cells, and any that have the same columns. The others are notes."""
    check_unpacked(path)
    sheets = {}
    for name, grid in pd.read_excel(
        path, None, header=None, dtype=object, keep_default_na=False, na_values=[""]
    ).items():
        if grid.size:
            top = header_row(grid.head(_TITLE_ROWS).notna().sum(axis=1).tolist())
            names = grid.iloc[top].fillna("").map(str).str.strip()
            sheets[name] = grid[top + 1 :].set_axis(names.tolist(), axis=1).infer_objects().rename(lambda row: row + 1)
            typed = (cell.strip() for cell in grid.head(_TITLE_ROWS).to_numpy().flat if isinstance(cell, str))
            sheets[name] = with_plain_numbers(sheets[name], decimal_mark(typed))
    headers = {name: set(map(plain, sheet.columns)) - {""} for name, sheet in sheets.items()}
    largest = max(sheets, key=lambda name: sheets[name].count().sum(), default="")
    # A sheet that lacks a column or two is still data, and is refused for the gap if the column is needed.
    return {
        name: sheet
        for name, sheet in sheets.items()
        if 2 * len(headers[name] & headers[largest]) > len(headers[largest])
    }


def _numbered(frame: pd.DataFrame) -> pd.DataFrame:
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1)).rename(columns=str)


def _without_empty_rows(frame: pd.DataFrame) -> pd.DataFrame:
    empty = np.ones(len(frame), dtype=bool)
    for _, column in sorted(frame.items(), key=lambda item: item[1].dtype.kind == "O"):  # Numbers are quicker.
        if empty.any():
            empty[empty] = cells.blank(column if empty.all() else column[empty])
    return frame[~empty] if empty.any() else frame


def _by_number(path: Path) -> list[str]:
    """Sorts day_2 before day_10."""
    return [part.zfill(30) if part.isdecimal() else part for part in re.split(r"(\d+)", path.name)]
