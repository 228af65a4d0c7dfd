"""Figures and lists as people read them."""

from typing import Any
from unicodedata import normalize


def shown(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{shown(name)}: {shown(item)}" for name, item in value.items())
    if isinstance(value, list):
        return ", ".join(f"[{shown(item)}]" if isinstance(item, list) else shown(item) for item in value)
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, str):
        return value if value.isprintable() else repr(value)
    return "not logged" if value is None else str(value)


def worded(facts: dict[str, Any]) -> dict[str, str]:
    """The facts that have something to say, with plain names."""
    return {name.replace("_", " "): text for name, value in facts.items() if (text := shown(value))}


def word_key(spelling: str) -> str:
    """A word without what typing varies: letter case, full-width letters and a closing full stop."""
    return normalize("NFKC", spelling).casefold().removesuffix(".")
