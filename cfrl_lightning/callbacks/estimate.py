"""Estimating a run's policy from its log."""

from typing import Any

from lightning import Callback, LightningModule, Trainer

from cfrl_lightning.agents import BCOL, Agent
from cfrl_lightning.agents.policy import policy_of
from cfrl_lightning.core.errors import require
from cfrl_lightning.core.log import Log
from cfrl_lightning.core.seeding import seeded
from cfrl_lightning.evaluation.estimate import Estimator, withheld
from cfrl_lightning.evaluation.rollouts import Start
from cfrl_lightning.evaluation.verdict import Verdict
from cfrl_lightning.scm.halves import Halves
from cfrl_lightning.training.aside import fit_aside
from cfrl_lightning.training.loading import revive

MODEL_STEPS, MODEL_BATCH = 800, 64
_TWIN_SHARE = 0.2


class Estimate(Callback):
    """At the end of a run, logs `estimate/*`: the policy's mean return and a 95% interval, from the log alone.

    Args:
        enabled: By default `validate` makes an estimate if it has no environment to score in, and `fit` makes none.
        horizon: The step at which episodes are cut. The default is where the log's were, or 1,000 if none was.
    """

    def __init__(self, enabled: bool | None = None, horizon: int | None = None) -> None:
        require(horizon is None or 0 < horizon <= 100_000, f"the horizon must be from 1 to 100,000, not {horizon}")
        self.enabled, self.horizon, self.remarks = enabled, horizon, list[str]()

    def on_validation_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        last = trainer.state.fn != "fit" or trainer.should_stop
        if self.enabled is not False and last and isinstance(module, Agent):
            with seeded("estimate", trainer.datamodule.seed):  # type: ignore[attr-defined]
                verdict = self._verdict(trainer, module) if trainer.is_global_zero else Verdict()
            verdict = trainer.strategy.broadcast(verdict)
            module.score({f"estimate/{name}": value for name, value in verdict.figures.items()})
            self.remarks = verdict.remarks

    def _verdict(self, trainer: Any, agent: Agent) -> Verdict:
        data = trainer.datamodule
        log = agent.schema.aligned(data.log)
        if verdict := withheld(log):
            return verdict
        models = Halves()
        models.prepare(log, agent.schema.widened(log))
        # A run that was cut short gets models that are cut short too, and so a wider interval.
        steps = min(MODEL_STEPS, trainer.max_steps)
        fit_aside(models, data.plain(log, batch_size=MODEL_BATCH), steps, trainer)
        twin = _twin(trainer, agent, log, models) if data.log.fingerprint == agent.fingerprint else None
        return Estimator(models, log, self.horizon)(policy_of(agent).start, not isinstance(agent, BCOL), twin)


def _twin(trainer: Any, agent: Agent, log: Log, models: Halves) -> Start:
    """A copy of the agent, trained further in the run's way, but on the first model and its half of the log."""
    twin: Any = revive(agent.describe(), agent.state_dict(), trust=True).train()
    half = trainer.datamodule.serving(log.only(models.seen(log)[:, 0]), models.member(0))
    fit_aside(twin, half, max(1, int(_TWIN_SHARE * trainer.max_steps)), trainer, shown=False)
    return policy_of(twin.eval()).start
