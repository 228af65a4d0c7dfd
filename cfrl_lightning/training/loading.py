"""Making modules again from what a checkpoint says of them."""

import re
from collections.abc import Iterator
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any

from cfrl_lightning.core.errors import InputError, require
from cfrl_lightning.training.module import Module

_TRUSTED = ("cfrl_lightning", "lightning")
_IMPORT_PATH = re.compile(r"([A-Za-z_]\w*)[.:]\S+")
_PLAIN_TEXT = {"source", "columns", "default_root_dir", "scm_checkpoint", "schema"}


def refuse_foreign_code(settings: Any) -> None:
    """Refuse saved settings that would import anything from outside this package and Lightning."""
    for key, text in _texts("", settings):
        match = _IMPORT_PATH.fullmatch(text)
        if match and match[1] not in _TRUSTED:
            imports = key == "class_path" or ":" in text or find_spec(match[1]) is not None
            require(not imports, f"it names the code {text}; pass --trust if you trust whoever made it")


def _texts(key: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, item in value.items():
            if name not in _PLAIN_TEXT:
                yield from _texts(name, item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(key, item)


def revive(description: dict[str, Any], weights: dict[str, Any], trust: bool = False) -> Module:
    """The module that `Module.describe` described, with these weights."""
    if not trust:
        refuse_foreign_code(description)
    path = description["class_path"]
    try:
        kind = resolve_name(path)
    except (ImportError, AttributeError):
        raise InputError(f"it needs {path}, which is not installed") from None
    require(isinstance(kind, type) and issubclass(kind, Module), f"{path} is not an agent or an SCM")
    module: Module = kind(**description["init_args"])
    module.restore(description, weights)
    return module.eval()
