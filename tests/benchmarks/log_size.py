"""The README's figure, from the report of `studies/log_size`."""

import argparse
from pathlib import Path

import pandas as pd

from cfrl_lightning.figures.canvas import panels, save

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="The study's report.csv.")
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    rows = pd.read_csv(given.report).dropna(subset="mean")
    rows[["task", "arm"]] = rows["arm"].str.split(", ", expand=True)
    rows["episodes"] = rows["condition"].str.split().str[0].astype(int)
    tasks = rows.groupby("task")
    figure, axes = panels(list(tasks.groups), size=(3.4, 3))
    for panel, (_, task) in zip(axes, tasks, strict=True):
        for arm, own in task.sort_values("episodes").groupby("arm"):
            reach = own[["mean_low", "mean_high"]].sub(own["mean"], axis=0).abs().T
            panel.errorbar(own["episodes"], own["mean"], yerr=reach, fmt="o-", capsize=3, label=arm)
        panel.set(xscale="log", xlabel="Logged episodes")
        panel.minorticks_off()
        panel.set_xticks(sizes := task["episodes"].unique(), sizes)
    axes[0].set_ylabel("Mean return")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    save(figure, given.output)
