import json
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import cfrl_lightning as cfrl
from cfrl_lightning.evaluation.rollouts import episode_returns


def opened(path):
    session = onnxruntime.InferenceSession(path)
    return lambda observations: session.run(["action"], {"observation": observations})[0]


def test_the_exported_policy_scores_what_the_run_did(finished_run):
    path = cfrl.export(finished_run.checkpoint, "policy.onnx")
    assert [file.name for file in Path().iterdir()] == ["policy.onnx"]
    assert cfrl.__path__[0].encode() not in path.read_bytes()
    returns = episode_returns(opened(path), "CartPoleSD-Noisy-v0", 100, seed=1_000_000)
    assert returns.mean() == pytest.approx(finished_run.metrics["return/noisy"], abs=0.5)
    logs = [
        cfrl.collect(f"{i}.csv", episodes=9, policy=policy) for i, policy in enumerate([path, finished_run.checkpoint])
    ]
    assert logs[0].read_text() == logs[1].read_text()
    assert cfrl.inspect(logs[0])["mean_return"] > 25


@pytest.mark.parametrize(("labels", "returned"), [([0, 5, 20], [0, 20]), (["high", "low", "none"], [0, 2])])
def test_actions_come_back_as_the_users_labels(labels, returned):
    rng = np.random.default_rng(0)
    weight, choice = rng.uniform(40, 120, 600), rng.integers(3, size=600)
    reward = choice == np.where(weight > 80, 2, 0)
    frame = {"obs_weight": weight, "action": np.array(labels)[choice], "reward": reward, "terminated": True}
    pd.DataFrame(frame).to_csv("log.csv", index=False)
    path = cfrl.export(cfrl.fit("agents/d3qn", "log.csv", {"trainer.max_steps": 300}).checkpoint, "policy.onnx")
    actions = opened(path)(np.float32([[50], [110]]))
    assert (actions.tolist(), actions.dtype) == (returned, np.int64)
    assert json.loads(onnxruntime.InferenceSession(path).get_modelmeta().custom_metadata_map["action_labels"]) == labels


@pytest.mark.slow
def test_the_public_cartpole_log_gives_a_policy_that_solves_cartpole(public_data):
    run = cfrl.fit("log/discrete", public_data / "cartpole_random.h5")
    assert episode_returns(opened(cfrl.export(run.checkpoint, "policy.onnx")), "CartPole-v1", 100, 0).mean() >= 475
