"""Callbacks that score a run and keep its files."""

from cfrl_lightning.callbacks.audit import Audit
from cfrl_lightning.callbacks.estimate import Estimate
from cfrl_lightning.callbacks.rollouts import Rollouts
from cfrl_lightning.callbacks.run_folder import RunFolder

__all__ = ["Audit", "Estimate", "Rollouts", "RunFolder"]
