from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import stats
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import cfrl_lightning as cfrl
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.evaluation.audit import audit
from cfrl_lightning.evaluation.dependence import Dependence
from cfrl_lightning.evaluation.statistics import estimate, interquartile_mean
from cfrl_lightning.scm import Flow, Oracle
from tests.tasks import Skewed, train


def test_the_oracle_passes_its_own_audit(cartpole_log):
    oracle = Oracle("CartPoleSD-v0")
    oracle.prepare(cartpole_log)
    figures = audit(oracle, Transitions.of(cartpole_log, oracle.schema), oracle).figures
    assert figures["counterfactual_error"] < 0.01 and figures["consistency_error"] < 1e-5
    assert figures["termination_accuracy"] == figures["counterfactual_termination_accuracy"] == 1
    assert figures["noise_independence_p"] > 0.05


def test_noise_that_depends_on_the_action_is_found():
    log = Skewed.log()
    linear = train(Flow(), log, 1)
    findings = audit(linear, Transitions.of(log, linear.schema))
    assert findings.figures["noise_independence_p"] < 1e-6
    assert findings.dependence[:2, -1].min() > 0.15


def test_dependence_is_pearsons_test():
    x = torch.randint(3, (300, 1))
    y = (x + torch.randint(8, (300, 1))) % 3
    _, p = Dependence()(x.float(), y.float())
    assert p.item() == pytest.approx(stats.chi2_contingency(stats.contingency.crosstab(x[:, 0], y[:, 0]).count).pvalue)


def test_validate_audits_an_agents_scm_and_draws_it(finished_run):
    settings = {"audit.oracle": "CartPoleSD-v0", "trainer.default_root_dir": "audit", "rollouts.envs": None}
    run = cfrl.validate(finished_run.checkpoint, settings=settings)
    assert run.metrics["audit/counterfactual_error"] < 0.1
    assert run.metrics["audit/nll"] == finished_run.metrics["audit/nll"]
    images = EventAccumulator(str(run.folder)).Reload().Tags()["images"]
    assert {"audit/prediction", "audit/noise", "audit/termination", "audit/counterfactuals"} <= set(images)


def test_an_scms_own_file_is_audited_on_another_log(finished_run):
    other = cfrl.collect("other.csv", episodes=30, seed=5)
    for checkpoint in (finished_run.checkpoint, finished_run.folder / "checkpoints/scm.ckpt"):
        metrics = cfrl.validate(checkpoint, source=other).metrics
        assert metrics["audit/nll"] != finished_run.metrics["audit/nll"]
        assert metrics["audit/nll"] == pytest.approx(finished_run.metrics["audit/nll"], abs=0.5)
    assert cfrl.validate(checkpoint).metrics["audit/nll"] == finished_run.metrics["audit/nll"]
    assert not Path("lightning_logs").exists()


def test_an_oracle_must_fit_the_log(refused, cartpole_csv):
    fit = ["fit", "--config", "scm/flow", "--data.source", cartpole_csv]
    assert "has no oracle" in refused(*fit, "--audit.oracle", "CartPole-v1")


def test_intervals_cover_the_truth_with_ten_seeds():
    samples = np.random.default_rng(0).normal(size=(300, 10))
    assert np.mean([low < 0 < high for _, low, high in map(estimate, samples)]) == pytest.approx(0.95, abs=0.03)
    assert interquartile_mean(np.array([-100, 0, 1, 2, 3, 4, 5, 900])) == 2.5
