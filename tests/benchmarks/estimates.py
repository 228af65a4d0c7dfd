"""Hold the offline estimate against the truth: `python -m tests.benchmarks.estimates OUTPUT [JOBS...]`.

A job is a task, for coverage, or `rank-` and a task. Each log's figures are kept in OUTPUT, so a rerun goes on.
"""

import argparse
import json
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium as gym
import numpy as np
import pandas as pd
import torch
from lightning import seed_everything

import cfrl_lightning as cfrl
from cfrl_lightning.callbacks.estimate import MODEL_BATCH, MODEL_STEPS
from cfrl_lightning.datamodules import OfflineDataModule
from cfrl_lightning.datasets.writing import frame_of_log
from cfrl_lightning.evaluation.estimate import Estimator
from cfrl_lightning.evaluation.recording import RandomPlay
from cfrl_lightning.evaluation.rollouts import episode_returns
from cfrl_lightning.evaluation.statistics import estimate
from cfrl_lightning.scm.halves import Halves
from tests.benchmarks.sepsis import Sepsis
from tests.tasks import dosing_rule, train, ward_log

JOBS = {"cartpole": 20, "dosing": 20, "sepsis": 20, "rank-cartpole": 10, "rank-dosing": 10, "milligrams": 4}
ENVS = {"cartpole": "CartPoleSD-v0", "dosing": "Dosing-v0", "milligrams": "Dosing-Milligrams-v0"}
sepsis = cache(Sepsis)
# Random play is never cut, so the estimate is for 1,000 steps.
gym.registry["CartPoleSD-v0"].max_episode_steps = 1_000


def log_of(task, seed):
    if task == "sepsis":
        return cfrl.read_log(sepsis().log(500, seed))
    return RandomPlay(ENVS[task], 200).log(seed) if task == "cartpole" else ward_log(200, seed, task == "dosing")


def truth(task, act):
    if task == "sepsis":
        return sepsis().value(act)
    return episode_returns(act, ENVS[task], 3_000, 10**6).mean()


def balancing(gain, observation):
    return (5 + gain * observation @ [0.1, 0.5, 8, 2]).round().clip(0, 10).astype(int)


POLICIES = {
    "cartpole": [partial(balancing, gain) for gain in (-2, -0.5, 0, 0.5, 1, 1.5, 2, 3, 5, 20)],
    "dosing": [partial(dosing_rule, target=target) for target in (105, 110, 115, 120, 125, 130, 135, 140, 145, 150)],
}


@cache
def true_returns(task):
    return [truth(task, act) for act in POLICIES[task]]


def coverage(task, seed):
    log = log_of(task, seed)
    table, columns = frame_of_log(log), {"observation": log.observation_names, "action": log.action_names}
    config, start = "log/continuous" if task == "milligrams" else "log/discrete_quick", time.process_time()
    with TemporaryDirectory() as folder:
        settings = {"seed_everything": seed, "audit.pictures": False, "trainer.default_root_dir": folder}
        settings |= {"trainer.enable_progress_bar": False, "estimate.enabled": False, "data.columns": columns}
        checkpoint = cfrl.fit(config, table, settings).checkpoint
        fitted = time.process_time()
        run = cfrl.validate(checkpoint, source=table, settings={"estimate.enabled": True})
        slowdown = (time.process_time() - start) / (fitted - start)
        true = truth(task, cfrl.load_policy(checkpoint).act)
    figures = {name.removeprefix("estimate/"): value for name, value in run.metrics.items() if "audit" not in name}
    return [figures | {"truth": true, "slowdown": slowdown, "claimed": "is shown to beat" in str(run.remarks)}]


def ranking(task, seed):
    seed_everything(seed, verbose=False)
    log = log_of(task, seed)
    estimator = Estimator(train(Halves(), OfflineDataModule.plain(log, MODEL_BATCH), MODEL_STEPS), log)
    pairs = zip(POLICIES[task], true_returns(task), strict=True)
    return [estimator(lambda act=act: act).figures | {"truth": true} for act, true in pairs]


def perform(output, job, seed):
    torch.set_num_threads(1)
    if not (path := output / f"{job}-{seed}.json").exists():
        rows = ranking(job.removeprefix("rank-"), seed) if job.startswith("rank-") else coverage(job, seed)
        path.write_text(json.dumps(rows, default=float))
    return pd.DataFrame(json.loads(path.read_text())).assign(seed=seed)


def show(job, frame):
    held = frame["truth"].between(frame["return_low"], frame["return_high"])
    print(f"{job}: the interval holds the truth in {held.sum()} of {len(frame)}")
    if job.startswith("rank-"):
        for name in ("return", "fitted_q"):
            ranks = [own[name].corr(own["truth"], "spearman") for _, own in frame.groupby("seed")]
            print(f"  rank correlation of {name}: {np.round(estimate(np.array(ranks)), 2)}, least {min(ranks):.2f}")
        return
    above = frame["return_low"] > frame["logged/return"]
    print(f"  above the logged return in {above.sum()}; a gain is claimed in {frame['claimed'].sum()}")
    errors = frame[["return", "fitted_q"]].sub(frame["truth"], axis=0).abs().add_suffix("_error")
    print(frame.join(errors).drop(columns=["seed", "claimed"]).agg(["mean", "min", "max"]).T.round(3))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("jobs", nargs="*", default=JOBS)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--seeds", type=int, nargs="+", help="The defaults were chosen on seeds from 100.")
    given = parser.parse_args()
    given.output.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(given.workers) as pool:
        due = {
            job: pool.map(partial(perform, given.output, job), given.seeds or range(JOBS[job])) for job in given.jobs
        }
        for job, frames in due.items():
            show(job, pd.concat(frames, ignore_index=True))
