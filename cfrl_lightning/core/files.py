"""Writing files so that a failure loses nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from cfrl_lightning.core.errors import require


def vacant(path: str | Path, overwrite: bool = False) -> Path:
    """Return the path of an output, refusing one that would replace something unasked."""
    path = Path(path).expanduser()
    require(not path.is_dir(), f"{path} is an existing folder; choose another name")
    require(overwrite or not path.exists(), f"{path} exists; choose another name, or pass --overwrite")
    return path


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a place to write, and move the result to `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
        draft = Path(folder) / path.name
        yield draft
        draft.replace(path)


def write_text(path: Path, text: str) -> None:
    """Write a whole text file or leave the earlier one."""
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")
