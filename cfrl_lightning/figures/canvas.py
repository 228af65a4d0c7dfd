"""What every figure shares."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cfrl_lightning.core.errors import require
from cfrl_lightning.core.files import atomic, vacant

MOST_PANELS = 24
_FORMATS = (".png", ".svg", ".pdf")


def literal(text: object) -> str:
    """A user's text, which matplotlib must not read as mathematics."""
    return str(text).replace("$", r"\$")


def panels(titles: list[str], size: tuple[float, float] = (3, 2.5), across: int = 4) -> tuple[Figure, list[Axes]]:
    """A figure with a titled panel for each of the first titles."""
    titles = titles[:MOST_PANELS]
    columns, rows = min(across, len(titles)), -(-len(titles) // across)
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, 1 + index, title=literal(title)) for index, title in enumerate(titles)]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def vacant_picture(path: str | Path, overwrite: bool) -> Path:
    """The path of a picture that may be written."""
    path = vacant(path, overwrite)
    require(path.suffix.lower() in _FORMATS, f"{path}: a picture's name ends in one of {', '.join(_FORMATS)}")
    return path


def save(figure: Figure, path: Path) -> None:
    with atomic(path) as draft:
        figure.savefig(draft, dpi=110)
