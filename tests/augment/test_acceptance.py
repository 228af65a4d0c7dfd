from dataclasses import replace

import numpy as np
import pytest
import torch
from lightning.pytorch.callbacks import LambdaCallback

import cfrl_lightning as cfrl
from cfrl_lightning.agents import TD3BC
from cfrl_lightning.augment.acceptance import Acceptance
from cfrl_lightning.augment.counterfactuals import Counterfactuals
from cfrl_lightning.augment.recipe import Recipe
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.datamodules import CounterfactualDataModule
from cfrl_lightning.datasets.steps import Steps
from cfrl_lightning.datasets.writing import frame_of_log
from cfrl_lightning.scm import Flow
from cfrl_lightning.scm.ensemble import Ensemble
from tests.tasks import Static, Steering, train

RECIPE = Recipe("factual", real_share=0.02, rollout_share=0.8, horizon=5, action_noise=0.2)


def pushed(trait=0.0, spread=1.0, discrete=False):
    """s′ = 0.5·s + a + noise + an episode's unlogged trait."""
    rng, rows = np.random.default_rng(0), []
    state, hidden = rng.normal(size=(2, 200, 1))
    for _ in range(10):
        action = (np.tanh(state) + spread * rng.uniform(-2, 2, state.shape)).clip(-1, 1)
        action = action.round() if discrete else action
        after = 0.5 * state + action + trait * hidden + rng.normal(0, 0.7, state.shape)
        rows.append((state, action, -after[:, 0], after))
        state = after
    return Steps(*map(np.concatenate, zip(*rows, strict=True)), episode=np.tile(np.arange(200), 10)).to_log("pushed")


def sampler(log):
    scm, ensemble = (train(model, log, 200) for model in (Flow(forms=["linear", "additive"]), Ensemble()))
    logged = Transitions.of(log, scm.schema, np.flatnonzero(log.usable))
    with torch.no_grad():
        return Counterfactuals(scm, logged, RECIPE, Acceptance(scm, ensemble, log, logged))


def lazy(sampler):
    return lambda states: torch.zeros_like(sampler.logged.action[:1]).repeat_interleave(len(states), dim=0)


@pytest.mark.parametrize("discrete", [False, True])
def test_noise_that_is_large_but_understood_costs_no_trust(discrete):
    drawing = sampler(pushed(discrete=discrete))
    with torch.no_grad():
        verdict, drawn = drawing.verdict(lazy(drawing)), drawing.draw(1_000, lazy(drawing))
    assert verdict.figures["accepted"] > 0.9 and verdict.figures["trust"] == 1 and not verdict.remarks
    assert len(drawn) == 1_000 and drawn.real.mean() < 0.1


@pytest.mark.parametrize(
    ("make", "reason", "real"),
    [
        (lambda: pushed(trait=2.0), "error is large", 0.8),
        (lambda: pushed(spread=0.01), "same action", 0.88),
        (lambda: cfrl.read_log(Static(discrete=False).table(0)), "error is large", 0.88),
        (lambda: cfrl.read_log(Static(discrete=True).table(0)), "error is large", 0.88),
    ],
    ids=["an unlogged cause", "a behaviour that hardly varies", "pure noise", "pure noise and few actions"],
)
def test_a_log_that_defeats_the_model_is_served_nearly_as_it_is(make, reason, real):
    drawing = sampler(make())
    with torch.no_grad():
        verdict, drawn = drawing.verdict(lazy(drawing)), drawing.draw(1_000, lazy(drawing))
    assert verdict.figures["trust"] == 0 and reason in verdict.remarks[0]
    assert len(drawn) == 1_000 and drawn.real.mean() > real


def test_an_untrusted_model_favours_no_logged_rows_over_a_round():
    """Independent draws give Poisson counts, whose variance is their mean. Draws from one pool give four times it."""
    log, seen = cfrl.read_log(Static(discrete=False).table(0)), []
    watch = LambdaCallback(
        on_train_batch_start=lambda _, __, block, ___: seen.append(block.observation[block.real > 0])
    )
    data = CounterfactualDataModule.from_log(log, scm=Flow(forms=["linear", "additive"]), scm_steps=200, judges=4)
    train(TD3BC(hidden_sizes=[8]), data, 300, callbacks=[watch])
    counts = torch.cat(seen).unique(dim=0, return_counts=True)[1].float()
    assert data.sampler.trust == 0 and counts.var() / counts.mean() == pytest.approx(1, abs=0.2)


def test_a_doubted_step_is_dropped_or_discounted_by_its_doubt(monkeypatch):
    drawing = sampler(pushed())
    monkeypatch.setattr(drawing.acceptance, "doubt", lambda states, _: torch.full((len(states),), 0.25))
    kept = drawing.acceptance(replace(drawing.logged, reward=torch.zeros(2_000)))
    assert len(kept) == pytest.approx(1_500, abs=60) and (kept.reward == -0.25).all()


def test_a_judged_run_learns_resumes_and_is_scored_again():
    table = frame_of_log(Steering.log(discrete=False, episodes=15))
    quick = {"data.scm_steps": 300, "data.horizon": 3, "model.hidden_sizes": [32, 32], "audit.pictures": False}
    whole, half = (cfrl.fit("log/continuous", table, quick | {"trainer.max_steps": n}) for n in (1_500, 100))
    policy = cfrl.load_policy(whole.checkpoint)
    assert Steering.mean_return(policy.act) > -1.5 and whole.metrics["counterfactuals/accepted"] > 0.5
    assert cfrl.validate(whole.checkpoint, source=table).metrics == whole.metrics
    resumed = cfrl.fit(source=table, ckpt_path=half.checkpoint, settings={"trainer.max_steps": 1_500})
    assert (cfrl.load_policy(resumed.checkpoint).act(Steering.states) == policy.act(Steering.states)).all()


@pytest.mark.slow
def test_ten_random_episodes_teach_the_pendulum_to_swing_up():
    settings = {"data.random_play": {"env": "Pendulum-v1", "episodes": 10}, "rollouts.envs": {"own": "Pendulum-v1"}}
    assert cfrl.fit("log/continuous", settings=settings).metrics["return/own"] > -250


def test_judges_saved_beside_a_narrow_flow_are_restored():
    saved, judges = Ensemble(4, [8]), Ensemble.judging(Flow(hidden_sizes=[8]), 4)
    saved.prepare(pushed())
    judges.restore(saved.describe(), saved.state_dict())
    assert all(map(torch.equal, saved.parameters(), judges.parameters()))
