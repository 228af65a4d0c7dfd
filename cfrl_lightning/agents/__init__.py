"""Offline RL agents, one a file."""

from cfrl_lightning.agents.base import Agent
from cfrl_lightning.agents.d3qn import D3QN
from cfrl_lightning.agents.rainbow import Rainbow

__all__ = ["D3QN", "Agent", "Rainbow"]
