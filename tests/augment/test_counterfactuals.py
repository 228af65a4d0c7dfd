import pytest
import torch

from cfrl_lightning.augment.counterfactuals import Counterfactuals
from cfrl_lightning.augment.fence import Fence
from cfrl_lightning.augment.recipe import Recipe
from cfrl_lightning.core.transitions import Outcome, Transitions
from cfrl_lightning.scm import Flow
from tests.tasks import Steering, train

PLAIN = {
    "real_share": 0,
    "rollout_share": 0,
    "horizon": 0,
    "exploration": 0,
    "margin": None,
    "hazard": 0,
    "alternatives": 16,
}


@pytest.fixture
def logged(cartpole_flow, cartpole_log):
    return Transitions.of(cartpole_log, cartpole_flow.schema)


@pytest.fixture
def draw(cartpole_flow, logged):
    def push_right(states):
        return torch.full((len(states),), 10)

    def draw(noise="shared", **changed):
        return Counterfactuals(cartpole_flow, logged, Recipe(noise, **PLAIN | changed)).draw(500, push_right)

    return draw


def source_rows(batch, logged):
    """Each state's row in the log, or -1."""
    found, rows = (batch.observation[:, None] == logged.observation).all(-1).max(-1)
    return torch.where(found, rows, -1)


@pytest.mark.parametrize(
    ("mode", "factual", "common", "random"),
    [
        ("factual", True, True, True),
        ("shared", False, True, True),
        ("independent", False, False, True),
        ("none", False, True, False),
    ],
)
def test_each_noise_mode_is_what_it_says(draw, logged, cartpole_flow, mode, factual, common, random):
    batch = draw(mode)
    source = logged[source_rows(batch, logged)]
    same_action = batch.next_observation[torch.arange(500), source.action]
    mean = cartpole_flow.predict(source.observation, source.action, torch.zeros(500, cartpole_flow.noise_size))
    angle = batch.next_observation[..., 2]  # No action changes the next angle, so only the noise spreads it.
    assert torch.allclose(same_action, source.next_observation, atol=1e-4) == factual
    assert (angle.std(1).mean() < 0.05) == common
    assert torch.allclose(same_action, mean.next_observation, atol=1e-4) != random


def test_the_real_share_is_logged_transitions(draw, logged):
    batch = draw(real_share=0.3)
    real = batch[(batch.action == batch.action[:, :1]).all(1)]
    assert len(real) == 150
    assert torch.equal(real.next_observation[:, 0], logged.next_observation[source_rows(real, logged)])
    torch.testing.assert_close(batch.weight.sum(1), torch.ones(500))


def test_rollouts_follow_the_policy_away_from_the_log(draw, logged):
    batch = draw(rollout_share=0.8, horizon=5)
    new = source_rows(batch, logged) < 0
    assert 300 < new.sum() <= 400
    assert batch.observation[new, 1].mean() > 0.7  # The cart's speed, in standard deviations.


def test_many_actions_are_sampled_without_repeats(draw):
    actions = draw(alternatives=4).action
    assert (actions.sort().values.diff() > 0).all() and actions.shape[1] == 4 and len(actions.unique()) == 11


def fenced(logged, positions, noise=0.0):
    states = torch.zeros(len(positions), 4).index_put((torch.arange(len(positions)), torch.tensor(0)), positions)
    fence = Fence(logged, torch.full((4,), noise), margin=0.25, hazard=0.2)
    return fence(Outcome(states, torch.zeros(len(positions)), torch.zeros(len(positions))))


def test_leaving_the_logged_range_is_no_way_to_escape_costs(logged):
    logged.reward = -logged.reward
    outcome = fenced(logged, torch.tensor([0.0, 2, 50]))
    assert (outcome.terminated.tolist(), outcome.reward.tolist()) == ([0, 0, 1], [-1, -1, -101])


def test_a_wild_reward_is_held_near_the_logged_ones(logged):
    logged.reward = torch.arange(len(logged)) % 2.0
    wild = Outcome(torch.zeros(3, 4), torch.tensor([-1e9, 1.5, 1e9]), torch.zeros(3))
    assert Fence(logged, torch.zeros(4), margin=0.25, hazard=0)(wild).reward.tolist() == [-1, 1.5, 2]


def test_straying_is_a_risk_only_where_lasting_is_all_and_noise_cannot_explain_it(logged):
    positions = torch.tensor([0.0, 2, 3])
    centre, near, far = fenced(logged, positions).terminated
    assert 0 == centre < near < far < 0.2
    assert not fenced(logged, positions, noise=0.2).terminated.any()
    logged.reward = torch.rand(len(logged))
    assert not fenced(logged, positions).terminated.any()


def test_continuous_actions_are_drawn_near_the_logged_one_or_the_policys():
    log = Steering.log(discrete=False)
    scm = train(Flow(), log, 1)
    logged = Transitions.of(log, scm.schema)
    logged.observation += 1e-3 * torch.randn_like(logged.observation)  # So that each state names its row.

    def draw(**settings):
        recipe = Recipe("factual", real_share=0, action_noise=0.05, **settings)
        return Counterfactuals(scm, logged, recipe).draw(1_000, lambda states: torch.full_like(states, -0.5))

    near, own = draw(), draw(policy_share=1)
    assert (near.action - logged.action[source_rows(near, logged)]).std().item() == pytest.approx(0.05, abs=0.01)
    assert [value.item() for value in torch.std_mean(own.action)] == pytest.approx([0.05, -0.5], abs=0.01)
    assert near.action.abs().max() == 1
    assert not near.real.any() and not near.has_next_action.any()


def test_the_selector_keeps_each_states_best_scoring_action(draw):
    fastest = draw(noise="factual", selector=lambda steps: steps.next_observation[..., 1])
    assert fastest.action.shape[1] == 1 and (fastest.action == 10).all() and (fastest.weight == 1).all()
