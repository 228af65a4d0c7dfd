from dataclasses import replace

import numpy as np
import pytest
import torch

from cfrl_lightning.agents import D3QN
from cfrl_lightning.agents.policy import Policy
from cfrl_lightning.datasets.steps import Steps
from tests.tasks import Corridor, one_step_episodes, train


def values(agent, states):
    scaled = torch.tensor(agent.schema.scale_observations(states))
    return agent.average(scaled).numpy() * agent.schema.reward.scale


def test_learns_the_q_of_dynamic_programming():
    agent = train(D3QN(discount=0.85, conservatism=0.0), Corridor.log(), 1_000)
    exact = Corridor.optimal_q(0.85)
    np.testing.assert_allclose(values(agent, Corridor.states), exact, atol=0.03)
    assert Policy(agent).act(Corridor.states).tolist() == [Corridor.labels[best] for best in exact.argmax(1)]


def test_a_time_out_is_not_an_end():
    state = np.zeros((100, 1), dtype=np.float32)
    cut = one_step_episodes(state, np.arange(100) % 2, state, rewards=np.ones(100))
    ended = replace(cut, terminated=cut.truncated, truncated=cut.terminated)
    for log, value in [(cut, 2), (ended, 1)]:
        np.testing.assert_allclose(values(train(D3QN(discount=0.5), log, 600), state[:1]), value, atol=0.05)


def test_conservatism_holds_to_the_usual_action():
    state, action = np.zeros((1_000, 1), dtype=np.float32), (np.arange(1_000) < 20).astype(int)
    log = one_step_episodes(state, action, state, rewards=1 + 0.2 * action, terminated=np.ones(1_000, dtype=bool))
    assert [Policy(train(D3QN(conservatism=a), log, 400)).act(state[:1]).item() for a in (0.0, 1.0)] == [1, 0]


@pytest.mark.parametrize(("length", "suited"), [(20, [0.3, 10, 20]), (55, [0.165, 6.5, 12.5]), (200, [0.03, 3, 5])])
def test_null_settings_follow_the_episodes_length_and_are_kept_in_a_checkpoint(length, suited):
    count, nulls = 4 * length, dict.fromkeys(["tau", "contrast", "huber_delta"])
    steps = Steps(np.arange(count)[:, None], np.arange(count) % 2, np.ones(count), episode=np.arange(count) // length)
    agent, again = D3QN(**nulls), D3QN(**nulls)
    agent.prepare(steps.to_log("task"))
    again.restore(agent.describe(), agent.state_dict())
    assert [again.hparams[name] for name in nulls] == pytest.approx(suited)
