"""The checkpoint format: Lightning's, with one more key, and readable without running code."""

import pickle
from io import BytesIO
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch.plugins import TorchCheckpointIO

from cfrl_lightning.core.errors import InputError, located, require
from cfrl_lightning.core.files import atomic

FORMAT = 1
KEY = "cfrl"


def read_checkpoint(path: str | Path) -> dict[str, Any]:
    """Open a checkpoint onto the CPU."""
    with located(path):
        require(Path(path).is_file(), "no such checkpoint file")
        try:
            checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError, ValueError):
            raise InputError("not a checkpoint, or one that is cut short or holds more than plain data") from None
        require(isinstance(checkpoint, dict) and KEY in checkpoint, "not a cfrl-lightning checkpoint")
        found = checkpoint[KEY]["format"]
        require(found <= FORMAT, f"format {found} is newer than this release reads ({FORMAT}); upgrade it")
    return checkpoint


class SafeCheckpointIO(TorchCheckpointIO):
    """Writes a whole checkpoint or none, and never unpickles code."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        torch.save(checkpoint, whole := BytesIO())  # Writing to a file itself, it hides the cause of a failure.
        with atomic(Path(path)) as draft:
            draft.write_bytes(whole.getbuffer())

    def load_checkpoint(self, path: Any, *args: Any, **options: Any) -> dict[str, Any]:
        return read_checkpoint(path)
