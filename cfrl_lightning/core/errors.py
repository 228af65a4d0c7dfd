"""The error that a user can put right."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message is one line that names the cause and the place."""


def require(condition: object, message: str) -> None:
    """Raise an `InputError` unless the condition holds."""
    if not condition:
        raise InputError(message)


def require_positive(**settings: float | None) -> None:
    """Raise an `InputError` that names the first setting that is not above zero."""
    for name, value in settings.items():
        require(value is None or value > 0, f"{name} must be above 0, not {value}")


def require_share(**settings: float | None) -> None:
    """Raise an `InputError` that names the first setting that is outside [0, 1]."""
    for name, value in settings.items():
        require(value is None or 0 <= value <= 1, f"{name} must be between 0 and 1, not {value}")


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put the place, such as a file's name, in front of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside into the command that installs the extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f'{error.name} is not installed; in the project\'s folder, run: pip install ".[{extra}]"'
        ) from None
