"""Replay buffers, as LightningDataModules."""

from cfrl_lightning.datamodules.counterfactual import CounterfactualDataModule
from cfrl_lightning.datamodules.offline import OfflineDataModule

__all__ = ["CounterfactualDataModule", "OfflineDataModule"]
