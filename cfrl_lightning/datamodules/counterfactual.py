"""The log and its counterfactuals."""

from dataclasses import replace
from typing import Any, Self

import torch

from cfrl_lightning.agents import D3QN, Agent
from cfrl_lightning.augment.acceptance import Acceptance
from cfrl_lightning.augment.counterfactuals import Counterfactuals
from cfrl_lightning.augment.fixed_set import FixedCounterfactuals, FixedSet
from cfrl_lightning.augment.noise import NoiseMode, check_mode
from cfrl_lightning.augment.recipe import Recipe, horizon_for, stride
from cfrl_lightning.core.errors import InputError, located, require, require_positive
from cfrl_lightning.core.log import Log
from cfrl_lightning.core.seeding import seeded
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.datamodules.offline import Blocks, OfflineDataModule
from cfrl_lightning.datamodules.rounds import Rounds
from cfrl_lightning.evaluation.verdict import Verdict
from cfrl_lightning.scm import SCM, Flow
from cfrl_lightning.scm.ensemble import Ensemble
from cfrl_lightning.scm.saved import SAVED_SCM, load_scm
from cfrl_lightning.training.aside import fit_for_all
from cfrl_lightning.training.checkpoint import KEY
from cfrl_lightning.training.module import Module
from cfrl_lightning.training.trainer import Trainer

_SAVED_JUDGES, _SAVED_ROUND = "cfrl_judges", "cfrl_round"
_JUDGED_ROUND = 6


def _default_scm() -> SCM:
    """A module made directly in a DataModule's constructor would save that constructor's arguments as its own."""
    return Flow()


def scm_config(config: dict[str, Any], scm: dict[str, Any]) -> dict[str, Any]:
    """The config that fits this SCM alone, as an agent's run with the given config would."""
    data = config["data"]["init_args"]
    offline = {key: data[key] for key in ("source", "columns", "random_play")} | {"batch_size": data["scm_batch_size"]}
    return {
        "seed_everything": config["seed_everything"],
        "trainer": {"max_steps": data["scm_steps"]},
        "model": {key: scm[key] for key in ("class_path", "init_args")},
        "data": {"class_path": "cfrl_lightning.datamodules.OfflineDataModule", "init_args": offline},
    }


class CounterfactualDataModule(OfflineDataModule):
    """Fits an SCM to the log, then serves what each action would have led to.

    Args:
        scm: The model to fit. The default is a `Flow`.
        scm_steps: The most gradient updates that it gets.
        scm_batch_size: Transitions in each of them.
        scm_checkpoint: Take an SCM fitted to this same log from a checkpoint instead.
        noise: The noise for a state's actions. `factual` is the transition's own, the only true
            counterfactual. `shared` redraws one for all the actions, `independent` one for each,
            and `none` is zero.
        real_share: The share of rows that are logged transitions, unchanged. The default is 0.05 for D3QN and
            Rainbow, and 0.5 for the other agents.
        rollout_share: The share of the other rows whose state comes from a model rollout, not the log.
        horizon: Steps in a model rollout, which follows the current policy from a logged state. With null it is
            about twice the log's mean episode, from 20 to 160.
        exploration: The chance of a random action at each of those steps.
        margin: A generated step ends its episode if it passes an observation's logged range by more than
            this share of the range, and by more than noise explains. With null, it never does.
        hazard: Where the only reward is for lasting, a step's chance of an end rises to this at that margin.
        alternatives: The most discrete actions tried from one state. Where there are more, a random few are.
        action_noise: The spread of a continuous action about the logged one or the policy's, as a share of half
            its range.
        policy_share: The share of logged states in which that action is drawn from the policy.
        judges: The members of an ensemble that judges each counterfactual. A logged row replaces each that it drops.
            With 0, all are kept.
        best_only: Keep only each state's action with the highest Bellman score, as the CTRL study does. For D3QN.
        fixed_set: Mix one fixed set of counterfactuals into the log, as the papers do. Of the settings from
            `noise` on, only `noise` then applies.
    """

    def __init__(
        self,
        scm: SCM | None = None,
        scm_steps: int = 5_000,
        scm_batch_size: int = 256,
        scm_checkpoint: str | None = None,
        noise: NoiseMode = "shared",
        real_share: float | None = None,
        rollout_share: float = 0.8,
        horizon: int | None = 20,
        exploration: float = 0.2,
        margin: float | None = 0.25,
        hazard: float = 0.2,
        alternatives: int = 16,
        fixed_set: FixedSet | None = None,
        action_noise: float = 0.2,
        policy_share: float = 0.0,
        judges: int = 0,
        best_only: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        require_positive(scm_steps=scm_steps, scm_batch_size=scm_batch_size)
        require(not isinstance(scm, Ensemble), "an ensemble only judges another model; see judges")
        self.scm = scm or _default_scm()
        self.scm_steps, self.scm_batch_size, self.scm_checkpoint = scm_steps, scm_batch_size, scm_checkpoint
        self.real_share, self.horizon = real_share, horizon
        rollouts = (rollout_share, horizon or 0, exploration, margin, hazard)
        self.recipe = Recipe(noise, real_share or 0, *rollouts, alternatives, action_noise, policy_share)
        self.fixed_set, self.best_only, self.fitted = fixed_set, best_only, self.scm.built
        self.ensemble = Ensemble.judging(self.scm, judges) if judges and fixed_set is None else None
        self.rounds = Rounds(self.seed)

    def check(self, module: Module) -> None:
        super().check(module)
        if not isinstance(module, Agent):
            raise InputError("counterfactuals train agents; fit an SCM on the OfflineDataModule")
        if self.real_share is None:
            self.recipe = replace(self.recipe, real_share=module.real_share)
        self.recipe = replace(self.recipe, discount=module.hparams.get("discount", 0))
        if self.horizon is None:
            self.recipe = replace(self.recipe, horizon=horizon_for(self.log))
        if self.best_only:
            require(isinstance(module, D3QN), f"best_only needs D3QN's target network, not {type(module).__name__}")
            self.recipe = replace(self.recipe, selector=module.bellman_score)  # type: ignore[arg-type]
        imitation = f"{type(module).__name__} models the logged behaviour, so real_share must be above 0"
        require(self.recipe.real_share or not module.imitates, imitation)
        if self.scm_checkpoint is not None and not self.fitted:
            self.scm, self.fitted = load_scm(self.scm_checkpoint, self.trust), True
            with located(self.scm_checkpoint):
                require(self.scm.fingerprint == self.log.fingerprint, "its SCM was fitted to another log")
                require(self.scm.schema.labels == module.schema.labels, "its SCM has another kind of action")
        if not self.scm.built:
            with seeded("build", self.seed):
                self.scm.prepare(self.log, module.schema)
            self.fitted = not self.scm.learns
        require(module.n_step == 1, "a counterfactual has no logged sequel, so n_step must be 1")
        if self.fixed_set is not None:
            self.fixed_set.check(module.schema)
        check_mode(self.scm, self.recipe.noise)

    def train_dataloader(self) -> Blocks:
        blocks = super().train_dataloader()
        self.check(self.module)
        if not self.fitted:
            data = self.plain(self.log, self.scm_batch_size)
            fit_for_all(self.scm, data, self.scm_steps, self.running, on_save=self._add_config)
            self.fitted = True
        if self.ensemble is not None and not self.ensemble.built:
            with seeded("judges", self.seed):
                self.ensemble.prepare(self.log, self.scm.schema)
            data = self.plain(self.log, max(1, self.scm_batch_size // 2))
            fit_for_all(self.ensemble, data, self.scm_steps, self.running)
        self.sampler = self._sampler()
        return blocks

    @torch.no_grad()
    def _sampler(self) -> Counterfactuals | FixedCounterfactuals:
        scm, logged, acceptance = self.scm.to(self.module.device).eval(), self.transitions, None
        with seeded("abduction", self.seed):
            if self.fixed_set is not None:
                return FixedCounterfactuals(scm, logged, self.recipe.noise, self.fixed_set)
            if self.ensemble is not None:
                acceptance = Acceptance(scm, self.ensemble.to(self.module.device).eval(), self.log, logged)
            return Counterfactuals(scm, logged, self.recipe, acceptance)

    def serving(self, log: Log, scm: SCM) -> Self:
        other = super().serving(log, scm)
        other.scm = scm if self.scm.learns else self.scm
        other.rounds = Rounds(self.seed)
        return other

    def draw(self, count: int) -> Transitions:
        agent, blocks = self.module, max(stride(self.recipe.horizon), 1 if self.ensemble is None else _JUDGED_ROUND)
        rows = self.rounds.sample(count, blocks, lambda n: self.sampler.draw(n, agent.act), agent)
        if not isinstance(self.sampler, Counterfactuals) or self.sampler.trust == 1:
            return rows
        # Much of the batch is real. A pool would favour the same logged rows for a whole round, which overfits.
        return self.sampler.topped_up(rows[rows.by_action().real[:, 0] == 0], count)

    @torch.no_grad()
    def acceptance(self) -> Verdict:
        """What becomes of the counterfactuals that the present policy calls for."""
        if self.ensemble is None or not self.ensemble.built or self.log.fingerprint != self.ensemble.fingerprint:
            return Verdict()
        if self.running.state.fn != "fit":
            self.train_dataloader()  # Both models are fitted, so this only makes the sampler.
        with seeded("acceptance", self.seed):
            return self.sampler.verdict(self.module.act)  # type: ignore[union-attr]

    def state_dict(self) -> dict[str, Any]:
        models = {SAVED_SCM: self.scm, _SAVED_JUDGES: self.ensemble}
        saved = {key: {"module": m.describe(), "weights": m.state_dict()} for key, m in models.items() if m and m.built}
        return saved | {_SAVED_ROUND: self.rounds.state}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if not self.fitted:
            self.scm.restore(state_dict[SAVED_SCM]["module"], state_dict[SAVED_SCM]["weights"])
            self.fitted = True
        if self.ensemble is not None and (saved := state_dict.get(_SAVED_JUDGES)):
            self.ensemble.restore(saved["module"], saved["weights"])
        self.rounds.state = state_dict.get(_SAVED_ROUND, {})

    def _add_config(self, _: Trainer, scm: SCM, checkpoint: dict[str, Any]) -> None:
        if self.run_config is not None:
            checkpoint.setdefault(KEY, {})["config"] = scm_config(self.run_config, scm.describe())
