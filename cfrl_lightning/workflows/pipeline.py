"""The LightningCLI behind `fit` and `validate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from lightning.pytorch.callbacks import ProgressBar
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from lightning.pytorch.loggers import Logger

from cfrl_lightning.agents import Agent
from cfrl_lightning.callbacks import Audit, Estimate, Rollouts, RunFolder
from cfrl_lightning.callbacks.run_folder import LAST, RunLogger, write_metrics
from cfrl_lightning.core.errors import InputError, located, require
from cfrl_lightning.core.seeding import seeded
from cfrl_lightning.core.signals import Signals
from cfrl_lightning.datamodules import CounterfactualDataModule, OfflineDataModule
from cfrl_lightning.datasets.reading import InMemory
from cfrl_lightning.scm.ensemble import Ensemble
from cfrl_lightning.scm.saved import datamodule_state, scm_beside_agent
from cfrl_lightning.training.checkpoint import KEY
from cfrl_lightning.training.module import Module
from cfrl_lightning.training.progress import UpdateBar
from cfrl_lightning.training.trainer import Trainer
from cfrl_lightning.workflows.arguments import Arguments, add_run_arguments

_PATHS = ("source", "scm_checkpoint")


@dataclass(frozen=True)
class Run:
    """What a run ended with.

    Attributes:
        folder: Where its files are. None if it wrote none, as on every rank but the first.
        remarks: What the figures show, or why some are missing, in sentences.
    """

    metrics: dict[str, float]
    folder: Path | None
    has_policy: bool
    remarks: list[str]

    @property
    def checkpoint(self) -> Path:
        assert self.folder is not None
        return self.folder / LAST


class Pipeline(LightningCLI):
    """Builds a run from a command line. It refuses bad input before it writes anything."""

    model: Module
    datamodule: OfflineDataModule

    def __init__(self, typed: Sequence[str], scoring: bool = False, in_memory: InMemory | None = None) -> None:
        self.in_memory, self.signals = in_memory, Signals()
        self.arguments, self.scoring = Arguments.of(typed, scoring), scoring
        self.root_given = any(flag.startswith("--trainer.default_root_dir") for flag in typed)
        super().__init__(
            Module,
            OfflineDataModule,
            subclass_mode_model=True,
            subclass_mode_data=True,
            trainer_class=Trainer,
            seed_everything_default=0,
            save_config_callback=None,
            auto_configure_optimizers=False,
            load_from_checkpoint_support=False,
            parser_kwargs={"prog": "cfrl validate" if scoring else "cfrl fit", "exit_on_error": False},
            args=self.arguments.line,
            run=False,
        )

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        add_run_arguments(parser)
        parser.add_lightning_class_args(Rollouts, "rollouts")
        parser.add_lightning_class_args(Audit, "audit")
        parser.add_lightning_class_args(Estimate, "estimate")
        parser.set_defaults({"data": {"class_path": "cfrl_lightning.datamodules.OfflineDataModule"}})

    def parse_arguments(self, parser: LightningArgumentParser, args: Any) -> None:
        self.config = parser.parse_args(args)
        seed = self.config.seed_everything
        require(0 <= seed < 2**32, f"seed_everything must be between 0 and {2**32 - 1}, not {seed}")

    def after_instantiate_classes(self) -> None:
        checkpoint, data = self.arguments.checkpoint, self.datamodule
        data.in_memory = self.in_memory
        if checkpoint is None:
            require(getattr(self.model, "learns", True), "an oracle has nothing to learn; give it as --data.scm")
            require(not isinstance(self.model, Ensemble), "an ensemble only judges another model; see --data.judges")
            with seeded("build", data.seed):
                self.model.prepare(data.log)
        else:
            with located(self.arguments.ckpt_path):
                self.model.restore(checkpoint[KEY]["module"], checkpoint["state_dict"])
                if not self.scoring:
                    self.model.check_resuming()
                scm = scm_beside_agent(checkpoint, trust=self.arguments.trust)
            if isinstance(data, CounterfactualDataModule):
                if scm is None:
                    raise InputError(f"{self.arguments.ckpt_path}: its agent was trained on the log alone")
                data.scm, data.fitted = scm, True
                with located(self.arguments.ckpt_path):
                    data.load_state_dict(datamodule_state(checkpoint))
            unchanged = data.log.fingerprint == self.model.fingerprint
            require(unchanged or self.scoring, f"{data.log.source} is not the log that this run started on")
        data.trust, data.run_config = self.arguments.trust, self.saved_config
        data.check(self.model)
        self.config_init.rollouts.check(self.model)
        self.config_init.audit.check(self.model)
        estimate = self.config_init.estimate
        require(data.offline or not estimate.enabled, "an online run has no fixed log to make an estimate from")
        if estimate.enabled is None:
            estimate.enabled = self.scoring and data.offline and not self.config_init.rollouts.envs

    def instantiate_trainer(self, **kwargs: Any) -> Any:
        settings = self.config_init.trainer
        callbacks = [*_listed(settings.callbacks), RunFolder(self.saved_config, self.signals)]
        if settings.enable_progress_bar is not False and not any(isinstance(c, ProgressBar) for c in callbacks):
            callbacks.append(UpdateBar())
        loggers = [self._run_logger(), *(logger for logger in _listed(settings.logger) if isinstance(logger, Logger))]
        writes = self.root_given or not self.scoring
        return super().instantiate_trainer(callbacks=callbacks, logger=loggers if writes else False)

    @cached_property
    def saved_config(self) -> dict[str, Any]:
        """The settings as plain data, with paths that hold from any working directory."""
        config = yaml.safe_load(self.parser.dump(self.config, skip_none=False))
        for key in ("ckpt_path", "trust", "json"):
            del config[key]
        defaults = self.parser.get_defaults().trainer
        config["trainer"] = {
            key: value for key, value in config["trainer"].items() if value != defaults[key] or key == "max_steps"
        }
        data = config["data"]["init_args"]
        for key in _PATHS:
            if data.get(key) and (path := Path(data[key]).expanduser()).exists():
                data[key] = str(path.absolute())
        file, _, function = (data.get("columns", {}).get("reward_function") or "").rpartition(":")
        if file.endswith(".py"):
            data["columns"]["reward_function"] = f"{Path(file).absolute()}:{function}"
        return config

    def fit(self) -> Run:
        folder = self._folder()
        with self.signals:
            self.trainer.fit(self.model, datamodule=self.datamodule, ckpt_path=self.arguments.ckpt_path)
        # A run that was resumed at its end has had nothing to do, and so has not been scored.
        return self._finish(folder) if self.trainer.callback_metrics else self.validate()

    def validate(self) -> Run:
        folder = self._folder()
        with self.signals:
            self.trainer.validate(self.model, datamodule=self.datamodule, verbose=False)
        return self._finish(folder)

    def _finish(self, folder: Path | None) -> Run:
        metrics = {name: value.item() for name, value in self.trainer.callback_metrics.items()}
        if (returns := self.datamodule.log.returns) is not None:
            metrics["logged/return"] = float(returns.mean())
        if folder is not None:
            write_metrics(folder, metrics)
        remarks = [*self.config_init.audit.remarks, *self.config_init.estimate.remarks]
        return Run(metrics, folder, isinstance(self.model, Agent), remarks)

    def _folder(self) -> Path | None:
        logger = self.trainer.logger
        return Path(str(logger.log_dir)) if logger is not None and self.trainer.is_global_zero else None

    def _run_logger(self) -> RunLogger:
        """A run resumed from its `last.ckpt` goes on in its own folder. Any other gets a new one."""
        path = self.arguments.ckpt_path
        if path is not None and path.match(str(LAST)) and not self.scoring and not self.root_given:
            folder = path.parents[1]
            return RunLogger(folder.parent, name="", version=folder.name, default_hp_metric=False)
        root = Path(self.config.trainer.default_root_dir or ".").expanduser()
        return RunLogger(root, default_hp_metric=False)


class Settings(Pipeline):
    """Parses a command line, and builds nothing."""

    def instantiate_classes(self) -> None:
        pass

    def after_instantiate_classes(self) -> None:
        pass


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
