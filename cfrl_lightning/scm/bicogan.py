"""The bidirectional conditional GAN (Jaiswal et al., 2018; Algorithm 2 of the CTRL study)."""

from collections.abc import Hashable, Sequence
from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional as F

from cfrl_lightning.core.errors import require, require_positive
from cfrl_lightning.core.schema import ActionKind
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.nets.adversarial import Encoder, Generator, ResidualGenerator
from cfrl_lightning.nets.mlp import group_lasso, mlp
from cfrl_lightning.scm.learned import LearnedSCM
from cfrl_lightning.training.module import Metrics

_GENERATOR, _DISCRIMINATOR, _MECHANISMS = range(3)
_PRETRAINING_BETAS, _ADVERSARIAL_BETAS = (0.9, 0.999), (0.5, 0.9)


class BiCoGAN(LearnedSCM):
    """s′ = G(s, a, u), with an encoder E that infers u and a discriminator D(s, a, s′).

    G is first fitted to the mean, with u = 0. Then D is trained against G and E, whose loss is
    L_adv + γₜ·L_EFL + λ·L_fwd, where γₜ = min(α·exp(ρt), φ). There is one latent for each observation.

    Args:
        hidden_sizes: G's layers for (s, a).
        branch_size: The width of G's positive-weight branch for u.
        encoder_sizes: E's layers.
        discriminator_sizes: D's layers.
        encoder: What E sees. The study's E sees only the next state, which does not determine the noise.
        residual: Model the residuals of a linear fit, with a spread that depends on (s, a).
        pretrain_steps: Updates of the first stage.
        adversarial_steps: Updates of the second stage.
        pretrain_learning_rate: Adam's step size in the first stage.
        learning_rate: Its step size in the second.
        efl_schedule: α, ρ and φ.
        forward_weight: λ, the weight of the error of G(s, a, E(·)).
        anchor: The weight of the first stage's loss in the second.
        sparsity: The penalty on G's weights, which is divided by the root of the number of rows.
        clip: The largest norm of a gradient.
        held_out: The share of episodes kept back for the audit, and to judge reward and termination.
        actions: With `auto`, one column of words or of a few whole numbers is discrete.
    """

    def __init__(
        self,
        hidden_sizes: Sequence[int] = (64, 64),
        branch_size: int = 16,
        encoder_sizes: Sequence[int] = (64, 64),
        discriminator_sizes: Sequence[int] = (64, 64),
        encoder: Literal["transition", "next_state"] = "transition",
        residual: bool = True,
        pretrain_steps: int = 500,
        adversarial_steps: int = 1_500,
        pretrain_learning_rate: float = 3e-3,
        learning_rate: float = 5e-4,
        efl_schedule: tuple[float, float, float] = (0.1, 5e-5, 10.0),
        forward_weight: float = 1.0,
        anchor: float = 1.0,
        sparsity: float = 0.1,
        clip: float = 1.0,
        held_out: float = 0.15,
        actions: ActionKind = "auto",
    ) -> None:
        super().__init__(held_out)
        require_positive(learning_rate=learning_rate, pretrain_learning_rate=pretrain_learning_rate, clip=clip)
        require_positive(adversarial_steps=adversarial_steps)
        require(pretrain_steps >= 0, f"pretrain_steps must be 0 or more, not {pretrain_steps}")
        self.save_hyperparameters(logger=False)

    def build(self) -> None:
        super().build()
        settings, causes, size = self.hparams, self.cause_sizes[1], len(self.schema.observations)
        kind = ResidualGenerator if settings["residual"] else Generator
        self.generator = kind(causes, size, settings["hidden_sizes"], settings["branch_size"])
        self.encoder = Encoder(causes, size, settings["encoder_sizes"], settings["encoder"] == "transition")
        self.discriminator = mlp(causes + size, settings["discriminator_sizes"], 1)

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        rate = self.hparams["learning_rate"]
        return [
            self.adam([*self.generator.parameters(), *self.encoder.parameters()], rate),
            self.adam(self.discriminator.parameters(), rate, betas=_ADVERSARIAL_BETAS),
            self.adam(self.mechanism_parameters(), self.mechanism_rate),
        ]

    def calibrate(self, steps: Transitions) -> None:
        super().calibrate(steps)
        seen = steps[steps.has_next > 0]
        self.generator.calibrate(self.causes(seen.observation, seen.action), seen.next_observation)

    def abduce_next(self, causes: Tensor, next_observation: Tensor) -> Tensor:
        return self.encoder(causes, self.generator.units(causes, next_observation))[1]

    def predict_next(self, causes: Tensor, noise: Tensor) -> Tensor:
        return self.generator.restore(causes, self.generator(causes, noise))

    def update(self, batch: Transitions) -> Metrics:
        settings, t = self.hparams, self.global_step - self.hparams["pretrain_steps"]
        if self.still_learning:
            self.minimize(self.likelihood_loss(batch), _MECHANISMS, clip=10.0)
        if t >= settings["adversarial_steps"]:  # Only the other mechanisms are left, but the update must count.
            self.count_update()
            return {}

        causes, known = self.causes(batch.observation, batch.action), batch.has_next[:, None]
        real = self.generator.units(causes, batch.next_observation) * known

        def mean(loss: Tensor) -> Tensor:
            return (loss * known).mean()

        def judge(outcome: Tensor, as_real: bool) -> Tensor:
            """BCE(D(s, a, s′), 1 or 0)."""
            logit = self.discriminator(torch.cat([causes, outcome], dim=-1))
            return mean(F.softplus(-logit if as_real else logit))

        error = mean((self.generator(causes, torch.zeros_like(real)) - real).square())
        penalty = settings["sparsity"] / self.training_rows.sqrt() * group_lasso(self.generator.net) / real.shape[-1]
        stage = self.trainer.optimizers[_GENERATOR].param_groups[0]
        if t < 0:
            stage.update(lr=settings["pretrain_learning_rate"], betas=_PRETRAINING_BETAS)
            self.minimize(error + penalty, _GENERATOR, settings["clip"])
            return {"mean_loss": error}

        stage.update(lr=settings["learning_rate"], betas=_ADVERSARIAL_BETAS)
        fake = self.generator(causes, torch.randn_like(real))
        discrimination = judge(real, as_real=True) + judge(fake.detach(), as_real=False)
        self.minimize(discrimination, _DISCRIMINATOR, settings["clip"])

        guessed, noise = self.encoder(causes, real)
        missed, size = (guessed - causes).square(), real.shape[-1]
        efl = mean(missed[:, :size]) + 0.5 * mean(missed[:, size:])
        forward = mean((self.generator(causes, noise) - real).square())
        adversarial = judge(fake, as_real=True)
        loss = (
            adversarial
            + self.efl_weight(self.clock - settings["pretrain_steps"]) * efl
            + settings["forward_weight"] * forward
        )
        self.minimize(loss + settings["anchor"] * error + penalty, _GENERATOR, settings["clip"])
        return {
            "mean_loss": error,
            "discriminator_loss": discrimination,
            "adversarial_loss": adversarial,
            "efl_loss": efl,
            "forward_loss": forward,
        }

    def efl_weight(self, t: Tensor) -> Tensor:
        """γₜ."""
        alpha, rho, phi = self.hparams["efl_schedule"]
        return (alpha * (rho * t).clamp(max=80).exp()).clamp(max=phi)

    @property
    def phase(self) -> Hashable:
        t = self.global_step - self.hparams["pretrain_steps"]
        return super().phase, t < 0, t < self.hparams["adversarial_steps"]

    @property
    def converged(self) -> bool:
        steps = self.hparams["pretrain_steps"] + self.hparams["adversarial_steps"]
        return self.global_step >= steps and not self.still_learning
