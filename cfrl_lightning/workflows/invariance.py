"""How far models hold when the world shifts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from cfrl_lightning.core.errors import require
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.datasets.episodes import log_of_episodes
from cfrl_lightning.envs.making import make
from cfrl_lightning.evaluation.audit import MOST_ROWS, audit
from cfrl_lightning.evaluation.recording import record
from cfrl_lightning.figures.canvas import save, vacant_picture
from cfrl_lightning.figures.invariance import shifts
from cfrl_lightning.scm import Oracle
from cfrl_lightning.scm.saved import load_scm


def invariance(
    output: str | Path,
    ckpt_paths: Sequence[str],
    env: str,
    setting: str,
    values: Sequence[float],
    episodes: int = 20,
    seed: int = 1_000,
    overwrite: bool = False,
    trust: bool = False,
) -> Path:
    """Plot each model's one-step and counterfactual error on random play, against a shift that it never saw.

    Args:
        output: A .png, .svg or .pdf file.
        ckpt_paths: Checkpoints that hold SCMs of the unshifted environment.
        env: The Gymnasium id of an environment that has an oracle.
        setting: The argument of that environment to shift, such as `gravity`.
        values: Its values.
        episodes: Episodes at each value.
        seed: Fixes those episodes.
        overwrite: Replace the file if it exists.
        trust: Import classes that a checkpoint names outside this package and Lightning.
    """
    path = vacant_picture(output, overwrite)
    require(ckpt_paths and values, "give at least one checkpoint and one value")
    models, rows = [load_scm(checkpoint, trust) for checkpoint in ckpt_paths], []
    for value in values:
        oracle = Oracle(env, {setting: value})
        with make(env, **{setting: value}) as shifted:
            log = log_of_episodes(list(record(shifted, episodes, seed)), shifted.action_space, env)
        for number, scm in enumerate(models, start=1):
            oracle.adopt(scm.schema)
            steps = Transitions.of(log, scm.schema, np.flatnonzero(log.has_next))
            figures = audit(scm, steps[oracle.knows(steps)].thin(MOST_ROWS), oracle).figures
            rows.append({"model": f"{number}. {type(scm).__name__}", "value": value} | figures)
    save(shifts(pd.DataFrame(rows), setting), path)
    return path
