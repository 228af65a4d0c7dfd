"""Saying how a log was read."""

from pathlib import Path
from typing import Any

import numpy as np

from cfrl_lightning.core.log import Log
from cfrl_lightning.core.schema import action_labels
from cfrl_lightning.datasets.columns import Columns
from cfrl_lightning.datasets.reading import read_log


def inspect(source: str | Path, columns: Columns = Columns()) -> dict[str, Any]:
    """Say how a log was read.

    Args:
        source: A Minari id or folder, a table, or an .npz or HDF5 file.
        columns: Which of a table's columns are which, if they do not have the usual names.
    """
    return describe(read_log(source, columns))


def describe(log: Log) -> dict[str, Any]:
    returns, labels = log.returns, action_labels(log, "auto")
    ranges = np.column_stack([log.actions.min(0), log.actions.max(0)]).tolist()
    return {
        "steps": len(log),
        "transitions": int(log.usable.sum()),
        "episodes": log.episodes,
        "terminated_episodes": int(log.terminated.sum()),
        "truncated_episodes": int(log.truncated.sum()),
        "mean_return": None if returns is None else float(returns.mean()),
        "min_return": None if returns is None else float(returns.min()),
        "max_return": None if returns is None else float(returns.max()),
        "observations": log.observation_names,
        "actions": log.action_names,
        "action_kind": "discrete" if labels else "continuous",
        **({"action_labels": labels} if labels else {"action_ranges": ranges}),
    }
