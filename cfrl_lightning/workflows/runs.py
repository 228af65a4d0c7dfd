"""Fitting and scoring."""

from argparse import ArgumentError
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lightning.fabric.utilities.exceptions import MisconfigurationException

from cfrl_lightning.core.errors import InputError
from cfrl_lightning.workflows.arguments import flags
from cfrl_lightning.workflows.pipeline import Pipeline, Run, Settings
from cfrl_lightning.workflows.quiet import quiet

Configs = str | Path | Sequence[str | Path]


def fit(
    config: Configs = (),
    source: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    ckpt_path: str | Path | None = None,
    trust: bool = False,
) -> Run:
    """Do what `cfrl fit` does.

    Args:
        config: A config file or the name of a shipped one, such as `log/discrete`. Or several, in order.
        source: The log.
        settings: Any flag of the command, such as `{"trainer.max_steps": 1000}`.
        ckpt_path: Resume this run.
        trust: Import code that the checkpoint names outside this package and Lightning.
    """
    return launch(_line(config, source, settings, ckpt_path, trust))


def validate(
    ckpt_path: str | Path,
    config: Configs = (),
    source: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    trust: bool = False,
) -> Run:
    """Score a checkpoint, as `cfrl validate` does. The arguments are those of `fit`."""
    return launch(_line(config, source, settings, ckpt_path, trust), scoring=True)


def launch(typed: Sequence[str], scoring: bool = False) -> Run:
    """Fit, or only score, from a command line."""
    with quiet():
        pipeline = build(typed, scoring)
        return pipeline.validate() if scoring else pipeline.fit()


def build(typed: Sequence[str], scoring: bool = False) -> Pipeline:
    """The run that a command line describes, checked and ready to start."""
    with _refusing():
        return Pipeline(typed, scoring)


def resolve(typed: Sequence[str]) -> dict[str, Any]:
    """Every setting of the run that a command line describes. Only their names and types are checked."""
    with quiet(), _refusing():
        return Settings(typed).saved_config


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except (ArgumentError, ValueError, MisconfigurationException) as error:
        raise InputError(str(error)) from None


def _line(
    config: Configs,
    source: str | Path | None,
    settings: Mapping[str, Any] | None,
    ckpt_path: str | Path | None,
    trust: bool,
) -> list[str]:
    configs = [config] if isinstance(config, str | Path) else config
    named = {key: value for key, value in {"data.source": source, "ckpt_path": ckpt_path}.items() if value is not None}
    return [*(f"--config={name}" for name in configs), *flags({**(settings or {}), **named}), *["--trust"] * trust]
