"""What holds for every learned SCM, given only a CSV file and its default config."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch

import cfrl_lightning as cfrl
from cfrl_lightning.agents import D3QN
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.datamodules import CounterfactualDataModule
from cfrl_lightning.datasets.writing import frame_of_log
from cfrl_lightning.scm import BaseS, BiCoGAN, Flow, Oracle
from cfrl_lightning.scm.saved import load_scm
from tests.tasks import Skewed, train


@pytest.fixture(scope="module")
def on_cartpole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scms")
    source = cfrl.collect(folder / "log.csv", episodes=250)
    settings = {"trainer.default_root_dir": folder, "audit.oracle": "CartPoleSD-v0", "audit.pictures": False}
    return cache(lambda name: cfrl.fit(f"scm/{name}", source, settings))


@pytest.mark.parametrize(("name", "low", "high"), [("flow", 0, 0.05), ("bicogan", 0, 0.25), ("base_s", 0.9, 1.2)])
def test_counterfactual_error_as_a_share_of_fresh_noises(on_cartpole, name, low, high):
    assert low < on_cartpole(name).metrics["audit/counterfactual_error"] <= high


@pytest.mark.parametrize("name", ["flow", "bicogan", "base_s"])
def test_the_fit_is_near_the_noises_entropy(on_cartpole, name):
    run = on_cartpole(name)
    scales = [variable.scale for variable in load_scm(run.checkpoint).schema.observations]
    # Three directions have the state noise alone. The fourth has the execution noise's push as well.
    entropy = 2 * np.log(2 * np.pi * np.e) + np.log(0.05**2 * np.hypot(0.05, 0.0195) * np.hypot(0.05, 0.029))
    assert run.metrics["audit/nll"] + np.log(scales).sum() == pytest.approx(entropy, abs=0.3)
    assert run.metrics["audit/termination_f1"] > 0.85
    assert run.metrics["audit/reward_error"] < 1e-6


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "continuous", "most"), [("flow", False, 0.1), ("flow", True, 0.1), ("bicogan", True, 0.6)]
)
def test_an_action_that_sets_spread_and_skew(name, continuous, most):
    frame_of_log(Skewed.log(continuous=continuous)).to_csv("log.csv", index=False)
    run = cfrl.fit(f"scm/{name}", "log.csv", {"audit.pictures": False})
    assert Skewed.counterfactual_error(run.checkpoint, continuous) <= most


def test_base_s_takes_continuous_actions_and_samples_the_reward():
    log = Skewed.log(continuous=True)
    scm = train(BaseS(), log, 600)
    steps = Transitions.of(log, scm.schema)
    sampled = scm.sample(steps.observation, steps.action)
    for drawn, logged in [
        (sampled.reward, steps.reward),
        (sampled.next_observation[:, 0], steps.next_observation[:, 0]),
    ]:
        assert np.corrcoef(drawn, logged)[0, 1] > 0.5
        assert drawn.std().item() == pytest.approx(logged.std().item(), rel=0.1)


@pytest.mark.parametrize("make", [Flow, BiCoGAN, BaseS, lambda: Oracle("CartPoleSD-v0")])
def test_every_model_plugs_into_the_datamodule_and_is_saved_with_the_agent(cartpole_log, make):
    data = CounterfactualDataModule.from_log(cartpole_log, scm=make(), scm_steps=100)
    train(D3QN(), data, 50).trainer.save_checkpoint("run.ckpt", weights_only=False)
    steps, noise = Transitions.of(cartpole_log, data.scm.schema), torch.randn(len(cartpole_log), data.scm.noise_size)
    answers = [scm.predict(steps.observation, steps.action, noise) for scm in (data.scm, load_scm("run.ckpt"))]
    torch.testing.assert_close(*answers)
    assert (answers[0].next_observation - steps.next_observation).square().mean() < 0.5


def test_base_s_has_no_factual_noise(refused, cartpole_csv):
    flags = ["--data.scm", "cfrl_lightning.scm.BaseS", "--data.noise", "factual"]
    assert "infers no noise" in refused("fit", "--config", "log/discrete", "--data.source", cartpole_csv, *flags)


def test_bicogans_two_stages_count_in_updates_and_resume_exactly(cartpole_csv):
    settings = {"model.pretrain_steps": 70, "audit.pictures": False}
    whole, half = (cfrl.fit("scm/bicogan", cartpole_csv, settings | {"trainer.max_steps": n}) for n in (150, 100))
    resumed = cfrl.fit(ckpt_path=half.checkpoint, settings={"trainer.max_steps": 150})
    assert resumed.metrics == whole.metrics
    generator, discriminator, _ = torch.load(whole.checkpoint)["optimizer_states"]
    assert (generator["state"][0]["step"], discriminator["state"][0]["step"]) == (150, 80)


def test_the_efl_schedule():
    assert BiCoGAN().efl_weight(torch.tensor([0, 20_000, 1e9])).tolist() == pytest.approx([0.1, 0.1 * np.e, 10])


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[2].glob("configs/paper/*.yaml")), ids=lambda p: p.stem)
def test_the_paper_configs_train(cartpole_csv, path):
    settings = {"trainer.max_steps": 3, "audit.pictures": False}
    if path.stem == "counterfactuals":
        run = cfrl.fit(
            ["paper/d3qn", path], cartpole_csv, settings | {"data.scm_steps": 3, "data.scm.pretrain_steps": 1}
        )
    else:
        run = cfrl.fit(path, cartpole_csv, settings)
    assert torch.load(run.checkpoint)["global_step"] == 3
