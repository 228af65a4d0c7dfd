from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from cfrl_lightning.core.cuts import cuts
from cfrl_lightning.datamodules import OfflineDataModule
from cfrl_lightning.datasets.steps import Steps
from cfrl_lightning.envs import dosing
from cfrl_lightning.evaluation.estimate import Estimator
from cfrl_lightning.evaluation.reruns import Reruns
from cfrl_lightning.evaluation.rollouts import episode_returns
from cfrl_lightning.scm.halves import Halves
from tests.tasks import dosing_rule, one_step_episodes, train, ward_log


def halves(log, updates):
    torch.manual_seed(0)
    return train(Halves(), OfflineDataModule.plain(log, 64), updates)


def always(action):
    return lambda: lambda observations: np.full(len(observations), action)


def drift_log(episodes=300, steps=8, odds=(1, 1, 1), timed=False):
    """s′ = 0.8·s + a + noise, from 0, and the reward is s′."""
    rng = np.random.default_rng(0)
    state, rows = np.zeros((episodes, 1)), []
    for step in range(steps):
        action = rng.choice([-1, 0, 1], episodes, p=np.divide(odds, sum(odds)))
        after = 0.8 * state + action[:, None] + rng.normal(size=state.shape)
        rows.append((state, action, after[:, 0], after, np.full(episodes, timed and step == steps - 1)))
        state = after
    return Steps(*map(np.concatenate, zip(*rows, strict=True)), episode=np.tile(np.arange(episodes), steps)).to_log("")


def drift_return(steps):
    """Under a = 1."""
    return sum(5 * (1 - 0.8**step) for step in range(1, steps + 1))


@pytest.mark.parametrize("timed", [False, True], ids=["cut", "marked as ended"])
def test_both_methods_find_a_closed_form(timed):
    log = drift_log(timed=timed)
    models = halves(log, 100)
    for horizon, steps in [(None, 8), (3, 3)]:
        verdict = Estimator(models, log, horizon)(always(1))
        assert verdict.figures["return"] == pytest.approx(drift_return(steps), rel=0.1)
        assert verdict.figures["fitted_q"] == pytest.approx(drift_return(steps), rel=0.2)
        assert verdict.figures["return_low"] < drift_return(steps) < verdict.figures["return_high"]
        assert "is shown to beat" in verdict.remarks[0]
    assert "worse" in Estimator(models, log)(always(-1)).remarks[0]
    assert "cannot tell" in Estimator(models, log)(always(0)).remarks[0]
    assert timed or "past where" in Estimator(models, log, 12)(always(1)).remarks[0]


@torch.no_grad()
def test_the_logged_actions_replay_each_logged_return_whatever_the_model():
    log = drift_log(30, odds=(0, 0, 1))
    reruns = Reruns(halves(log, 1), log, cuts(log))
    np.testing.assert_allclose(reruns(always(1)).returns.T - log.returns[reruns.episode], 0, atol=1e-3)


def test_an_action_that_was_hardly_tried_gets_a_wide_interval_and_no_claim():
    log = drift_log(odds=(1, 1, 0.01))
    verdict = Estimator(halves(log, 100), log)(always(1))
    assert verdict.figures["return_low"] <= log.returns.min() and verdict.figures["unsupported"] > 0.9
    assert "not shown" in verdict.remarks[0] and "hardly shows" in verdict.remarks[1]


def test_a_behaviour_that_hardly_varies_shows_no_gain():
    log = ward_log(200, tablets=False, care=partial(dosing.usual_care, spread=0.0))
    verdict = Estimator(halves(log, 100), log)(lambda: lambda states: dosing.TABLET * dosing_rule(states))
    assert verdict.figures["return_low"] < log.returns.mean() and "not shown" in verdict.remarks[0]


def test_the_luck_that_a_twin_finds_in_its_half_is_taken_off():
    action = np.arange(400) % 2
    log = one_step_episodes(np.zeros((400, 1)), action, np.zeros((400, 1)), terminated=np.ones(400, dtype=bool))
    luck = action * np.where(Halves.seen(log)[:, 0], 0.5, -0.5)
    log = replace(log, rewards=np.float32(luck + np.random.default_rng(0).normal(0, 0.1, 400)))
    figures = Estimator(halves(log, 1), log)(always(0), twin=always(1)).figures
    assert figures["replay"] - figures["return"] == pytest.approx(0.5, abs=0.05)


def test_the_interval_holds_a_dosing_rules_simulated_return():
    log = ward_log(200)
    figures = Estimator(halves(log, 500), log)(lambda: dosing_rule).figures
    truth = episode_returns(dosing_rule, "Dosing-v0", 500, 0).mean()
    assert log.returns.mean() < figures["return_low"] < truth < figures["return_high"]


@torch.no_grad()
def test_a_member_is_a_flow_that_owes_nothing_to_the_other_half():
    log = ward_log(30)
    unseen = ~Halves.seen(log)[log.episode, 0]
    changed, models, others = replace(log, rewards=np.where(unseen, -log.rewards, log.rewards)), Halves(), Halves()
    models.prepare(log)
    others.prepare(changed, models.schema)
    rows = models.scaled(log, np.arange(50))
    each, noise = rows.map(models.for_each), torch.randn(50, 8, models.noise_size)
    own, other = (m.predict(each.observation, each.action, noise).reward for m in (models, others))
    assert torch.equal(own[:, 0], other[:, 0]) and not torch.allclose(own[:, 1], other[:, 1])
    with torch.enable_grad():
        train(models, OfflineDataModule.plain(log, 64), 100)
    alone = models.member(3).predict(rows.observation, rows.action, noise[:, 3])
    for part, together in zip(alone, models.predict(each.observation, each.action, noise), strict=True):
        torch.testing.assert_close(part, together[:, 3], atol=1e-4, rtol=0)
