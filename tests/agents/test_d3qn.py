from dataclasses import replace

import numpy as np
import torch

from cfrl_lightning.agents import D3QN
from cfrl_lightning.agents.policy import Policy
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
