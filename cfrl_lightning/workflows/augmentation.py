"""Writing a log with counterfactuals added."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from cfrl_lightning.augment.branches import Branches, Branching
from cfrl_lightning.augment.noise import NoiseMode
from cfrl_lightning.core.errors import require
from cfrl_lightning.core.log import Log
from cfrl_lightning.core.schema import Schema
from cfrl_lightning.core.seeding import seeded
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.datasets.columns import Columns
from cfrl_lightning.datasets.limits import check_rows
from cfrl_lightning.datasets.marked import vacant_log, write_marked
from cfrl_lightning.datasets.reading import InMemory, fetch, read_log
from cfrl_lightning.datasets.steps import Steps
from cfrl_lightning.scm.saved import load_scm
from cfrl_lightning.workflows.runs import fit
from cfrl_lightning.workflows.saved_data import saved_columns, saved_data


def augment_log(
    output: str | Path,
    ckpt_path: str | Path | None = None,
    source: str | Path | InMemory | None = None,
    columns: Columns = Columns(),
    per_step: int = 2,
    horizon: int = 5,
    noise: NoiseMode = "factual",
    action_noise: float = 0.2,
    keep_unsupported: bool = False,
    seed: int = 0,
    overwrite: bool = False,
    trust: bool = False,
) -> Path:
    """Write a log's transitions, then short generated episodes that branch off them.

    Args:
        output: A .csv, .parquet, .npz or .h5 file, a Minari id, or a folder for a Minari dataset.
        ckpt_path: The checkpoint of an SCM, or of an agent that was trained with one. Without it, a flow is fitted.
        source: The log. The default is that of the checkpoint's run.
        columns: Which column is which, where that differs from the checkpoint's run.
        per_step: Branches from each logged step.
        horizon: The most steps in a branch.
        noise: The noise of a branch's first step. `factual`, the logged step's own, makes it a true counterfactual.
        action_noise: The spread of a continuous action about the logged one, as a share of half its range.
        keep_unsupported: Also write steps in states, or with actions, that the log gives no evidence of.
        seed: Fixes the model and the branches.
        overwrite: Replace an existing file. A folder is never replaced.
        trust: Import code that the checkpoint names outside this package and Lightning.
    """
    path, plan = vacant_log(output, overwrite), Branching(per_step, horizon, noise, action_noise, keep_unsupported)
    require(seed >= 0, f"the seed must be 0 or more, not {seed}")
    if ckpt_path is not None:
        source = saved_data(ckpt_path).get("source") if source is None else source
        columns = saved_columns(ckpt_path, columns, trust)
    require(source is not None, "no log to augment; give one with --source")
    assert source is not None
    log = read_log(source, columns)
    require(log.rewards is not None, f"{log.source}: no reward column")
    itself = path.exists() and isinstance(source, str | Path) and path.samefile(fetch(source))
    require(not itself, f"{path} is the log itself")
    check_rows(len(log) * (1 + per_step * horizon))
    with TemporaryDirectory() as folder:
        settings = {"data.columns": vars(columns), "seed_everything": seed, "trainer.default_root_dir": folder}
        scm = load_scm(ckpt_path or fit("scm/flow", source, settings | {"trainer.devices": 1}).checkpoint, trust)

    steps = np.flatnonzero(log.usable)
    logged = Transitions.of(log, scm.schema, steps)
    with seeded("augment", seed), torch.no_grad():
        numbers, parts = zip(*Branches(scm, logged, plan), strict=True)
    branch, order = torch.cat(numbers).sort(stable=True)
    both = _joined(log, steps, scm.schema, Transitions.cat(list(parts))[order], branch.numpy())
    origin = log.rows[steps[np.concatenate([np.arange(len(steps)), branch.numpy() // per_step])]]
    write_marked(
        both, {"generated": np.arange(len(both)) >= len(steps), "source_row": origin}, bool(scm.schema.labels), path
    )
    return path


def _joined(log: Log, steps: np.ndarray, schema: Schema, branches: Transitions, branch: np.ndarray) -> Log:
    """The log's own steps, unrounded, and then the generated ones. An episode ends wherever its record breaks."""
    log = schema.aligned(log)
    before, after = (
        np.concatenate([real[steps], _restored(schema, made.numpy())])
        for real, made in [(log.observations, branches.observation), (log.next_observations, branches.next_observation)]
    )
    real_actions = log.actions[steps]
    if schema.labels:
        real_actions = schema.label_numbers[schema.label_indices(real_actions, log.action_words)]
    assert log.rewards is not None
    written = Steps(
        observations=before,
        actions=np.concatenate([real_actions, schema.restore_actions(branches.action.numpy())]),
        rewards=np.concatenate([log.rewards[steps], branches.reward.numpy() * schema.reward.scale]),
        next_observations=after,
        terminated=np.concatenate([log.terminated[steps], branches.terminated.numpy() > 0]),
        truncated=np.concatenate([~log.goes_on(steps), np.diff(branch, append=-1) != 0]),
        observation_names=schema.observation_names,
        action_names=log.action_names,
        action_words=schema.words,
        action_bounds=log.action_bounds,
        categories=schema.categories,
    )
    return replace(written.to_log(log.source), reference_returns=log.reference_returns)


def _restored(schema: Schema, scaled: np.ndarray) -> np.ndarray:
    """Observations in the user's units, with each category a whole index."""
    observations = schema.restore_observations(scaled)
    for name, words in schema.categories.items():
        column = schema.observation_names.index(name)
        observations[:, column] = observations[:, column].round().clip(0, len(words) - 1)
    return observations
