import json
import shutil
from pathlib import Path

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import cfrl_lightning as cfrl
from cfrl_lightning.agents import IQL
from cfrl_lightning.training.checkpoint import read_checkpoint

QUICK = {"trainer.max_steps": 100, "data.scm_steps": 50, "data.batch_size": 32, "estimate.enabled": False}


def same_weights(*runs):
    first, second = (read_checkpoint(run.checkpoint)["state_dict"] for run in runs)
    return all(torch.equal(value, second[name]) for name, value in first.items() if torch.is_tensor(value))


def test_a_run_leaves_one_folder_with_its_figures_and_curves(finished_run, cartpole_log):
    folder = finished_run.folder
    assert [path.name for path in folder.parent.iterdir()] == ["version_0"]
    assert json.loads((folder / "metrics.json").read_text()) == finished_run.metrics
    assert finished_run.metrics["logged/return"] == cartpole_log.returns.mean()
    assert finished_run.metrics["return/noisy"] > 2 * cartpole_log.returns.mean()
    curves = EventAccumulator(str(folder)).Reload()
    assert {"train/td_loss", "train/q", "scm/held_out_nll/dynamics"} <= set(curves.Tags()["scalars"])
    assert curves.Scalars("return/clean")[-1].step == 600


@pytest.mark.parametrize("config", [None, "config.yaml", "log/discrete_quick"])
def test_validate_reproduces_the_final_score(finished_run, config):
    configs = {None: [], "config.yaml": [finished_run.folder / "config.yaml"]}.get(config, [config])
    assert cfrl.validate(finished_run.checkpoint, configs).metrics == finished_run.metrics
    assert not Path("lightning_logs").exists()


def test_a_run_is_scored_without_its_hardware(finished_run):
    checkpoint = read_checkpoint(finished_run.checkpoint)
    checkpoint["cfrl"]["config"]["trainer"] |= {"accelerator": "tpu", "devices": 8}
    torch.save(checkpoint, "run.ckpt")
    assert cfrl.validate("run.ckpt").metrics == finished_run.metrics


def test_flags_overrule_a_checkpoint(finished_run):
    metrics = cfrl.validate(finished_run.checkpoint, settings={"rollouts.episodes": 7}).metrics
    assert metrics["return/noisy"] != finished_run.metrics["return/noisy"]


@pytest.mark.parametrize("config", ["log/discrete_quick", "agents/d3qn", "scm/flow"])
def test_a_resumed_run_ends_where_an_unbroken_one_does(cartpole_csv, config):
    settings = QUICK if config == "log/discrete_quick" else {"trainer.max_steps": 100}
    whole = cfrl.fit(config, cartpole_csv, {**settings, "trainer.max_steps": 200})
    half = cfrl.fit(config, cartpole_csv, settings)
    assert not same_weights(whole, half)
    resumed = cfrl.fit(ckpt_path=half.checkpoint, settings={"trainer.max_steps": 200})
    assert resumed.folder.samefile(half.folder)
    assert same_weights(whole, resumed)


def test_resuming_a_finished_run_scores_it_again(finished_run):
    folder = shutil.copytree(finished_run.folder, Path("lightning_logs/version_0"))
    assert cfrl.fit(ckpt_path=folder / "checkpoints/last.ckpt").metrics == finished_run.metrics


def test_the_seed_and_the_saved_config_fix_the_weights(cartpole_csv):
    first = cfrl.fit("log/discrete_quick", cartpole_csv, QUICK)
    assert same_weights(first, cfrl.fit(first.folder / "config.yaml"))
    assert not same_weights(first, cfrl.fit(first.folder / "config.yaml", settings={"seed_everything": 1}))


def test_an_scm_is_reused_only_on_its_own_log(cartpole_csv):
    first = cfrl.fit("log/discrete_quick", cartpole_csv, QUICK)
    for saved in (first.checkpoint, first.folder / "checkpoints/scm.ckpt"):
        assert same_weights(
            first, cfrl.fit("log/discrete_quick", cartpole_csv, {**QUICK, "data.scm_checkpoint": saved})
        )
    with pytest.raises(cfrl.InputError, match="another log"):
        cfrl.fit("log/discrete_quick", cfrl.collect("other.csv", episodes=9), {"data.scm_checkpoint": first.checkpoint})


def test_resuming_on_a_changed_log_is_refused():
    run = cfrl.fit("agents/d3qn", cfrl.collect("log.csv", episodes=5), {"trainer.max_steps": 1})
    cfrl.collect("log.csv", episodes=6, overwrite=True)
    with pytest.raises(cfrl.InputError, match="not the log that this run started on"):
        cfrl.fit(ckpt_path=run.checkpoint)


@pytest.mark.parametrize("reward", [float("nan"), 1e25], ids=["weights", "loss alone"])
def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_last_good_checkpoint(
    cartpole_csv, command, monkeypatch, reward
):
    backup = IQL.backup
    monkeypatch.setattr(IQL, "recordable", False)
    monkeypatch.setattr(
        IQL, "backup", lambda self, *args: backup(self, *args) + (reward if self.global_step > 520 else 0)
    )
    result = command("fit", "--config=agents/iql", f"--data.source={cartpole_csv}", "--model.hidden_sizes=[8]")
    assert result.code == 2
    assert "not finite at update 550" in result.err
    checkpoint = read_checkpoint("lightning_logs/version_0/checkpoints/last.ckpt")
    assert checkpoint["global_step"] == 500
    assert all(weights.isfinite().all() for weights in checkpoint["state_dict"].values())
