import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import cfrl_lightning as cfrl
from cfrl_lightning.training.checkpoint import read_checkpoint

pytestmark = pytest.mark.slow
LAST = Path("lightning_logs/version_0/checkpoints/last.ckpt")


def two_ranks(*typed):
    line = [Path(sys.executable).with_name("cfrl"), "fit", "--trainer.accelerator=cpu", "--trainer.devices=2", "--json"]
    checks = ["--trainer.callbacks=tests.training.ranks.RanksAgree", "--trust"]
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    result = subprocess.run([*line, *typed, *checks], capture_output=True, text=True, env=env, timeout=600)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_the_demo_learns_on_two_ranks_and_its_checkpoint_opens_on_one():
    metrics = two_ranks("--config=cartpole_sd/ctrl")
    assert metrics["return/noisy"] > 45
    assert [path.name for path in Path("lightning_logs").iterdir()] == ["version_0"]
    assert cfrl.validate(LAST, trust=True).metrics == pytest.approx(metrics)


def test_two_ranks_match_one_with_the_doubled_batch_even_when_resumed(cartpole_csv):
    two_ranks("--config=agents/d3qn", f"--data.source={cartpole_csv}", "--data.batch_size=64", "--trainer.max_steps=50")
    two_ranks(f"--ckpt_path={LAST}", "--trainer.max_steps=100")
    single = cfrl.fit("agents/d3qn", cartpole_csv, {"data.batch_size": 128, "trainer.max_steps": 100})
    weights = [read_checkpoint(path)["state_dict"] for path in (LAST, single.checkpoint)]
    torch.testing.assert_close(*weights, atol=1e-3, rtol=0)


@pytest.mark.parametrize("name", sorted(path.stem for path in Path(__file__).parents[2].glob("configs/scm/*.yaml")))
def test_every_scm_trains_on_two_ranks(cartpole_csv, name):
    two_ranks(f"--config=scm/{name}", f"--data.source={cartpole_csv}", "--trainer.max_steps=700")
    assert read_checkpoint(LAST)["global_step"] > 300


def test_judges_and_the_estimate_run_on_two_ranks():
    log = cfrl.collect("log.csv", "Dosing-Milligrams-v0", 40)
    brief = ["--trainer.max_steps=100", "--data.scm_steps=100"]
    metrics = two_ranks("--config=log/continuous", f"--data.source={log}", *brief)
    assert metrics["estimate/return_low"] < metrics["estimate/return_high"] and "counterfactuals/trust" in metrics
    assert cfrl.validate(LAST, trust=True).metrics["estimate/replay"] == pytest.approx(
        metrics["estimate/replay"], rel=0.1
    )


@pytest.mark.parametrize("name", ["bcol_td3", "sac"])
def test_actor_critics_train_on_two_ranks(name):
    log = cfrl.collect("log.csv", "Pendulum-v1", 5)
    data = ["--data.env=Pendulum-v1", "--data.warm_up=200"] if name == "sac" else [f"--data.source={log}"]
    metrics = two_ranks(f"--config=agents/{name}", *data, "--trainer.max_steps=150", "--rollouts.envs={a: Pendulum-v1}")
    assert cfrl.validate(LAST, trust=True).metrics == pytest.approx(metrics, nan_ok=True)
