"""The configs that ship with the package."""

import shutil
from pathlib import Path

from cfrl_lightning.core.errors import InputError, require
from cfrl_lightning.core.files import atomic

_PACKAGE = Path(__file__).parents[1]
# A wheel holds them inside the package, and a checkout beside it.
SHIPPED = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def find_config(name: str | Path) -> Path:
    """The file itself, or else the shipped config of that name, such as `log/discrete`."""
    shipped = SHIPPED / f"{str(name).removeprefix('configs/').removesuffix('.yaml')}.yaml"
    for path in (Path(name).expanduser(), shipped):
        if path.is_file():
            return path
    raise InputError(f"{name}: no such config file")


def init(folder: str | Path = ".", overwrite: bool = False) -> Path:
    """Copy the shipped configs into a folder, to read and edit.

    Args:
        folder: Where `configs/` goes.
        overwrite: Replace configs there that differ from the shipped ones.
    """
    target = Path(folder).expanduser() / "configs"
    copies = {path: target / path.relative_to(SHIPPED) for path in SHIPPED.rglob("*.yaml")}
    due = {path: copy for path, copy in copies.items() if not copy.exists() or copy.read_bytes() != path.read_bytes()}
    for copy in due.values():
        require(overwrite or not copy.exists(), f"{copy} exists and differs; pass --overwrite to replace it")
    for path, copy in due.items():
        with atomic(copy) as draft:
            shutil.copyfile(path, draft)
    return target
