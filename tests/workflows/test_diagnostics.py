"""The CTRL study's two diagnostics, and learning from a simulator's oracle."""

from pathlib import Path

import pytest
import torch

import cfrl_lightning as cfrl
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.evaluation.recording import RandomPlay
from cfrl_lightning.workflows import invariance

BRIEF = {"trainer.max_steps": 50, "data.scm_steps": 50, "estimate.enabled": False, "audit.pictures": False}


@pytest.mark.parametrize("model", ["BaseS", "BiCoGAN"])
def test_d3qn_trains_on_the_best_counterfactuals(cartpole_csv, cartpole_log, model):
    settings = BRIEF | {"data.scm": f"cfrl_lightning.scm.{model}", "data.best_only": True}
    agent = cfrl.load_policy(cfrl.fit("log/discrete", cartpole_csv, settings).checkpoint).agent
    steps = Transitions.of(cartpole_log, agent.schema)
    score, ended = agent.bellman_score(steps), steps.terminated > 0
    assert (score[ended] == 1).all()
    torch.testing.assert_close(score[~ended], 1 + 0.99 * agent.target(steps.next_observation[~ended]).amax(-1))


def test_the_selector_needs_d3qn(cartpole_csv, refused):
    line = ["--config=log/discrete", "--config=agents/rainbow", f"--data.source={cartpole_csv}"]
    assert "needs D3QN" in refused("fit", *line, "--data.best_only=true")


def test_abduction_absorbs_a_shift_in_gravity_that_prediction_cannot(monkeypatch, refused):
    log, plotted, plot = cfrl.collect("log.csv", "Pendulum-v1", 10), [], invariance.shifts
    run = cfrl.fit("scm/flow", log, {"trainer.max_steps": 400, "model.forms": ["linear", "additive"]})
    monkeypatch.setattr(invariance, "shifts", lambda errors, setting: plotted.append(errors) or plot(errors, setting))
    cfrl.invariance("shift.png", [run.checkpoint], "Pendulum-v1", "g", [10, 14], episodes=2)
    same, shifted = plotted[0].to_dict("records")
    assert shifted["prediction_error"] > 3 * same["prediction_error"]
    assert shifted["effect_error"] < 0.3 and Path("shift.png").stat().st_size > 10_000
    line = ["--output=more.png", f"--ckpt_paths=[{run.checkpoint}]", "--env=Pendulum-v1", "--values=[1]"]
    assert "wind" in refused("invariance", *line, "--setting=wind")


def test_an_oracle_with_no_noise_trains_an_agent_and_has_no_error():
    oracle = {"class_path": "cfrl_lightning.scm.Oracle", "init_args": {"env": "Pendulum-v1"}}
    settings = {"data": "cfrl_lightning.datamodules.CounterfactualDataModule", "data.scm": oracle, "data.horizon": 0}
    settings |= {"data.random_play": vars(RandomPlay("Pendulum-v1", 1)), "audit.oracle": "Pendulum-v1"}
    metrics = cfrl.fit("agents/td3_bc", settings=settings | {"trainer.max_steps": 50}).metrics
    assert metrics["audit/effect_error"] == 0 and metrics["audit/prediction_error"] < 1e-5
