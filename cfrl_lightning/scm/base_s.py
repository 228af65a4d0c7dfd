"""Base-S, the non-causal world model (section 2.3 of the CTRL study)."""

from collections.abc import Hashable, Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from cfrl_lightning.core.errors import require_positive
from cfrl_lightning.core.schema import ActionKind
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.nets.contest import Contest
from cfrl_lightning.nets.gaussian import Gaussian
from cfrl_lightning.nets.mechanism import Mechanism
from cfrl_lightning.scm.learned import LearnedSCM
from cfrl_lightning.training.module import Metrics


class BaseS(LearnedSCM):
    """A diagonal Gaussian over the next observation and the reward. It infers no noise: every answer is a fresh sample.

    Args:
        hidden_sizes: The network's weight-normalised layers.
        learning_rate: Adam's step size.
        predict_change: Model s′ − s, not s′.
        early_stopping: Keep the weights with the best held-out fit, and stop when it no longer improves.
        held_out: The share of episodes kept back for that and for the audit.
        actions: With `auto`, one column of words or of a few whole numbers is discrete.
    """

    abducts = False
    has_reward_equation = False

    def __init__(
        self,
        hidden_sizes: Sequence[int] = (128, 128, 128),
        learning_rate: float = 1e-3,
        predict_change: bool = True,
        early_stopping: bool = True,
        held_out: float = 0.15,
        actions: ActionKind = "auto",
    ) -> None:
        super().__init__(held_out)
        require_positive(learning_rate=learning_rate)
        self.save_hyperparameters(logger=False)

    def build(self) -> None:
        super().build()
        # A constant reward has no Gaussian: its variance would shrink without end, and its loss drown the rest.
        self.size = len(self.schema.observations)
        self.columns = columns = self.size + (self.schema.reward.low < self.schema.reward.high)
        self.world = Contest([Gaussian(self.cause_sizes[1], columns, self.hparams["hidden_sizes"])], columns)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        optimizer = self.adam(self.world.parameters(), self.hparams["learning_rate"])
        optimizer.add_param_group({"params": self.mechanism_parameters(), "lr": self.mechanism_rate})
        return optimizer

    @property
    def gaussian(self) -> Mechanism:
        return (self.world.kept if self.hparams["early_stopping"] else self.world.live)[0]

    def abduce(self, steps: Transitions) -> Tensor:
        return self.prior_noise(len(steps), steps.reward)

    def predict_next(self, causes: Tensor, noise: Tensor) -> Tensor:
        return self._base(causes) + self.gaussian(causes, F.pad(noise, (0, self.columns - self.size)))[:, : self.size]

    def predict_reward(self, causes: Tensor, effects: Tensor, noise: Tensor) -> Tensor:
        return self.gaussian(causes, noise)[:, -1:].clamp(*self.schema.reward.limits)

    def nll(self, steps: Transitions) -> Tensor:
        return self.gaussian.nll(*self._problem(steps))[:, : self.size].sum(-1)

    def update(self, batch: Transitions) -> Metrics:
        nll = self.world.live[0].nll(*self._problem(batch))
        loss = (nll[:, : self.size].sum(-1) * batch.has_next + nll[:, self.size :].sum(-1)).mean()
        self.minimize(loss + self.likelihood_loss(batch), clip=10.0)
        self.world.average(self.clock + 1)
        return {"loss": loss}

    @property
    def phase(self) -> Hashable:
        return super().phase, *self.world.learning

    def judge(self, steps: Transitions) -> Metrics:
        seen = steps[steps.has_next > 0]
        if not len(seen):
            return super().judge(steps)
        self.world.judge(*self._problem(seen), seen.has_next > 0)
        return super().judge(steps) | {"held_out_nll/dynamics": self.nll(seen).mean()}

    @property
    def converged(self) -> bool:
        return self.hparams["early_stopping"] and not self.world.learning and not self.still_learning

    def _base(self, causes: Tensor) -> Tensor:
        return causes[:, : self.size] * self.hparams["predict_change"]

    def _problem(self, steps: Transitions) -> tuple[Tensor, Tensor]:
        causes = self.causes(steps.observation, steps.action)
        effects = torch.cat([steps.next_observation - self._base(causes), steps.reward[:, None]], dim=-1)
        return causes, effects[:, : self.columns]
