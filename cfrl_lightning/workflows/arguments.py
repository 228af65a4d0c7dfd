"""Putting a run's settings in order: the checkpoint's, then config files', then flags'."""

import argparse
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from cfrl_lightning.core.errors import located, require
from cfrl_lightning.training.checkpoint import KEY, read_checkpoint
from cfrl_lightning.training.loading import refuse_foreign_code
from cfrl_lightning.workflows.configs import find_config

_HARDWARE = ("accelerator", "devices", "strategy", "num_nodes")


def add_run_arguments(parser: Any) -> None:
    parser.add_argument("--ckpt_path", help="The checkpoint to resume or to score. It supplies its run's settings.")
    parser.add_argument(
        "--trust", action="store_true", help="Import code that the checkpoint names outside this package and Lightning."
    )
    parser.add_argument("--json", action="store_true", help="Print the final figures as JSON.")


def flags(settings: Mapping[str, Any]) -> list[str]:
    """Settings such as `{"trainer.max_steps": 100}`, as they would be typed."""
    return [
        f"--{key}={value if isinstance(value, str | Path) else json.dumps(value, default=str)}"
        for key, value in settings.items()
    ]


@dataclass
class Arguments:
    """A command line for LightningCLI, and the checkpoint that it names.

    LightningCLI's own `--ckpt_path` lets a checkpoint override flags and a saved config erase the
    path, and it restores no data settings. So the checkpoint is made one more config, the first.
    """

    line: list[str]
    ckpt_path: Path | None = None
    checkpoint: dict[str, Any] | None = None
    trust: bool = False

    @classmethod
    def of(cls, typed: Sequence[str], scoring: bool) -> Self:
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
        parser.add_argument("-c", "--config", action="append", default=[])
        add_run_arguments(parser)
        known, others = parser.parse_known_args(typed)
        # As in LightningCLI, a config may also be written out in place of a file's name.
        configs = [f"--config={name if name.startswith('{') else find_config(name)}" for name in known.config]
        if known.ckpt_path is None:
            helping = any(flag.endswith(("-h", "help")) for flag in others)
            require(helping or not scoring, "validate needs --ckpt_path")
            require(others or configs, "fit needs --config, such as configs/log/discrete.yaml")
            return cls([*configs, *others], trust=known.trust)

        path = Path(known.ckpt_path).expanduser().absolute()
        checkpoint = read_checkpoint(path)
        module = checkpoint[KEY]["module"]
        saved = checkpoint[KEY].get("config") or {"model": {key: module[key] for key in ("class_path", "init_args")}}
        if not known.trust:
            with located(path):
                refuse_foreign_code(saved)
        if scoring:  # The score is the same on any hardware, and this machine may lack the run's.
            saved = saved | {"trainer": {k: v for k, v in saved.get("trainer", {}).items() if k not in _HARDWARE}}
        # What is scored is the checkpoint's model on its own run's log, even if flags once overrode the config.
        fixed = {key: saved[key] for key in ("model", "seed_everything") if scoring and key in saved}
        first, last = flags({"config": saved}), flags({"config": fixed})
        return cls([*first, *configs, *last, *others], path, checkpoint, known.trust)
