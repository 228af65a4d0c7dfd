"""Writing files so that a failure loses nothing."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from cfrl_lightning.core.errors import require

_DRAFT = ".partial-"


def vacant(path: str | Path, overwrite: bool = False) -> Path:
    """Return the path of an output, refusing one that would replace something unasked."""
    path = Path(path).expanduser()
    require(not path.is_dir(), f"{path} is an existing folder; choose another name")
    require(overwrite or not path.exists(), f"{path} exists; choose another name, or pass --overwrite")
    return path


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a place to write, and move the result to `path` only once it is whole."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=_DRAFT, dir=path.parent) as folder:
            draft = Path(folder) / path.name
            yield draft
            for written in filter(Path.is_file, Path(folder).rglob("*")):
                with written.open("ab") as file:
                    os.fsync(file)  # Some file systems report a full disk only now.
            draft.replace(path)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise OSError(error.errno or errno.EIO, f"{path} could not be written: {reason}") from None


def clear_drafts(folder: Path) -> None:
    """Remove what a killed process was in the middle of writing there."""
    for draft in folder.glob(f"{_DRAFT}*"):
        shutil.rmtree(draft)


def write_text(path: Path, text: str) -> None:
    """Write a whole text file or leave the earlier one."""
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")
