"""`log/continuous` against agents on the log alone, on 20,000 steps of a trained MuJoCo policy with noisy actions."""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch

import cfrl_lightning as cfrl
from cfrl_lightning.datasets.episodes import log_of_episodes
from cfrl_lightning.datasets.writing import frame_of_log
from cfrl_lightning.envs.making import make
from cfrl_lightning.evaluation.recording import record
from cfrl_lightning.evaluation.statistics import estimate
from cfrl_lightning.workflows.policies import policy_for_env

STEPS, NOISE = 20_000, 0.3
REFERENCES = {  # D4RL's random and expert returns.
    "HalfCheetah": [-280.2, 12135.0],
    "Hopper": [-20.3, 3234.3],
    "Walker2d": [1.6, 4592.3],
    "Ant": [-325.6, 3879.7],
}
ARMS = ["agents/bc", "agents/iql", "agents/td3_bc", "log/continuous"]


def table(policies, task, seed):
    """As many whole episodes as fit."""
    episodes, name = [], f"{task}-v5"
    with make(name) as env:
        start = policy_for_env(policies / f"{task.lower()}.onnx", name, env, trust=False)
        for episode in record(env, STEPS, seed, start, noise=NOISE):
            if sum(len(kept.rewards) for kept in [*episodes, episode]) > STEPS:
                return frame_of_log(log_of_episodes(episodes, env.action_space, name))
            episodes.append(episode)
    raise AssertionError


def perform(policies, output, job):
    torch.set_num_threads(1)
    task, seed, arm = job
    if not (path := output / f"{task}-{seed}-{Path(arm).name}.json").exists():
        with TemporaryDirectory() as folder:
            settings = {"seed_everything": seed, "trainer.default_root_dir": folder, "estimate.enabled": False}
            settings |= {"rollouts.envs": {"task": f"{task}-v5"}, "rollouts.reference": REFERENCES[task]}
            settings |= {"rollouts.episodes": 20, "trainer.val_check_interval": 10**6, "audit.pictures": False}
            run = cfrl.fit(arm, table(policies, task, seed), settings | {"trainer.enable_progress_bar": False})
        path.write_text(json.dumps(run.metrics))
    return {"task": task, "seed": seed, "arm": arm} | json.loads(path.read_text())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policies", type=Path, help="A folder with halfcheetah.onnx and the like.")
    parser.add_argument("output", type=Path, help="Each run's figures are kept here, so a rerun goes on.")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(3))
    parser.add_argument("--tasks", choices=REFERENCES, nargs="+", default=REFERENCES)
    parser.add_argument("--arms", choices=ARMS, nargs="+", default=ARMS)
    given = parser.parse_args()
    given.output.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(given.workers) as pool:
        jobs = product(given.tasks, given.seeds, given.arms)
        runs = pd.DataFrame(pool.map(partial(perform, given.policies, given.output), jobs))
    print(runs.groupby("task")[runs.filter(regex="logged|trust|accepted").columns].mean().round(2))
    scores = runs.pivot(index=["task", "seed"], columns="arm", values="score/task")
    for task, own in [*scores.groupby("task"), ("Mean", scores.groupby("seed").mean())]:
        best = own.mean().drop(ARMS[-1], errors="ignore").idxmax()
        gain = np.round(estimate((own[given.arms[-1]] - own[best]).to_numpy()), 1)
        print(f"{task}: {own.mean().round(1).to_dict()}; over {best}: {gain}")
