"""An agent as its users meet it."""

import numpy as np
import torch
from torch import Tensor, nn

from cfrl_lightning.agents.base import Agent
from cfrl_lightning.core.schema import scaling


class Policy(nn.Module):
    """Maps observations in the user's units to the user's action labels. Rollouts and exports both run this."""

    centre: Tensor
    scale: Tensor
    labels: Tensor

    def __init__(self, agent: Agent) -> None:
        super().__init__()
        self.agent = agent
        centre, scale = scaling(agent.schema.observations)
        for name, array in {"centre": centre, "scale": scale, "labels": agent.schema.label_numbers}.items():
            self.register_buffer(name, torch.tensor(array, device=agent.device))

    def forward(self, observation: Tensor) -> Tensor:
        return self.labels[self.agent.act((observation - self.centre) / self.scale)]

    @torch.no_grad()
    def act(self, observations: np.ndarray) -> np.ndarray:
        """The actions for `[batch, size]` observations."""
        return self(torch.tensor(observations, dtype=torch.float32, device=self.centre.device)).cpu().numpy()
