"""A replayed episode beside the logged one."""

import torch
from matplotlib.figure import Figure

from cfrl_lightning.core.schema import Schema
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.figures.canvas import literal, panels


def side_by_side(logged: Transitions, replayed: Transitions, schema: Schema) -> Figure:
    actions = [variable.name for variable in schema.actions]
    figure, axes = panels(["return so far", *actions, *schema.observation_names], size=(4, 2.5), across=3)
    for label, colour, steps in [("logged", "0.4", logged), ("what if", "tab:orange", replayed)]:
        states = torch.cat([steps.observation, steps.next_observation[-1:][steps.has_next[-1:] > 0]])
        curves = [
            steps.reward.cumsum(0).numpy() * schema.reward.scale,
            *schema.restore_actions(steps.action.numpy()).reshape(len(steps), -1).T,
            *schema.restore_observations(states.numpy()).T,
        ]
        for index, (panel, curve) in enumerate(zip(axes, curves, strict=False)):
            style = "steps-post" if 1 <= index <= len(actions) else "default"
            panel.plot(curve, color=colour, label=label, drawstyle=style)
            if steps.terminated[-1] > 0:
                panel.plot(len(curve) - 1, curve[-1], "x", color=colour)
    if schema.words:
        axes[1].set_yticks(range(len(schema.words)), list(map(literal, schema.words)))
    axes[0].legend()
    figure.supxlabel("step (× marks a true end)")
    return figure
