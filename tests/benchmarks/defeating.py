"""Each `log/` config against its agent on the log alone, on logs that are built to defeat a model."""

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
from cfrl_lightning.evaluation.statistics import estimate
from tests.tasks import defeating

ARMS = {"continuous": ["agents/td3_bc", "log/continuous"], "discrete": ["agents/d3qn", "log/discrete"]}


def perform(output, job):
    torch.set_num_threads(1)
    kind, name, seed, arm = job
    task = defeating(kind == "discrete")[name]
    if not (path := output / f"{kind}-{name}-{seed}-{arm}.json").exists():
        with TemporaryDirectory() as folder:
            settings = {"seed_everything": seed, "model.discount": None, "trainer.default_root_dir": folder}
            settings |= {"estimate.enabled": False, "audit.pictures": False, "trainer.enable_progress_bar": False}
            run = cfrl.fit(ARMS[kind][arm], task.table(seed), settings)
            true = task.mean_return(cfrl.load_policy(run.checkpoint).act)
        path.write_text(json.dumps(run.metrics | {"return": true, "said": bool(run.remarks)}))
    return {"task": f"{kind}, {name}", "seed": seed, "arm": arm} | json.loads(path.read_text())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="Each run's figures are kept here, so a rerun goes on.")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(3))
    parser.add_argument("--actions", choices=ARMS, nargs="+", default=ARMS)
    parser.add_argument("--tasks", choices=(tasks := defeating(discrete=True)), nargs="+", default=tasks)
    given = parser.parse_args()
    given.output.mkdir(parents=True, exist_ok=True)
    jobs = product(given.actions, given.tasks, given.seeds, range(2))
    with ProcessPoolExecutor(given.workers) as pool:
        runs = pd.DataFrame(pool.map(partial(perform, given.output), jobs))
    for task, own in runs.groupby("task"):
        alone, default = (own[own["arm"] == arm].reset_index() for arm in range(2))
        gain = np.round(estimate((default["return"] - alone["return"]).to_numpy()), 2)
        print(f"{task}: logged {own['logged/return'].mean():.2f}, alone {alone['return'].mean():.2f}, gain {gain}")
        print(f"  accepted {default['counterfactuals/accepted'].mean():.0%}; called few in {default['said'].sum()}")
