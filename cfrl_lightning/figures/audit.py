"""An audit, in pictures."""

import numpy as np
from matplotlib.figure import Figure
from torch import Tensor

from cfrl_lightning.core.schema import Schema, scaling
from cfrl_lightning.evaluation.audit import Findings
from cfrl_lightning.figures.canvas import literal, panels

_POINTS = 1_000


def pictures(findings: Findings, schema: Schema) -> dict[str, Figure]:
    drawn = {
        "prediction": _agreement(findings.changes, schema, "logged change", "predicted change"),
        "termination": _ends(findings.ends.cpu().numpy()),
    }
    if findings.noise is not None and findings.dependence is not None:
        drawn["noise"] = _histograms(findings.noise.cpu().numpy())
        drawn["noise_dependence_by_column"] = _heat(findings.dependence.cpu().numpy(), schema)
    if findings.effects is not None:
        drawn["counterfactuals"] = _agreement(findings.effects, schema, "true effect of another action", "the model's")
    return drawn


def _agreement(pair: tuple[Tensor, Tensor], schema: Schema, across: str, up: str) -> Figure:
    figure, axes = panels(schema.observation_names)
    x, y = (values[:_POINTS].cpu().numpy() * scaling(schema.observations)[1] for values in pair)
    for column, panel in enumerate(axes):
        panel.axline((0, 0), slope=1, color="0.7", linewidth=1)
        panel.plot(x[:, column], y[:, column], ".", markersize=3, alpha=0.5)
    figure.supxlabel(across)
    figure.supylabel(up)
    return figure


def _histograms(noise: np.ndarray) -> Figure:
    figure, axes = panels([f"u{column}" for column in range(noise.shape[1])])
    edges = np.linspace(-4, 4, 33)
    for column, panel in enumerate(axes):
        panel.hist(noise[:, column].clip(-4, 4), edges.tolist(), density=True, histtype="stepfilled")
        panel.plot(edges, np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi), color="black")
    figure.suptitle("Inferred noise, against the standard normal")
    return figure


def _heat(strength: np.ndarray, schema: Schema) -> Figure:
    figure, [panel] = panels(["Dependence of the inferred noise (Cramér's V)"], size=(7, 5))
    figure.colorbar(panel.imshow(strength, vmin=0, vmax=0.5, cmap="Reds", aspect="auto"))
    names = [literal(variable.name) for variable in (*schema.observations, *schema.actions)]
    shown = range(0, len(names), 1 + len(names) // 40)
    panel.set_xticks(shown, [names[index] for index in shown], rotation=90)
    panel.set_ylabel("noise column")
    return figure


def _ends(counts: np.ndarray) -> Figure:
    figure, [panel] = panels(["Ends of episodes"], size=(4, 3.5))
    panel.imshow(counts / counts.sum(1, keepdims=True).clip(1), vmin=0, vmax=2, cmap="Blues")
    for (row, column), count in np.ndenumerate(counts):
        panel.text(column, row, str(count), ha="center", va="center")
    labels = ["goes on", "ends"]
    panel.set(xticks=[0, 1], yticks=[0, 1], xticklabels=labels, yticklabels=labels, xlabel="predicted", ylabel="logged")
    return figure
