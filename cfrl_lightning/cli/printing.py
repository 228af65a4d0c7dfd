"""What commands print."""

import json
import math
from pathlib import Path
from typing import Any

from cfrl_lightning.core.wording import shown, worded

_MEANINGS = {
    "logged": "the log's own mean return",
    "return": "the policy's mean return",
    "score": "the same, where random play is 0 and an expert 100",
    "spent": "departures from the logged behaviour in an episode",
    "spent_at": "their mean step",
    "counterfactuals/accepted": "the share of counterfactuals that were not doubted",
    "estimate/return": "the policy's mean return, estimated from the log",
    "estimate/return_low": "its 95% interval starts here",
    "estimate/return_high": "and ends here",
}


def show_json(facts: dict[str, Any]) -> None:
    known = {
        name: None if isinstance(value, float) and not math.isfinite(value) else value for name, value in facts.items()
    }
    print(json.dumps(known, indent=2))


def show_facts(facts: dict[str, Any]) -> None:
    _show(list(worded(facts | {"cautions": []}).items()))
    for caution in facts.get("cautions", []):
        print(f"Caution: {shown(caution)}.")


def show_run(metrics: dict[str, float], folder: Path | None, has_policy: bool, remarks: list[str]) -> None:
    """The closing summary: the policy's return beside the log's, any other figures, and where the files are."""
    rows = [(name, shown(value), _meaning(name)) for name, value in metrics.items()]
    _show(sorted(rows, key=lambda row: not row[2]))
    if remarks:
        print("", *remarks, sep="\n")
    elif has_policy and not any(name.startswith("return/") for name in metrics):
        print("The policy was not scored. `cfrl validate` estimates its return, and --rollouts.envs plays it.")
    if folder is not None:
        files = [
            path.relative_to(folder)
            for pattern in ("checkpoints/*.ckpt", "*.yaml", "*.json")
            for path in folder.glob(pattern)
        ]
        print(f"\nFiles:  {folder}  ({', '.join(map(str, files))})")
        print(f"Curves: tensorboard --logdir {folder}")


def _meaning(name: str) -> str:
    return _MEANINGS.get(name) or _MEANINGS.get(name.partition("/")[0], "")


def _show(rows: list[tuple[str, ...]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
