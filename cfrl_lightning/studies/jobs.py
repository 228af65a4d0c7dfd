"""One run of a study. Its folder is named after all that decides its result, so no run is ever done twice."""

import hashlib
import json
import shutil
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
from filelock import FileLock

from cfrl_lightning.callbacks.run_folder import LAST, write_metrics
from cfrl_lightning.core.errors import InputError
from cfrl_lightning.datamodules.counterfactual import scm_config
from cfrl_lightning.datasets.reading import fetch
from cfrl_lightning.evaluation.rollouts import episode_returns
from cfrl_lightning.studies.results import run_folder
from cfrl_lightning.workflows.arguments import flags
from cfrl_lightning.workflows.quiet import quiet
from cfrl_lightning.workflows.runs import build, launch


@dataclass(frozen=True)
class Job:
    """A whole config, with every default written out.

    Attributes:
        inputs: A hash of the files that the config names.
        rescoring: Flags under which to score the config's run again.
    """

    config: dict[str, Any]
    output: Path
    inputs: str
    random_policy: bool = False
    rescoring: list[str] | None = None

    @property
    def key(self) -> str:
        described = json.dumps([self.config, self.inputs, self.random_policy, self.rescoring], sort_keys=True)
        return hashlib.sha256(described.encode()).hexdigest()[:16]

    @property
    def folder(self) -> Path:
        return run_folder(self.output, self.key)

    @property
    def done(self) -> bool:
        return (self.folder / "metrics.json").is_file()

    def scm_job(self) -> "Job | None":
        """The fit of this run's SCM, which every run with the same log, model and seed shares."""
        data = self.config["data"]["init_args"]
        scm = deepcopy(data.get("scm"))
        offline = resolve_name(self.config["data"]["class_path"]).offline
        if scm is None or not offline or data["scm_checkpoint"] or not resolve_name(scm["class_path"]).learns:
            return None
        agent = self.config["model"]
        scm["init_args"]["actions"] = agent["init_args"].get("actions", resolve_name(agent["class_path"]).action_kind)
        config = scm_config(self.config, scm)
        config["trainer"]["limit_val_batches"] = 0  # Each run that uses it audits it.
        return replace(self, config=config)


def hash_inputs(config: dict[str, Any]) -> str:
    digest = hashlib.sha256()
    data = config["data"]["init_args"]
    rewards = (data.get("columns", {}).get("reward_function") or "").rpartition(":")[0]
    for name in filter(None, (data.get("source"), data.get("scm_checkpoint"), rewards)):
        with suppress(InputError, OSError):  # A missing log fails its own runs, and no others.
            path = fetch(name)
            for file in filter(Path.is_file, sorted([path, *path.rglob("*")])):
                with file.open("rb") as opened:
                    digest.update(hashlib.file_digest(opened, "sha256").digest())
    return digest.hexdigest()


def attempt(job: Job) -> str | None:
    """Do a job on one thread. Returns what went wrong, if anything did."""
    torch.set_num_threads(1)
    try:
        _perform(job)
    except Exception as error:
        return " ".join((str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}").split())
    return None


def _perform(job: Job) -> None:
    root = job.folder.parents[1]
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / ".lock"):
        if job.done:
            return
        line = flags({"config": job.config, "trainer.enable_progress_bar": False, "trainer.devices": 1})
        if job.random_policy:
            write_metrics(job.folder, _random_returns([*line, *flags({"trainer.default_root_dir": root})]))
        elif job.rescoring is not None:
            _perform(trained := replace(job, rescoring=None))
            run = launch([*flags({"ckpt_path": trained.folder / LAST}), *job.rescoring, "--trust"], scoring=True)
            write_metrics(job.folder, run.metrics)
        elif (job.folder / LAST).is_file():
            launch([*flags({"ckpt_path": job.folder / LAST}), "--trust"])
        else:
            shutil.rmtree(job.folder, ignore_errors=True)  # A start that was killed before its first checkpoint.
            if (shared := job.scm_job()) is not None:
                _perform(shared)
                line += flags({"data.scm_checkpoint": shared.folder / LAST})
            launch([*line, *flags({"trainer.default_root_dir": root}), "--trust"])


def _random_returns(line: list[str]) -> dict[str, float]:
    with quiet():
        pipeline = build(line)
    schema, rollouts = pipeline.model.schema, pipeline.config_init.rollouts
    seed = rollouts.first_seed(pipeline.datamodule.seed)
    rng = np.random.default_rng([seed, 1])

    def act(observations: np.ndarray) -> np.ndarray:
        if schema.labels:
            return rng.choice(schema.label_numbers, len(observations))
        return schema.restore_actions(rng.uniform(-1, 1, (len(observations), len(schema.actions))))

    figures: dict[str, float] = {}
    for name, env_id in rollouts.envs.items():
        mean = float(episode_returns(act, env_id, rollouts.episodes, seed).mean())
        figures |= rollouts.figures(name, mean, pipeline.datamodule.log.reference_returns)
    return figures
