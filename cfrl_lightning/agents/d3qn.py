"""Dueling double DQN with a conservative penalty (Algorithm 3 of the CTRL study)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from cfrl_lightning.agents.base import Agent
from cfrl_lightning.core.errors import require_positive, require_share
from cfrl_lightning.core.log import Log
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.nets.mlp import Activation, Dueling, Follower, mlp
from cfrl_lightning.training.module import Metrics

_SHORT_AND_LONG = 30, 80
_BY_LENGTH = {"tau": (0.3, 0.03), "contrast": (10, 3), "huber_delta": (20, 5)}


class D3QN(Agent):
    """D3QN+CQL, for discrete actions.

    Its loss is Huber(Q(s, a), y) + α·(log Σ exp Q(s, ·) − Q(s, a)), where
    y = r + γ(1 − d)·Q⁻(s′, argmax Q(s′, ·)). Where a batch gives several actions from one state,
    ½κ·Var(Q(s, a) − y) over them is added: only the differences between actions decide the policy. The CQL term is
    then over the logged rows alone.

    Args:
        hidden_sizes: The Q-network's layers.
        activation: Their nonlinearity.
        layer_norm: Whether each has a LayerNorm.
        learning_rate: Adam's step size. With null it rises as the root of the log's size, from 2e-3 to 3e-3.
        discount: γ. With null it is 1 − 1/H, where the log's episodes are cut at H steps, and at most 0.995.
        tau: How far the target network Q⁻ moves toward Q in an update. With null it falls from 0.3 to 0.03 as the
            log's mean episode grows from 30 steps to 80.
        conservatism: α, the weight of the CQL penalty.
        contrast: κ. With null it falls likewise, from 10 to 3.
        huber_delta: The error at which the loss turns linear, in units of a typical reward. With null, from 20 to 5.
        averaging: The policy is greedy on a running average of Q's weights, which moves this far in an update.
        annealing: The share of the run, at its end, over which the step size falls to zero.
        restraint: The share by which it, `tau` and κ fall with logged rows, which unlike fresh ones can be memorised.
    """

    action_kind = "discrete"
    real_share = 0.05
    farthest = 200

    def __init__(
        self,
        hidden_sizes: Sequence[int] = (64, 64),
        activation: Activation = "silu",
        layer_norm: bool = False,
        learning_rate: float | None = 2e-3,
        discount: float | None = 0.99,
        tau: float | None = 0.3,
        conservatism: float = 0.0,
        contrast: float | None = 10.0,
        huber_delta: float | None = 20.0,
        averaging: float = 0.005,
        annealing: float = 0.0,
        restraint: float = 0.0,
    ) -> None:
        super().__init__()
        require_positive(learning_rate=learning_rate, huber_delta=huber_delta, tau=tau, averaging=averaging)
        require_share(discount=discount, tau=tau, averaging=averaging, annealing=annealing, restraint=restraint)
        self.save_hyperparameters(logger=False)

    def suited_to(self, log: Log) -> dict[str, float]:
        """Over long episodes an error is backed up many times, so the learner must be steadier."""
        length = len(log) / log.episodes
        steady = {name: float(np.interp(length, _SHORT_AND_LONG, ends)) for name, ends in _BY_LENGTH.items()}
        rate = float(np.clip(3e-3 * (len(log) / 20_000) ** 0.5, 2e-3, 3e-3))
        return super().suited_to(log) | steady | {"learning_rate": rate}

    def build(self) -> None:
        settings, actions = self.hparams, len(self.schema.labels)
        self.q = mlp(
            len(self.schema.observations),
            settings["hidden_sizes"],
            1 + actions,
            settings["activation"],
            settings["layer_norm"],
        ).append(Dueling(actions))
        self.target, self.average = Follower(self.q), Follower(self.q)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.adam(self.q.parameters(), self.hparams["learning_rate"])

    def on_train_start(self) -> None:
        super().on_train_start()
        self._freshness = torch.zeros((), device=self.device)

    def on_train_batch_start(self, block: Transitions, index: int) -> None:
        super().on_train_batch_start(block, index)
        settings, steps = self.hparams, self.trainer.max_steps
        pace = 1 - settings["restraint"] * float(self.trainer.strategy.reduce(block.real.mean()))
        self._freshness.fill_(pace)
        if settings["annealing"] and steps > 0:
            pace *= min(1, (1 - self.global_step / steps) / settings["annealing"])
        self.trainer.optimizers[0].param_groups[0]["lr"] = pace * settings["learning_rate"]

    def act(self, observation: Tensor) -> Tensor:
        return self.average(observation).argmax(-1)

    def bellman_score(self, steps: Transitions) -> Tensor:
        """r + γ(1 − d)·max Q⁻(s′, ·), by which the study picks one counterfactual (section 3.4)."""
        future = self.target(steps.next_observation).amax(-1)
        return steps.reward.addcmul(1 - steps.terminated, future, value=self.hparams["discount"])

    def update(self, batch: Transitions) -> Metrics:
        settings, batch = self.hparams, batch.by_action()
        with torch.no_grad():
            best = self.q(batch.next_observation).argmax(-1, keepdim=True)
            future = self.target(batch.next_observation).gather(-1, best).squeeze(-1)
            future = self.attainable(future, settings["discount"])
            y = batch.reward.addcmul(1 - batch.terminated, future, value=settings["discount"])

        values = self.q(batch.observation)
        q = values.gather(-1, batch.action)  # [batch, K]
        td = F.huber_loss(q, y, reduction="none", delta=settings["huber_delta"])
        cql = -values.log_softmax(-1).gather(-1, batch.action)
        loss = td.add(cql * batch.real if q.shape[-1] > 1 else cql, alpha=settings["conservatism"])
        if q.shape[-1] > 1:
            error = q - y
            gaps = (error - error.mean(-1, keepdim=True)).square()
            loss = loss.addcmul(gaps, self._freshness, value=settings["contrast"] / 2)
        self.minimize((batch.weight * loss).sum() / len(batch))

        self.target.follow(settings["tau"] * self._freshness)
        self.average.follow((4 / (4 + self.clock)).clamp(min=settings["averaging"]))
        return {"td_loss": td, "cql_loss": cql, "q": q}
