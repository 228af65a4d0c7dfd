"""A goal that the log never reached: its reward, the crashes on the way, and what unknown ground is worth."""

import numpy as np
import pytest
import torch

import cfrl_lightning as cfrl
from cfrl_lightning.augment.recipe import horizon_for
from cfrl_lightning.augment.standstill import at_standstill
from cfrl_lightning.core.schema import Schema
from cfrl_lightning.core.transitions import Outcome, Transitions
from cfrl_lightning.datasets.steps import Steps
from cfrl_lightning.nets.regression import sparse_regression, trimmed_regression
from cfrl_lightning.scm import Flow
from tests.tasks import one_step_episodes, train

MOVES = 0.05 * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])


def reward(state, action):
    """The distance gained toward the origin, less 0.02 for standing and 0.03 for moving."""
    gain = np.linalg.norm(state, axis=1) - np.linalg.norm(state + MOVES[action], axis=1)
    return gain - 0.02 - 0.01 * (action > 0)


def ring(crash_chance):
    """Steps that are at least 0.4 from the origin. A crash throws the state far, and costs 1."""
    rng = np.random.default_rng(0)
    state = rng.uniform(-1, 1, (4_000, 2))
    state = state[np.linalg.norm(state, axis=1) > 0.4]
    action, crashed = rng.integers(5, size=len(state)), rng.random(len(state)) < crash_chance
    after = state + MOVES[action] + crashed[:, None] * rng.normal(0, 2, state.shape)
    return one_step_episodes(state, action, after, np.where(crashed, -1, reward(state, action)), crashed)


@pytest.fixture(scope="module")
def model():
    torch.manual_seed(0)
    return train(Flow(forms=["linear", "progress"], learning_rate=6e-3), ring(0.1), 1_000)


def scaled(model, states):
    return torch.tensor(model.schema.scale_observations(np.array(states, dtype=np.float32)))


def test_ends_are_violent_only_if_they_jolt_the_state(model, cartpole_log):
    assert model.schema.violent_ends and not Schema.of(cartpole_log, "auto").violent_ends


@torch.no_grad()
def test_a_reward_for_progress_holds_nearer_the_goal_than_the_log_came(model):
    rng = np.random.default_rng(1)
    state, action = rng.uniform(-0.25, 0.25, (500, 2)), rng.integers(5, size=500)
    found = model.reward_for(scaled(model, state), torch.tensor(action), scaled(model, state + MOVES[action]))
    assert np.abs(found.numpy() * model.schema.reward.scale - reward(state, action)).mean() < 0.008


@torch.no_grad()
def test_a_crash_is_foreseen_as_its_chance_and_its_mean_cost(model):
    state, still = scaled(model, [[0.7, 0.0]]), torch.zeros(1, dtype=torch.long)
    after, paid, ended = model.foresee(state, still, torch.tensor([[3.0, 3, 3, 0]]), 0 * state)
    assert torch.allclose(after, state, atol=0.01) and ended.item() == pytest.approx(0.1, abs=0.03)
    assert paid.item() * model.schema.reward.scale == pytest.approx(-0.1 - 0.9 * 0.02, abs=0.03)


@torch.no_grad()
def test_unknown_ground_costs_the_cheapest_action_for_ever_and_favours_the_greedy_one(model):
    states, actions = scaled(model, [[0.7, 0.0]] * 2), torch.arange(5).expand(2, -1)
    drawn = Transitions.generated(states, actions, Outcome(torch.zeros(2, 5, 2), torch.ones(2, 5), torch.zeros(2, 5)))
    judged = at_standstill(model, drawn, torch.tensor([0.0, 1.0]), discount=0.9)
    assert (judged.reward[0] == 1).all() and judged.terminated.tolist() == [[0] * 5, [1] * 5]
    assert judged.reward[1].argmax() == 2
    assert judged.reward[1].max() * model.schema.reward.scale == pytest.approx(-0.02 / (1 - 0.9), abs=0.04)


def test_rare_jolts_do_not_bend_a_trimmed_fit():
    x = torch.randn(2_000, 1)
    y = 2 * x + 0.01 * torch.randn_like(x) + 10 * (x > 1.7)
    assert sparse_regression(x, y)[0].item() > 2.5
    assert trimmed_regression(x, y)[0].item() == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize(("length", "horizon"), [(4, 20), (40, 80), (400, 160)])
def test_rollouts_outlast_the_logged_episodes(length, horizon):
    count = np.arange(1_200)
    states = count[:, None] + 0.0
    log = Steps(states, count % 2, count % 3, states + 1, episode=count // length).to_log("clock")
    assert horizon_for(log) == horizon


def test_a_run_that_stops_within_a_round_resumes_exactly(cartpole_csv):
    quick = {"data.scm_steps": 50, "data.horizon": 60, "data.batch_size": 16, "model.annealing": 0}
    quick |= {"estimate.enabled": False, "audit.pictures": False}
    whole, part = (cfrl.fit("log/discrete", cartpole_csv, quick | {"trainer.max_steps": n}) for n in (350, 200))
    resumed = cfrl.fit(ckpt_path=part.checkpoint, settings={"trainer.max_steps": 350})
    first, second = (cfrl.load_policy(run.checkpoint).agent.q[0].weight for run in (whole, resumed))
    assert torch.equal(first, second)
