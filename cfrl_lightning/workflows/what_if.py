"""What-if answers."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from cfrl_lightning.core.errors import located, require
from cfrl_lightning.core.seeding import seeded
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.datasets.columns import Columns
from cfrl_lightning.datasets.questions import Questions
from cfrl_lightning.datasets.writing import vacant_table, write_frame
from cfrl_lightning.evaluation.replay import known_noise, replay
from cfrl_lightning.scm.base import CHUNK, SCM
from cfrl_lightning.scm.saved import load_scm
from cfrl_lightning.training.checkpoint import KEY, read_checkpoint
from cfrl_lightning.workflows.policies import policy_for_log


def whatif(
    ckpt_path: str | Path,
    source: str | Path,
    output: str | Path,
    columns: Columns = Columns(),
    episode: str | None = None,
    policy: str | Path | None = None,
    plot: str | Path | None = None,
    overwrite: bool = False,
    trust: bool = False,
) -> Path:
    """Write a table's rows again, each with what the action in its `whatif_action` would have led to.

    Args:
        ckpt_path: The checkpoint of an SCM, or of an agent that was trained with one.
        source: A table of logged steps.
        output: A .csv or .parquet file.
        columns: Which column is which, where that differs from the checkpoint's run.
        episode: Replay only this episode, as a whole: each step starts where the one before it led.
        policy: A checkpoint or an .onnx file that chooses the actions in place of `whatif_action`.
        plot: A picture of the replayed episode beside the logged one.
        overwrite: Replace the output and the picture if they exist.
        trust: Import classes that a checkpoint names outside this package and Lightning.
    """
    path = vacant_table(output, overwrite)
    require(plot is None or episode is not None, "--plot needs --episode")
    if plot is not None:
        from cfrl_lightning.figures import canvas  # matplotlib is slow to import.
        from cfrl_lightning.figures.replay import side_by_side

        picture = canvas.vacant_picture(plot, overwrite)
    scm = load_scm(ckpt_path, trust)
    questions = Questions.read(source, _columns(ckpt_path, columns), by_episode=episode is not None)
    _steps(scm, questions, np.arange(0))  # Other columns are the likelier mistake, so they are refused first.
    given, choose = _chooser(scm, questions, policy, trust)

    with seeded("whatif"), torch.no_grad():
        if episode is None:
            frame = _answer_rows(scm, questions, np.flatnonzero(given), choose)
        else:
            steps = questions.steps_of(str(episode))
            logged = _steps(scm, questions, steps)
            replayed = replay(
                scm, logged, lambda t, state: choose(steps[[t]], state) if given[steps[t]] else logged.action[[t]]
            )
            frame = _answer_episode(scm, questions, steps, replayed)
    write_frame(frame, path)
    if plot is not None:
        canvas.save(side_by_side(logged, replayed, scm.schema), picture)
    return path


Choose = Callable[[np.ndarray, Tensor], Tensor]
"""The scaled what-if actions for some of the log's steps, which are in these scaled states."""


def _chooser(scm: SCM, questions: Questions, policy: str | Path | None, trust: bool) -> tuple[np.ndarray, Choose]:
    """Which steps have a what-if action, and how to get it."""
    schema = scm.schema
    if policy is None:
        given, actions = questions.asked(schema)
        return given, lambda steps, _: torch.from_numpy(actions[steps])
    act = policy_for_log(Path(policy), schema, trust)

    def choose(_: np.ndarray, states: Tensor) -> Tensor:
        actions = act(schema.restore_observations(states.numpy())).reshape(len(states), -1)
        with located(policy):
            return torch.from_numpy(schema.scale_actions(actions, schema.words))

    return np.ones(len(questions.log), dtype=bool), choose


def _columns(ckpt_path: str | Path, typed: Columns) -> Columns:
    data = read_checkpoint(ckpt_path)[KEY].get("config", {}).get("data", {})
    saved = data.get("init_args", {}).get("columns") or {}
    return Columns(**saved | {part: names for part, names in vars(typed).items() if names is not None})


def _steps(scm: SCM, questions: Questions, steps: np.ndarray) -> Transitions:
    logged = Transitions.of(questions.log, scm.schema, steps)
    return logged if questions.ends_known else replace(logged, terminated=logged.terminated + torch.nan)


def _answer_rows(scm: SCM, questions: Questions, asked: np.ndarray, choose: Choose) -> pd.DataFrame:
    parts = []
    for start in range(0, len(asked), CHUNK):
        steps = asked[start : start + CHUNK]
        logged = _steps(scm, questions, steps)
        action = choose(steps, logged.observation)
        outcome = scm.predict(logged.observation, action, known_noise(scm, logged))
        parts.append(_answers(scm, questions, steps, replace(logged, action=action, **outcome._asdict())))
    return _beside(questions.frame, pd.concat(parts))


def _answer_episode(scm: SCM, questions: Questions, steps: np.ndarray, replayed: Transitions) -> pd.DataFrame:
    answers = _answers(scm, questions, steps[: len(replayed)], replayed)
    states = _observations(scm, "whatif_obs", replayed.observation)
    return _beside(questions.frame.iloc[questions.log.rows[steps]], answers.assign(**states))


def _answers(scm: SCM, questions: Questions, steps: np.ndarray, what_if: Transitions) -> pd.DataFrame:
    """The `whatif_*` columns of some steps, in the user's units, indexed as their rows are."""
    schema, log = scm.schema, questions.log
    if schema.labels:
        actions = np.array(schema.labels)[what_if.action.numpy(), None]
    else:
        actions = schema.restore_actions(what_if.action.numpy())
    names = ["action"] if len(schema.actions) == 1 else [variable.name for variable in schema.actions]
    return pd.DataFrame(
        {
            **{f"whatif_{name}": column for name, column in zip(names, actions.T, strict=True)},
            **_observations(scm, "whatif_next_obs", what_if.next_observation),
            "whatif_reward": what_if.reward.numpy() * schema.reward.scale,
            "whatif_terminated": what_if.terminated.numpy() > 0,
            "whatif_supported": scm.supports(what_if.observation, what_if.action).numpy(),
            "whatif_abduced": log.has_next[steps] & scm.abducts,
        },
        index=questions.frame.index[log.rows[steps]],
    )


def _observations(scm: SCM, prefix: str, scaled: Tensor) -> dict[str, Any]:
    columns = zip(scm.schema.observation_names, scm.schema.restore_observations(scaled.numpy()).T, strict=True)
    return {f"{prefix}_{name.removeprefix('obs_')}": column for name, column in columns}


def _beside(frame: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """The user's rows in their own order, with empty answers where nothing was asked."""
    blankable = {"b": "boolean", "i": "Int64"}
    answers = answers.astype({name: blankable.get(kind.kind, kind) for name, kind in answers.dtypes.items()})
    kept = ~frame.columns.duplicated() & ~frame.columns.isin(answers.columns)
    return pd.concat([frame.loc[:, kept], answers.reindex(frame.index)], axis=1)
