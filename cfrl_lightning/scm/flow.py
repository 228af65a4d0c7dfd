"""The flow SCM."""

from collections.abc import Sequence

import torch
from torch import Tensor

from cfrl_lightning.core.errors import require, require_positive
from cfrl_lightning.core.schema import ActionKind
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.nets.continuous import FORMS, Form
from cfrl_lightning.nets.equations import Design, Equations
from cfrl_lightning.scm.learned import LearnedSCM, Problem
from cfrl_lightning.training.module import Metrics


class Flow(LearnedSCM):
    """Each next observation rises strictly with its own noise, given the observation and the action.

    That identifies the counterfactuals (Lu et al., 2020, Theorem 1), makes abduction the exact
    inverse, and makes training maximum likelihood. Training ends when held-out fit stops improving.

    Args:
        hidden_sizes: The layers of each mechanism's network.
        learning_rate: Adam's step size.
        sparsity: The penalty on a network's weights, which is divided by the root of the number of rows.
        held_out: The share of episodes kept back to choose among mechanisms and to audit them.
        actions: With `auto`, one column of words or of a few whole numbers is discrete.
        forms: The forms that compete for each continuous column. Fewer train faster.
    """

    def __init__(
        self,
        hidden_sizes: Sequence[int] = (64, 64),
        learning_rate: float = 3e-3,
        sparsity: float = 0.1,
        held_out: float = 0.15,
        actions: ActionKind = "auto",
        forms: Sequence[Form] = FORMS,
    ) -> None:
        super().__init__(held_out)
        require_positive(learning_rate=learning_rate)
        require(set(forms) - {"progress"}, f"forms needs one that suits any column, such as {list(FORMS)}")
        self.save_hyperparameters(logger=False)
        self.design, self.mechanism_sparsity = Design(hidden_sizes, forms), sparsity

    def build(self) -> None:
        super().build()
        schema = self.schema
        self.dynamics = Equations(
            schema.observations, self.cause_sizes, self.design, persistent=True, continuous=schema.steady
        )

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.adam(self.parameters(), self.hparams["learning_rate"])

    def abduce_next(self, causes: Tensor, next_observation: Tensor) -> Tensor:
        return self.dynamics.abduce(causes, next_observation)

    def predict_next(self, causes: Tensor, noise: Tensor) -> Tensor:
        return self.dynamics(causes, noise)

    def predict_each(self, causes: Tensor, noises: Tensor) -> Tensor:
        return self.dynamics(causes, noises)

    def nll(self, steps: Transitions) -> Tensor:
        return self.dynamics.nll(self.causes(steps.observation, steps.action), steps.next_observation).sum(-1)

    def problems(self, steps: Transitions) -> dict[str, Problem]:
        causes = self.causes(steps.observation, steps.action)
        return {"dynamics": (self.dynamics, causes, steps.next_observation, steps.has_next)} | super().problems(steps)

    def update(self, batch: Transitions) -> Metrics:
        loss = self.likelihood_loss(batch)
        self.minimize(loss, clip=10.0)
        return {"loss": loss}

    @property
    def converged(self) -> bool:
        return not self.still_learning
