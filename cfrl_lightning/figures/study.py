"""A study's means and intervals."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cfrl_lightning.figures.canvas import literal, panels


def intervals(summary: pd.DataFrame) -> Figure:
    """A panel for each metric: a line for each arm across the conditions, or without conditions, a row for each."""
    metrics, conditions, arms = (summary[name].unique().tolist() for name in ("metric", "condition", "arm"))
    as_lines = len(conditions) > 2
    figure, axes = panels(metrics, size=(5.5, 3.8 if as_lines else 1.2 + 0.3 * len(arms)), across=2)
    series, along, places = ("arm", "condition", conditions) if as_lines else ("condition", "arm", arms)
    for panel, metric in zip(axes, metrics, strict=False):
        for index, (name, rows) in enumerate(summary[summary["metric"] == metric].groupby(series, sort=False)):
            place, mean = np.array([places.index(item) for item in rows[along]]), rows["mean"].to_numpy()
            reach = np.abs(rows[["mean_low", "mean_high"]].to_numpy().T - mean)
            if as_lines:
                panel.errorbar(place, mean, yerr=reach, fmt="o-", capsize=3, label=literal(name))
            else:
                panel.errorbar(mean, place + 0.2 * index, xerr=reach, fmt="o", label=literal(name))
        (panel.set_xticks if as_lines else panel.set_yticks)(range(len(places)), list(map(literal, places)))
        panel.yaxis.set_inverted(not as_lines)
        panel.grid(alpha=0.25)
    if len(conditions) > 1:
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure
