"""Models' errors against a shift in the world."""

import pandas as pd
from matplotlib.figure import Figure

from cfrl_lightning.figures.canvas import literal, panels

_TITLES = {"prediction_error": "One-step error", "effect_error": "Counterfactual error, over the action's effect"}


def shifts(errors: pd.DataFrame, setting: str) -> Figure:
    """A line for each `model` across each `value` of the setting."""
    figure, axes = panels(list(_TITLES.values()), size=(4.5, 3.3))
    for panel, error in zip(axes, _TITLES, strict=True):
        for model, rows in errors.sort_values("value").groupby("model"):
            panel.plot(rows["value"], rows[error], "o-", label=model)
        panel.set(xlabel=literal(setting), ylim=(0, None))
        panel.grid(alpha=0.25)
    axes[0].legend(frameon=False)
    return figure
