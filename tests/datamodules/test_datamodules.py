import pytest

from cfrl_lightning.agents import D3QN
from cfrl_lightning.agents.policy import Policy
from cfrl_lightning.datamodules import CounterfactualDataModule
from cfrl_lightning.evaluation.recording import RandomPlay
from cfrl_lightning.evaluation.rollouts import episode_returns
from tests.tasks import train


@pytest.mark.parametrize("updates", [1, 50, 73])
def test_steps_count_gradient_updates(cartpole_log, updates):
    agent = train(D3QN(), cartpole_log, updates)
    assert {state["step"].item() for state in agent.trainer.optimizers[0].state.values()} == {updates}


def test_counterfactuals_beat_a_small_log_alone():
    log = RandomPlay("CartPoleSD-v0", 25).log(0)
    alone, augmented = (
        episode_returns(Policy(train(D3QN(), data, 1_500)).act, "CartPoleSD-Noisy-v0", 200, seed=0).mean()
        for data in (log, CounterfactualDataModule.from_log(log, scm_steps=300))
    )
    assert augmented > max(35, alone + 10)
