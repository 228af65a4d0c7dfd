"""Keeping libraries' routine remarks off the terminal."""

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

_LOGGERS = {"lightning.pytorch": logging.WARNING, "lightning.fabric": logging.WARNING, "torch.onnx": logging.ERROR}
_ROUTINE = (
    r"(?s).*(v5\.0\.0|JsonargparseDeprecationWarning)",  # Lightning 2.6 needs jsonargparse 4.
    r".*isinstance\(treespec, LeafSpec\)",  # torch's own deprecation, met inside Lightning and torch.export
    r".*resuming from a checkpoint that ended before the epoch ended",  # A run is one endless epoch.
    r".*recommended to use `self.log\(.*sync_dist=True",  # Scores are already the same on every rank.
    r".*module\(s\) in eval mode at the start of training",
    r".*callbacks used to create the checkpoint need to be added",
)


@contextmanager
def quiet() -> Iterator[None]:
    before = {name: logging.getLogger(name).level for name in _LOGGERS}
    hook = threading.excepthook
    # TensorBoard's thread hands a failed write to the main one, which reports it.
    threading.excepthook = lambda failure: None if _is_tensorboards(failure) else hook(failure)
    try:
        for name, level in _LOGGERS.items():
            logging.getLogger(name).setLevel(level)
        with warnings.catch_warnings():
            for message in _ROUTINE:
                warnings.filterwarnings("ignore", message)
            yield
    finally:
        threading.excepthook = hook
        for name, level in before.items():
            logging.getLogger(name).setLevel(level)


def _is_tensorboards(failure: threading.ExceptHookArgs) -> bool:
    return isinstance(failure.exc_value, OSError) and type(failure.thread).__module__.startswith("tensorboard.")
