"""The estimate, as runs and `validate` give it."""

import json

import pandas as pd
import pytest

import cfrl_lightning as cfrl
from cfrl_lightning.datasets.writing import frame_of_log
from tests.tasks import Prizes


def estimates(metrics):
    return {name: value for name, value in metrics.items() if name.startswith("estimate/")}


def test_validate_repeats_the_runs_estimate_and_says_what_it_shows(finished_run, command):
    written = json.loads((finished_run.folder / "metrics.json").read_text())
    assert written["logged/return"] < written["estimate/return_low"] < written["return/noisy"]
    assert written["return/noisy"] < written["estimate/return_high"]
    result = command("validate", "--ckpt_path", finished_run.checkpoint, "--json")
    assert estimates(json.loads(result.out)) == estimates(written)
    assert "is shown to beat the logged behaviour" in result.err


def test_another_log_and_a_horizon(finished_run):
    frame = pd.read_csv(cfrl.collect("other.csv", episodes=40, seed=2))
    settings = {"estimate.horizon": 5, "data.columns.observation": ["obs_3", "obs_2", "obs_1", "obs_0"]}
    metrics = cfrl.validate(finished_run.checkpoint, source=frame, settings=settings).metrics
    assert 4 < metrics["estimate/return_low"] < metrics["estimate/return"] == metrics["estimate/replay"]
    assert metrics["estimate/return_high"] == 5


def test_too_few_episodes_get_a_reason_and_no_figure(finished_run, command):
    cfrl.collect("few.csv", episodes=19)
    out = command("validate", "--ckpt_path", finished_run.checkpoint, "--data.source=few.csv").out
    assert "needs 20 episodes" in out and "not shown" in out and "estimate/" not in out


def test_a_budget_is_kept_in_the_replay():
    table = frame_of_log(Prizes.log(discrete=True))
    run = cfrl.fit("agents/bcol_discrete", table, {"model.budget": 2, "trainer.max_steps": 800})
    assert not estimates(run.metrics)
    assert cfrl.validate(run.checkpoint, source=table).metrics["estimate/return"] == pytest.approx(8 + 6, abs=0.5)


def test_an_online_run_has_no_estimate(refused):
    line = ["--config=agents/sac", "--data.env=Pendulum-v1", "--data.warm_up=9", "--estimate.enabled=true"]
    assert "no fixed log" in refused("fit", *line)


def test_no_gain_is_claimed_on_glucose(public_data):
    columns = {"observation": ["CGM", "CHO"], "action": ["insulin"], "cost": "Risk"}
    brief = {"trainer.max_steps": 300, "data.scm_steps": 100}
    days = cfrl.fit("log/continuous", public_data / "glucose", brief | {"data.columns": columns})
    assert not estimates(days.metrics) and "not shown" in days.remarks[-1]
    table = frame_of_log(cfrl.read_log(public_data / "glucose", cfrl.Columns(**columns)))
    columns = {"observation": ["CGM", "CHO"], "action": ["insulin"]}
    hours = cfrl.fit("log/continuous", table.assign(episode=table.index // 40), brief | {"data.columns": columns})
    assert hours.metrics["estimate/return_low"] < hours.metrics["logged/return"] and "not shown" in hours.remarks[1]
