"""Every module learns on CUDA, its checkpoint opens on a CPU, and CUDA graphs change its speed and nothing else."""

import argparse
import multiprocessing
import traceback
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

import cfrl_lightning as cfrl
from cfrl_lightning.training.checkpoint import read_checkpoint
from cfrl_lightning.training.module import BLOCK
from tests.benchmarks.stopwatch import timed, timing
from tests.modules import ALONE, CONTINUOUS, PIPELINES, brief

CARTPOLE = [
    ("log/discrete", "return/noisy", 45, 500),
    ("cartpole_sd/log_alone", "return/noisy", 25, 500),
    ("agents/rainbow", "return/noisy", 20, 500),
    ("agents/bcol_discrete", "return/noisy", 19, 500),
    ("scm/flow", "audit/counterfactual_error", 0, 0.05),
    ("scm/bicogan", "audit/counterfactual_error", 0, 0.25),
    ("scm/base_s", "audit/counterfactual_error", 0.9, 1.2),
]
PENDULUM = {"rollouts.envs": {"task": "Pendulum-v1"}, "rollouts.episodes": 20}
ONLINE = PENDULUM | {"data.env": "Pendulum-v1", "data.warm_up": 1_000, "trainer.max_steps": 9_000}
QUIET = {"trainer.devices": 1, "trainer.enable_progress_bar": False, "trainer.val_check_interval": 10**6}


def learns(accelerator, config, metric, low, high, more=None):
    settings = QUIET | {"trainer.accelerator": accelerator, "trainer.default_root_dir": config} | (more or {})
    run = cfrl.fit(config if more else [config, "cartpole_sd/study"], settings=settings)
    on_cpu = cfrl.validate(run.checkpoint, settings={"trainer.accelerator": "cpu", "estimate.enabled": False})
    figures = [result.metrics[metric] for result in (run, on_cpu)]
    return config, metric, *(f"{x:.3g}" for x in figures), all(low <= x <= high for x in figures)


def replays(accelerator, config, discrete):
    """The same run eagerly and from graphs, which must end with the same weights."""
    rates, weights = [], []
    with TemporaryDirectory() as folder, chdir(folder):
        for graphs in (False, True):
            settings = brief(config, discrete, 4 * BLOCK, rows=5_000) | QUIET | {"data.batch_size": 256}
            settings |= {"trainer.accelerator": accelerator, "trainer.record_updates": graphs}
            run = cfrl.fit(config, settings=settings | timed())
            rates.append(timing()["rate"])
            saved = read_checkpoint(run.checkpoint)["state_dict"].values()
            weights.append(torch.cat([x.flatten().nan_to_num(neginf=0) for x in saved if torch.is_tensor(x)]))
    gap = (weights[0] - weights[1]).abs().max().item()
    actions = "discrete" if discrete else "continuous"
    return config, actions, *(f"{rate:,.0f}" for rate in rates), f"{gap:.1g}", gap < 1e-3


def row(check, arguments):
    torch.set_num_threads(1)
    try:
        *cells, passed = check(*arguments)
    except Exception:  # The other checks are still worth their results.
        cells, passed = [arguments[0], traceback.format_exc(limit=-4)], False
    print("|", " | ".join([*cells, "yes" if passed else "NO"]), "|", flush=True)
    return passed


def learning(accelerator, workers):
    print("| Config | Figure | As trained | On the CPU | Passed |\n" + "| --- " * 5 + "|", flush=True)
    check = partial(row, partial(learns, accelerator))
    log = Path("agents/sac/lightning_logs/version_0/replay.npz")
    offline = PENDULUM | {"data.source": log, "trainer.max_steps": 5_000}
    configs = ["log/continuous", *(f"agents/{name}" for name in CONTINUOUS if name != "sac")]
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        online = pool.submit(check, ("agents/sac", "return/task", -250, 0, ONLINE))
        others = pool.map(check, CARTPOLE)
        online.result()  # It records the log of the rest. Random play scores about -1,200.
        rest = pool.map(check, [(config, "return/task", -700, 0, offline) for config in configs])
        return [online.result(), *others, *rest]


def graphs(accelerator, only):
    print("| Config | Actions | Eager | From graphs | Largest gap in a weight | Passed |\n" + "| --- " * 6 + "|")
    return [row(partial(replays, accelerator), module) for module in ALONE + PIPELINES if module[0] in (only or module)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accelerator", default="cuda")
    parser.add_argument("--parts", nargs="*", default=["graphs", "learning"])
    parser.add_argument("--configs", nargs="*", help="Compare graphs for these alone.")
    parser.add_argument("--workers", type=int, default=3, help="Learning checks that share the device.")
    given = parser.parse_args()
    with TemporaryDirectory() as folder, chdir(folder):
        results = graphs(given.accelerator, given.configs) if "graphs" in given.parts else []
        results += learning(given.accelerator, given.workers) if "learning" in given.parts else []
    raise SystemExit(not all(results))


if __name__ == "__main__":
    main()
