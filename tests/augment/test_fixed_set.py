import pytest
import torch

from cfrl_lightning import InputError
from cfrl_lightning.agents import D3QN
from cfrl_lightning.augment.fixed_set import FixedCounterfactuals, FixedSet
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.datamodules import StateNoiseDataModule
from tests.tasks import train


@pytest.fixture
def sampler(cartpole_flow, cartpole_log):
    logged = Transitions.of(cartpole_log, cartpole_flow.schema)[:100]
    return lambda noise="factual", **settings: FixedCounterfactuals(cartpole_flow, logged, noise, FixedSet(**settings))


def distinct(rows):
    return torch.column_stack([rows.observation, rows.action, rows.next_observation.round(decimals=2)]).unique(dim=0)


@pytest.mark.parametrize("noise", ["factual", "independent"])
@pytest.mark.parametrize(("k", "fraction", "size"), [(10, 1.0, 1_100), (4, 0.25, 200), (1, 0.0, 100)])
def test_the_set_is_fixed_and_holds_f_k_n_other_actions(sampler, noise, k, fraction, size):
    rows = sampler(noise, per_transition=k, fraction=fraction).draw(20_000)
    assert len(rows) == 20_000
    assert len(distinct(rows)[:, :5].unique(dim=0)) == size  # So no counterfactual repeats the logged action.
    assert len(distinct(rows)) <= size + 2


def test_the_studys_rule_and_filters(sampler, cartpole_flow):
    def members(**settings):
        rows = sampler(**settings).generated(torch.arange(1_000))
        return rows, torch.tensor(cartpole_flow.schema.restore_observations(rows.next_observation.numpy()))[:, 2].abs()

    rows, angle = members(end_beyond={"obs_2": 0.1})
    assert torch.equal(rows.terminated > 0, angle > 0.1) and 0 < rows.terminated.mean() < 1
    assert len(members(keep_within={"obs_2": 0.1})[0]) == (angle <= 0.1).sum()
    assert len(members(drop_terminal=True)[0]) == (members()[0].terminated == 0).sum() < 1_000
    with pytest.raises(InputError, match="no observation 'angle'"):
        FixedSet(keep_within={"angle": 1}).check(cartpole_flow.schema)


def test_state_noise_moves_only_the_states(cartpole_log):
    data = StateNoiseDataModule.from_log(cartpole_log, spread=0.3)
    train(D3QN(), data, 1)
    data.transitions = data.transitions[:1]
    rows = data.draw(5_000)
    for states in (rows.observation, rows.next_observation):
        assert states.std(0).tolist() == pytest.approx([0.3] * 4, abs=0.02)
    assert len(rows.action.unique()) == len(rows.reward.unique()) == 1
