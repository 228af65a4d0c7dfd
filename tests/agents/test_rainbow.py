import numpy as np
import pytest
import torch

from cfrl_lightning.agents import Rainbow
from cfrl_lightning.agents.policy import Policy
from cfrl_lightning.agents.rainbow import project
from cfrl_lightning.core.schema import Schema
from cfrl_lightning.core.spans import spanning
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.datamodules import CounterfactualDataModule
from cfrl_lightning.datasets.steps import Steps
from cfrl_lightning.scm import Flow
from tests.tasks import Corridor, train


@pytest.mark.parametrize("kind", ["plain", "prioritised", "counterfactual"])
def test_learns_the_q_of_dynamic_programming(kind):
    data, settings = Corridor.log(), {"prioritisation": 0.6, "correction": 1.0} if kind == "prioritised" else {}
    if kind == "counterfactual":
        data = CounterfactualDataModule.from_log(
            data, scm=Flow(), scm_steps=400, horizon=0, noise="factual", real_share=0.9
        )
    agent = train(Rainbow(discount=0.85, support=(0, 1), learning_rate=3e-3, **settings), data, 700)
    states = torch.tensor(agent.schema.scale_observations(Corridor.states))
    exact = Corridor.optimal_q(0.85)
    np.testing.assert_allclose(agent.q(agent.target(states)) * agent.schema.reward.scale, exact, atol=0.06)
    assert Policy(agent).act(Corridor.states)[2:].tolist() == [20] * 3


def test_projection_keeps_the_mass_and_the_mean_even_on_an_atom():
    atoms, mass = torch.linspace(0, 10, 11), torch.rand(3, 11).softmax(-1)
    points = torch.stack([atoms, 0.37 * atoms + 1, torch.full((11,), 10.0)])
    projected = project(points, mass, atoms)
    torch.testing.assert_close(projected.sum(-1), torch.ones(3))
    torch.testing.assert_close(projected @ atoms, (points * mass).sum(-1))


def test_n_step_returns_stop_at_ends_and_time_outs():
    flags = np.arange(7) == 3, np.arange(7) == 6
    log = Steps(np.arange(7.0), np.zeros(7), np.ones(7), None, *flags).to_log("")
    steps, _ = log.split(0)
    schema = Schema.of(log, "discrete")
    long = spanning(Transitions.of(log, schema, steps), log, steps, n=3, discount=0.5)
    assert long.reward.tolist() == [1.75, 1.75, 1.5, 1, 1.5, 1]
    assert (0.5 * (1 - long.terminated)).tolist() == [0.125, 0, 0, 0, 0.25, 0.5]
    assert schema.restore_observations(long.next_observation.numpy())[[0, 4, 5], 0].round().tolist() == [3, 6, 6]


def test_n_step_learns_the_value_of_a_chain():
    cell = np.arange(400) % 4
    log = Steps(np.eye(4)[cell], np.zeros(400), 1.0 * (cell == 3), terminated=cell == 3).to_log("")
    agent = train(Rainbow(discount=0.8, support=(0, 1), n_step=3, learning_rate=3e-3), log, 300)
    values = agent.q(agent.target(torch.tensor(agent.schema.scale_observations(np.eye(4, dtype=np.float32)))))
    np.testing.assert_allclose(values[:, 0] * agent.schema.reward.scale, [0.512, 0.64, 0.8, 1], atol=0.03)


def test_prioritised_replay_favours_surprises_and_its_weights_undo_that():
    log = Corridor.log()
    agent = train(Rainbow(prioritisation=1.0, correction=1.0, support=(0, 1), sigma=0.0), log, 200)
    rows = Transitions.of(log, agent.schema)
    with torch.no_grad():
        replayed = agent.replay(rows)
        before, after = agent.divergence(rows.by_action())[0], agent.divergence(replayed)[0]
    assert after.mean() > 1.3 * before.mean()
    assert (replayed.weight * after).mean().item() == pytest.approx(before.mean().item(), rel=0.15)
