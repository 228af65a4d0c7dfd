"""Rainbow (Hessel et al., 2018)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn

from cfrl_lightning.agents.base import Agent
from cfrl_lightning.core.errors import require, require_positive, require_share
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.nets.mlp import Dueling, Follower, mlp
from cfrl_lightning.nets.noisy import NoisyLinear
from cfrl_lightning.training.module import Metrics


class Rainbow(Agent):
    """Distributional double Q-learning with dueling and noisy layers, for discrete actions.

    Its loss is the cross-entropy between Z(s, a) and r + γ(1 − d)·Z⁻(s′, argmax Q(s′, ·)), projected on the atoms.

    Args:
        hidden_sizes: The network's layers.
        learning_rate: Adam's step size.
        discount: γ, or null as for D3QN.
        tau: How far the target network Z⁻ moves toward Z in an update.
        atoms: The points at which a return's distribution is held.
        support: The lowest and highest atom, in the reward's units. The default is what the logged rewards can sum to.
        sigma: σ₀ of the noisy layers. With 0 they are plain.
        n_step: Logged rewards that are summed before bootstrapping.
        prioritisation: ω: a row is replayed in proportion to its loss to this power. With 0, replay is uniform.
        correction: β, the power of the importance weights that undo that.
    """

    action_kind = "discrete"
    real_share = 0.05
    values: Tensor

    def __init__(
        self,
        hidden_sizes: Sequence[int] = (64, 64),
        learning_rate: float = 1e-3,
        discount: float | None = 0.95,
        tau: float = 0.05,
        atoms: int = 51,
        support: tuple[float, float] | None = None,
        sigma: float = 0.4,
        n_step: int = 1,
        prioritisation: float = 0.0,
        correction: float = 0.5,
    ) -> None:
        super().__init__()
        require_positive(learning_rate=learning_rate, tau=tau, n_step=n_step)
        require_share(discount=discount, tau=tau, sigma=sigma, prioritisation=prioritisation, correction=correction)
        require(atoms > 1, f"atoms must be 2 or more, not {atoms}")
        require(
            support[0] < support[1] if support else discount != 1, "support needs a lowest and a higher highest atom"
        )
        self.save_hyperparameters(logger=False)
        self.n_step = n_step

    def build(self) -> None:
        settings, reward, actions = self.hparams, self.schema.reward, len(self.schema.labels)
        low, high = settings["support"] or (
            r / (1 - settings["discount"]) for r in (min(reward.low, 0), max(reward.high, 0))
        )
        atoms = torch.linspace(low, high if high > low else 1, settings["atoms"]) / reward.scale
        self.register_buffer("values", atoms)
        linear = partial(NoisyLinear, sigma=settings["sigma"]) if settings["sigma"] else nn.Linear
        self.z = mlp(len(self.schema.observations), settings["hidden_sizes"], len(atoms) * (1 + actions), linear=linear)
        self.z.extend([nn.Unflatten(-1, (len(atoms), 1 + actions)), Dueling(actions)])  # [..., atoms, actions] logits
        self.target = Follower(self.z)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.adam(self.z.parameters(), self.hparams["learning_rate"])

    def q(self, logits: Tensor) -> Tensor:
        return self.values @ logits.softmax(-2)

    def act(self, observation: Tensor) -> Tensor:
        return self.q(self.target(observation)).argmax(-1)

    def divergence(self, batch: Transitions) -> tuple[Tensor, Tensor]:
        """KL(target ‖ Z(s, a)) for each outcome, which is the cross-entropy less a constant, and the targets' means."""
        with torch.no_grad():
            best = self.q(self.z(batch.next_observation)).argmax(-1)
            future = self.target(batch.next_observation).take_along_dim(best[..., None, None], -1)[..., 0].softmax(-1)
            moved = batch.reward[..., None] + self.hparams["discount"] * (1 - batch.terminated[..., None]) * self.values
            target = project(moved, future, self.values)
        log_z = self.z(batch.observation).mT.take_along_dim(batch.action[..., None], -2).log_softmax(-1)
        return (torch.xlogy(target, target) - target * log_z).sum(-1), target @ self.values

    def replay(self, rows: Transitions) -> Transitions:
        """Priorities are measured afresh on each block's rows, so none is ever stale and none is stored."""
        if not self.hparams["prioritisation"]:
            return rows
        rows = rows.by_action()
        losses = torch.cat([(part.weight * self.divergence(part)[0]).sum(-1) for part in rows.split(1_024)])
        priority = (losses.relu() + 1e-3) ** self.hparams["prioritisation"]
        chosen = torch.multinomial(priority, len(rows), replacement=True)
        importance, rows = priority[chosen, None] ** -self.hparams["correction"], rows[chosen]
        return replace(rows, weight=rows.weight * importance / importance.mean())

    def update(self, batch: Transitions) -> Metrics:
        batch = batch.by_action()
        loss, q = self.divergence(batch)
        self.minimize((batch.weight * loss).sum() / len(batch))
        self.target.follow(self.hparams["tau"])
        return {"td_loss": loss, "q": q}


def project(points: Tensor, mass: Tensor, atoms: Tensor) -> Tensor:
    """Share the mass at each point between the two nearest of some evenly spaced atoms."""
    position = ((points - atoms[0]) / (atoms[1] - atoms[0])).clamp(0, len(atoms) - 1)
    below = position.floor().clamp(max=len(atoms) - 2)
    upper, index = mass * (position - below), below.long()
    return torch.zeros_like(mass).scatter_add_(-1, index, mass - upper).scatter_add_(-1, index + 1, upper)
