import numpy as np
import pytest
import torch

from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.evaluation.recording import RandomPlay
from cfrl_lightning.scm import Flow
from tests.tasks import one_step_episodes, train


@pytest.fixture
def unseen(cartpole_flow):
    return Transitions.of(RandomPlay("CartPoleSD-v0", 100).log(7), cartpole_flow.schema)


def test_the_logged_action_gives_the_logged_outcome(cartpole_flow, unseen):
    for answer, logged in zip(cartpole_flow.counterfactual(unseen, unseen.action), unseen.outcome, strict=True):
        torch.testing.assert_close(answer, logged, atol=1e-4, rtol=0)


def test_a_counterfactual_keeps_the_end_that_the_action_cannot_change(cartpole_flow, unseen):
    ended = cartpole_flow.counterfactual(unseen, 10 - unseen.action).terminated
    assert ended[unseen.terminated > 0].mean() > 0.9
    assert ended[unseen.terminated == 0].mean() < 0.005


def test_constant_binary_and_clipped_columns_keep_their_kind():
    rng = np.random.default_rng(0)

    def states(level):
        return np.column_stack([np.full(2_000, 3.0), level > 0, np.maximum(level, 0)])

    level, action = rng.normal(size=2_000), rng.integers(3, size=2_000)
    log = one_step_episodes(states(level), action, states(action - 1 + rng.normal(size=2_000)), rewards=2.0 * action)
    flow = train(Flow(), log, 300)
    steps = Transitions.of(log, flow.schema)
    outcome = flow.counterfactual(steps, torch.full((2_000,), 2))
    constant, binary, clipped = flow.schema.restore_observations(outcome.next_observation.numpy()).T
    assert (set(constant), set(binary.round(5))) == ({3}, {0, 1})
    assert binary.mean() == pytest.approx(0.841, abs=0.04)  # Φ(1)
    assert clipped.min() > -1e-6
    assert (outcome.reward * flow.schema.reward.scale).mean() == pytest.approx(4, abs=0.02)


def test_actions_in_no_order_are_told_apart():
    rng = np.random.default_rng(0)
    state, action, effect = rng.normal(size=(2_000, 1)), rng.integers(4, size=2_000), np.array([1.0, -2, 3, 0])
    log = one_step_episodes(state, action, state + effect[action, None] + 0.1 * rng.normal(size=(2_000, 1)))
    flow = train(Flow(), log, 200)
    answer = flow.counterfactual(Transitions.of(log, flow.schema), torch.ones(2_000, dtype=torch.long))
    truth = log.next_observations + effect[1] - effect[action, None]
    assert np.abs(flow.schema.restore_observations(answer.next_observation.numpy()) - truth).mean() < 0.02
