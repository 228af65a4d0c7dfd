"""Auditing a run's SCM."""

import numpy as np
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.loggers import TensorBoardLogger

from cfrl_lightning.core.log import Log
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.evaluation.audit import MOST_ROWS, Findings, audit
from cfrl_lightning.scm import SCM, Oracle
from cfrl_lightning.training.module import Module


class Audit(Callback):
    """Logs `audit/*` for the SCM that is being fitted, or for the one that an agent learns from.

    Where an ensemble judges the counterfactuals, it also logs `counterfactuals/*`.

    It uses the SCM's held-out episodes, or all of a log that the SCM was not fitted to.

    Args:
        oracle: The Gymnasium id of the environment that made the log, for the true counterfactual error.
        pictures: Draw the last audit in TensorBoard.
    """

    def __init__(self, oracle: str | None = None, pictures: bool = True) -> None:
        self.oracle, self.pictures = None if oracle is None else Oracle(oracle), pictures
        self._latest: tuple[SCM, Findings] | None = None
        self.remarks: list[str] = []

    def check(self, module: Module) -> None:
        """Refuse an oracle that does not fit the module's log."""
        if self.oracle is not None:
            self.oracle.adopt(module.schema)

    def on_validation_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        data = trainer.datamodule  # type: ignore[attr-defined]
        scm = module if isinstance(module, SCM) else getattr(data, "scm", None)
        if scm is None or not isinstance(module, Module):
            return
        # An agent's SCM does not change as the agent trains.
        if scm is module or self._latest is None:
            self.check(scm)
            steps = Transitions.of(data.log, scm.schema, _unseen(data.log, scm)).to(module.device)
            self._latest = scm, audit(scm.to(module.device), steps, self.oracle)
        module.score({f"audit/{name}": value for name, value in self._latest[1].figures.items()})
        if scm is not module and hasattr(data, "acceptance"):
            verdict = data.acceptance()
            module.score({f"counterfactuals/{name}": value for name, value in verdict.figures.items()})
            self.remarks = verdict.remarks

    def teardown(self, trainer: Trainer, module: LightningModule, stage: str) -> None:
        latest, self._latest = self._latest, None
        if latest and self.pictures and trainer.is_global_zero and isinstance(trainer.logger, TensorBoardLogger):
            from cfrl_lightning.figures.audit import pictures  # matplotlib is slow to import.

            for name, figure in pictures(latest[1], latest[0].schema).items():
                trainer.logger.experiment.add_figure(f"audit/{name}", figure, trainer.global_step)
            trainer.logger.finalize("success")


def _unseen(log: Log, scm: SCM) -> np.ndarray:
    trained_on_it = scm.learns and log.fingerprint == scm.fingerprint
    steps = log.split(scm.held_out, scm.stretches)[1] if trained_on_it else np.flatnonzero(log.usable)
    return np.random.default_rng(0).permutation(steps)[:MOST_ROWS]
