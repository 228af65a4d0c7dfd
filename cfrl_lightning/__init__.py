"""Offline reinforcement learning from small logs, with counterfactuals from a learned causal model.

The functions here do what the `cfrl` commands of the same names do. Each is imported on first
use, because torch and Lightning take seconds to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cfrl_lightning import envs as envs

if TYPE_CHECKING:
    from cfrl_lightning.core.errors import InputError as InputError
    from cfrl_lightning.datasets.columns import Columns as Columns
    from cfrl_lightning.datasets.reading import read_log as read_log
    from cfrl_lightning.studies.report import report as report
    from cfrl_lightning.studies.running import study as study
    from cfrl_lightning.training.trainer import Trainer as Trainer
    from cfrl_lightning.workflows.augmentation import augment_log as augment_log
    from cfrl_lightning.workflows.collection import collect as collect
    from cfrl_lightning.workflows.configs import init as init
    from cfrl_lightning.workflows.exporting import export as export
    from cfrl_lightning.workflows.inspection import inspect as inspect
    from cfrl_lightning.workflows.invariance import invariance as invariance
    from cfrl_lightning.workflows.policies import load_policy as load_policy
    from cfrl_lightning.workflows.runs import fit as fit
    from cfrl_lightning.workflows.runs import validate as validate
    from cfrl_lightning.workflows.what_if import whatif as whatif

_HOMES = {
    "Columns": "datasets.columns",
    "InputError": "core.errors",
    "Trainer": "training.trainer",
    "augment_log": "workflows.augmentation",
    "collect": "workflows.collection",
    "export": "workflows.exporting",
    "fit": "workflows.runs",
    "init": "workflows.configs",
    "inspect": "workflows.inspection",
    "invariance": "workflows.invariance",
    "load_policy": "workflows.policies",
    "read_log": "datasets.reading",
    "report": "studies.report",
    "study": "studies.running",
    "validate": "workflows.runs",
    "whatif": "workflows.what_if",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
