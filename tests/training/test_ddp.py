import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch

import cfrl_lightning as cfrl
from cfrl_lightning.training.checkpoint import read_checkpoint
from tests.modules import ALONE, PIPELINES, brief

pytestmark = pytest.mark.slow
LAST = Path("lightning_logs/version_0/checkpoints/last.ckpt")
TWO_RANKS = [
    Path(sys.executable).with_name("cfrl"),
    "fit",
    "--trainer.accelerator=cpu",
    "--trainer.devices=2",
    "--json",
]
PROCESS = {"capture_output": True, "text": True, "timeout": 600}
PLAIN_MEANS = ["agents/d3qn", "agents/bc", "agents/iql"]


@pytest.fixture(autouse=True)
def tests_can_be_imported(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))


def two_ranks(*typed):
    checks = ["--trainer.callbacks=tests.training.ranks.RanksAgree", "--trust"]
    result = subprocess.run([*TWO_RANKS, *typed, *checks], **PROCESS)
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


def test_every_module_trains_on_two_ranks_which_share_the_work():
    settings = {module: brief(*module, 60) for module in ALONE + PIPELINES}
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    result = subprocess.run([*launcher, "--nproc-per-node=2", "-m", "tests.training.ranks"], **PROCESS)
    assert result.returncode == 0, result.stderr
    first, second = (json.loads(Path(f"rank{rank}.json").read_text()) for rank in range(2))
    assert (first["fitted Flow"], first["fitted Ensemble"]) == (len(PIPELINES),) * 2
    assert first["wrote config.yaml"] == first["wrote metrics.json"] == len(settings) + 1
    assert [key for key in first if key.startswith("played")] == ["played from 0"]
    assert [key for key in second if key.startswith(("played", "fitted", "wrote"))] == ["played from 50"]
    assert first["return/task"] == second["return/task"]
    for config, discrete in ALONE:
        if config in PLAIN_MEANS:
            single = cfrl.fit(config, settings=settings[config, discrete] | {"data.batch_size": 32})
            paths = single.checkpoint, f"{config}-{discrete}" / LAST
            torch.testing.assert_close(*(read_checkpoint(path)["state_dict"] for path in paths), atol=1e-3, rtol=0)


def test_sigterm_to_the_first_rank_stops_both_after_a_checkpoint(cartpole_csv):
    line = [*TWO_RANKS, "--config=agents/d3qn", f"--data.source={cartpole_csv}", "--trainer.max_steps=1000000"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (LAST.exists() and read_checkpoint(LAST)["global_step"]):
            time.sleep(0.1)
        saved = read_checkpoint(LAST)["global_step"]
        process.terminate()
        said = process.communicate(timeout=60)[1]  # The pipe closes only once both have ended.
    assert (process.returncode, "Traceback" in said) == (143, False), said
    assert read_checkpoint(LAST)["global_step"] > saved


def test_judges_and_the_estimate_run_on_two_ranks():
    log = cfrl.collect("log.csv", "Dosing-Milligrams-v0", 40)
    brief = ["--trainer.max_steps=100", "--data.scm_steps=100"]
    metrics = two_ranks("--config=log/continuous", f"--data.source={log}", *brief)
    assert metrics["estimate/return_low"] < metrics["estimate/return_high"] and "counterfactuals/trust" in metrics
    assert cfrl.validate(LAST, trust=True).metrics["estimate/replay"] == pytest.approx(
        metrics["estimate/replay"], rel=0.1
    )


def test_sac_trains_online_on_two_ranks():
    data = ["--data.env=Pendulum-v1", "--data.warm_up=200"]
    metrics = two_ranks("--config=agents/sac", *data, "--trainer.max_steps=150", "--rollouts.envs={a: Pendulum-v1}")
    assert cfrl.validate(LAST, trust=True).metrics == pytest.approx(metrics, nan_ok=True)
