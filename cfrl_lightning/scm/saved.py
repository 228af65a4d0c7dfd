"""Finding the SCM in a checkpoint, whether it is the SCM's own or an agent's."""

from pathlib import Path
from typing import Any

from cfrl_lightning.core.errors import InputError, located
from cfrl_lightning.scm.base import SCM
from cfrl_lightning.training.checkpoint import KEY, read_checkpoint
from cfrl_lightning.training.loading import revive

SAVED_SCM = "cfrl_scm"
"""Its key in a DataModule's state, which Lightning files under the DataModule's class name."""


def datamodule_state(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """That of a DataModule that holds an SCM, or nothing."""
    return next((state for state in checkpoint.values() if isinstance(state, dict) and SAVED_SCM in state), {})


def scm_beside_agent(checkpoint: dict[str, Any], trust: bool) -> SCM | None:
    """The SCM that the checkpoint's agent was trained with, if there was one."""
    saved = datamodule_state(checkpoint).get(SAVED_SCM)
    scm = saved and revive(saved["module"], saved["weights"], trust)
    return scm if isinstance(scm, SCM) else None


def load_scm(path: str | Path, trust: bool = False) -> SCM:
    """The SCM in a checkpoint."""
    checkpoint = read_checkpoint(path)
    with located(path):
        module = scm_beside_agent(checkpoint, trust) or revive(
            checkpoint[KEY]["module"], checkpoint["state_dict"], trust
        )
        if not isinstance(module, SCM):
            raise InputError(f"it holds no SCM: its {type(module).__name__} was trained on the log alone")
    return module
