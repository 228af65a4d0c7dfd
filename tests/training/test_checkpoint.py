import sys
from pathlib import Path

import pytest
import torch

import cfrl_lightning as cfrl
from cfrl_lightning.agents import D3QN
from cfrl_lightning.datamodules import CounterfactualDataModule
from cfrl_lightning.scm.saved import load_scm
from cfrl_lightning.training.checkpoint import FORMAT, KEY, read_checkpoint
from tests.tasks import train


class Touch:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_a_pickled_call_is_never_made(refused):
    torch.save({KEY: Touch()}, "run.ckpt")
    assert "more than plain data" in refused("validate", "--ckpt_path", "run.ckpt")


def test_cut_and_newer_checkpoints_are_refused(finished_run, refused):
    Path("cut.ckpt").write_bytes(finished_run.checkpoint.read_bytes()[:-100])
    assert "cut.ckpt" in refused("export", "--ckpt_path", "cut.ckpt", "--output", "policy.onnx")
    checkpoint = read_checkpoint(finished_run.checkpoint)
    checkpoint[KEY]["format"] = FORMAT + 1
    torch.save(checkpoint, "new.ckpt")
    assert "newer" in refused("fit", "--ckpt_path", "new.ckpt")


def test_a_foreign_class_is_imported_only_on_trust(finished_run, refused, monkeypatch):
    Path("my_agent.py").write_text("from cfrl_lightning.agents import D3QN\nclass Mine(D3QN): pass\n")
    monkeypatch.syspath_prepend(Path.cwd())
    checkpoint = read_checkpoint(finished_run.checkpoint)
    checkpoint[KEY]["module"]["class_path"] = checkpoint[KEY]["config"]["model"]["class_path"] = "my_agent.Mine"
    torch.save(checkpoint, "run.ckpt")
    assert "--trust" in refused("validate", "--ckpt_path", "run.ckpt")
    assert "--trust" in refused("export", "--ckpt_path", "run.ckpt", "--output", "policy.onnx")
    assert "my_agent" not in sys.modules
    assert cfrl.validate("run.ckpt", trust=True).metrics == finished_run.metrics


@pytest.mark.parametrize(
    "setting",
    [
        {"callbacks": '{"class_path": "mine.Callback"}'},
        {"callbacks": "more.yaml"},
        {
            "callbacks": {
                "class_path": "lightning.pytorch.callbacks.LambdaCallback",
                "init_args": {"setup": "os.getpid"},
            }
        },
        {"callbacks": {"class_path": "cfrl_lightning.core.files.Path"}},
        {"callbacks": {"class_path": "cfrl_lightning.callbacks.Rollouts", "init_args": {"envs": {"a": "mine:Env-v0"}}}},
        {"callbacks": {"columns": {"class_path": "mine.Columns"}}},
    ],
)
def test_code_cannot_be_named_in_a_roundabout_way(finished_run, refused, setting):
    Path("more.yaml").write_text("class_path: mine.Callback")
    checkpoint = read_checkpoint(finished_run.checkpoint)
    checkpoint[KEY]["config"]["trainer"] |= setting
    torch.save(checkpoint, "run.ckpt")
    assert "--trust" in refused("validate", "--ckpt_path", "run.ckpt")


def test_lightnings_own_callbacks_need_no_trust(cartpole_csv):
    monitor = {
        "class_path": "lightning.pytorch.callbacks.LearningRateMonitor",
        "init_args": {"logging_interval": "step"},
    }
    run = cfrl.fit(
        "agents/d3qn",
        cartpole_csv,
        {"trainer.max_steps": 1, "trainer.callbacks": [monitor], "trainer.max_time": "00:01:00:00"},
    )
    assert cfrl.validate(run.checkpoint).metrics["logged/return"] == run.metrics["logged/return"]


def test_a_checkpoint_does_not_grow_with_the_log():
    sizes = [
        cfrl.fit("log/discrete", cfrl.collect(f"{n}.csv", episodes=n), {"trainer.max_steps": 1, "data.scm_steps": 1})
        .checkpoint.stat()
        .st_size
        for n in (100, 500)
    ]
    assert sizes[0] == pytest.approx(sizes[1], abs=1_000)


def test_modules_made_in_python_save_plain_checkpoints(cartpole_log):
    agent = train(D3QN(), CounterfactualDataModule.from_log(cartpole_log, scm_steps=1), 1)
    agent.trainer.save_checkpoint("run.ckpt", weights_only=False)
    assert (
        load_scm("run.ckpt").fingerprint == cfrl.load_policy("run.ckpt").agent.fingerprint == cartpole_log.fingerprint
    )
