"""Every module trains on CUDA as well as on the CPU, and its checkpoint opens on a CPU. Prints updates a second."""

import argparse
import time
from contextlib import chdir
from tempfile import TemporaryDirectory

import cfrl_lightning as cfrl
from cfrl_lightning.training.checkpoint import read_checkpoint

CHECKS = [
    ("log/discrete", "return/noisy", 45, 500),
    ("cartpole_sd/log_alone", "return/noisy", 25, 500),
    ("agents/rainbow", "return/noisy", 20, 500),
    ("agents/bcol_discrete", "return/noisy", 19, 500),
    ("scm/flow", "audit/counterfactual_error", 0, 0.05),
    ("scm/bicogan", "audit/counterfactual_error", 0, 0.25),
    ("scm/base_s", "audit/counterfactual_error", 0.9, 1.2),
]


CONTINUOUS = ["iql", "td3_bc", "cql", "onestep", "cdc", "bcol_td3", "bcol_sac", "bc"]
PENDULUM = {"rollouts.envs": {"task": "Pendulum-v1"}, "trainer.val_check_interval": 10**6}
ONLINE = PENDULUM | {"data.env": "Pendulum-v1", "data.warm_up": 1_000, "trainer.max_steps": 9_000}
OFFLINE = PENDULUM | {"data.source": "lightning_logs/version_0/replay.npz", "trainer.max_steps": 5_000}


def check(config, metric, low, high, accelerator, more=None):
    settings = {"trainer.accelerator": accelerator, "trainer.devices": 1, "trainer.enable_progress_bar": False}
    start = time.perf_counter()
    run = cfrl.fit(config if more else [config, "cartpole_sd/study"], settings=settings | (more or {}))
    rate = read_checkpoint(run.checkpoint)["global_step"] / (time.perf_counter() - start)
    on_cpu = cfrl.validate(run.checkpoint, settings={"trainer.accelerator": "cpu"})
    passed = all(low <= result.metrics[metric] <= high for result in (run, on_cpu))
    figures = f"{run.metrics[metric]:.3g} | {on_cpu.metrics[metric]:.3g} | {rate:,.0f}"
    print(f"| {config} | {metric} | {figures} | {'yes' if passed else 'NO'} |", flush=True)
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accelerator", default="cuda")
    accelerator = parser.parse_args().accelerator
    print("| Config | Figure | As trained | On the CPU | Updates a second, whole run | Passed |\n" + "| --- " * 6 + "|")
    with TemporaryDirectory() as folder, chdir(folder):
        results = [check("agents/sac", "return/task", -200, 0, accelerator, ONLINE)]
        for name in CONTINUOUS:  # Random play scores about -1,200.
            results.append(check(f"agents/{name}", "return/task", -700, 0, accelerator, OFFLINE))
        results.append(check("log/continuous", "return/task", -700, 0, accelerator, OFFLINE))
        results += [check(*row, accelerator) for row in CHECKS]
    raise SystemExit(not all(results))


if __name__ == "__main__":
    main()
