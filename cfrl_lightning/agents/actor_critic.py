"""What agents with an actor and critics share."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from cfrl_lightning.agents.base import Agent
from cfrl_lightning.core.errors import require_positive, require_share
from cfrl_lightning.core.schema import ActionKind
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.nets.critics import Critics, DiscreteCritics
from cfrl_lightning.nets.mlp import Follower


class ActorCritic(Agent):
    """Critics Q with a target Q⁻, and an actor π whose running average π⁻ is the policy.

    Args:
        hidden_sizes: Each network's layers.
        learning_rate: Adam's step size.
        discount: γ. With null it is 1 − 1/H, where the log's episodes are cut at H steps, and at most 0.99.
        tau: How far Q⁻ and π⁻ move toward Q and π in an update.
    """

    action_kind: ClassVar[ActionKind] = "continuous"
    actor: Any
    q: Any

    def __init__(
        self,
        hidden_sizes: Sequence[int] = (128, 128),
        learning_rate: float = 1e-3,
        discount: float | None = 0.99,
        tau: float = 0.01,
    ) -> None:
        super().__init__()
        require_positive(learning_rate=learning_rate, tau=tau)
        require_share(discount=discount, tau=tau)
        self.save_hyperparameters(logger=False)

    @property
    def sizes(self) -> tuple[int, int, Sequence[int]]:
        """The numbers of observations and of actions, and the hidden layers."""
        schema = self.schema
        return len(schema.observations), len(schema.labels or schema.actions), self.hparams["hidden_sizes"]

    def assemble(self, actor: nn.Module, critics: int = 2, heads: int | None = None) -> None:
        """Take an actor, and make the critics and the slow copies."""
        self.actor, self.q = actor, (DiscreteCritics if self.schema.labels else Critics)(*self.sizes, critics, heads)
        self.target, self.average = Follower(self.q), Follower(actor)

    def optimizer(self, *networks: nn.Module) -> torch.optim.Optimizer:
        return self.adam((p for network in networks for p in network.parameters()), self.hparams["learning_rate"])

    def configure_optimizers(self) -> Any:
        return [self.optimizer(self.q), self.optimizer(self.actor)]

    def act(self, observation: Tensor) -> Tensor:
        return self.average(observation)

    def backup(self, batch: Transitions, future: Tensor) -> Tensor:
        """y = r + γ(1 − d)·V(s′)."""
        return batch.reward.addcmul(1 - batch.terminated, future, value=self.hparams["discount"])

    @property
    def phase(self) -> bool:
        """Whether a delayed actor has its turn."""
        return (self.global_step + 1) % self.hparams.get("delay", 1) == 0

    def follow(self, updates: int = 1) -> None:
        """Move the slow copies as far as they go in so many updates."""
        tau = 1 - (1 - self.hparams["tau"]) ** updates
        self.target.follow(tau)
        self.average.follow(tau)
