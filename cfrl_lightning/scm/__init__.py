"""Structural causal models of a step, one a file."""

from cfrl_lightning.scm.base import SCM
from cfrl_lightning.scm.base_s import BaseS
from cfrl_lightning.scm.bicogan import BiCoGAN
from cfrl_lightning.scm.flow import Flow
from cfrl_lightning.scm.oracle import Oracle

__all__ = ["SCM", "BaseS", "BiCoGAN", "Flow", "Oracle"]
