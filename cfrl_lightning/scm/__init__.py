"""Structural causal models of a step, one a file."""

from cfrl_lightning.scm.base import SCM
from cfrl_lightning.scm.flow import Flow

__all__ = ["SCM", "Flow"]
