"""What every agent does: it learns, saves, validates and exports, with and without counterfactuals."""

from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

import cfrl_lightning as cfrl
from cfrl_lightning.datasets.writing import frame_of_log
from cfrl_lightning.training.checkpoint import read_checkpoint
from cfrl_lightning.workflows.configs import SHIPPED
from cfrl_lightning.workflows.policies import policy_for_log
from tests.modules import AGENTS, CONTINUOUS, DISCRETE
from tests.tasks import Steering

SMALL = {"model.hidden_sizes": [32, 32], "data.batch_size": 64, "trainer.enable_progress_bar": False}
QUICK = {"model.learning_rate": 3e-3, "model.tau": 0.05, "model.discount": 0.8}
OWN = {
    "bc": {"model.learning_rate": 3e-3, "model.tau": 0.05},
    "td3_bc": QUICK | {"model.alpha": 10},
    "onestep": QUICK | {"model.alpha": 0.03},
    "cql": QUICK | {"model.samples": 3, "model.conservatism": 0.1},
    "cdc": QUICK | {"model.samples": 3, "model.imitation": 0.03},
}


def fit(name, source, updates, data="OfflineDataModule", **settings):
    model = yaml.safe_load((SHIPPED / f"agents/{name}.yaml").read_text())["model"]
    config = {"model": model, "data": {"class_path": f"cfrl_lightning.datamodules.{data}"}}
    Path("agent.yaml").write_text(yaml.safe_dump(config))
    return cfrl.fit("agent.yaml", source, SMALL | OWN.get(name, QUICK) | {"trainer.max_steps": updates} | settings)


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """A log and the SCM fitted to it, for each kind of action and of behaviour."""
    made = {}

    def log_and_scm(discrete, skilled):
        if (discrete, skilled) not in made:
            folder = tmp_path_factory.mktemp("steering")
            frame_of_log(Steering.log(discrete, skilled=skilled)).to_parquet(source := folder / "log.parquet")
            run = cfrl.fit("scm/flow", source, {"trainer.max_steps": 300, "trainer.default_root_dir": folder})
            made[discrete, skilled] = source, run.checkpoint
        return made[discrete, skilled]

    return log_and_scm


def test_every_shipped_agent_is_covered_and_has_a_page():
    assert {path.stem for path in SHIPPED.glob("agents/*.yaml")} == {*DISCRETE, *CONTINUOUS}
    pages = " ".join(page.read_text() for page in Path(__file__).parents[2].glob("docs/agents/*.md"))
    assert [name for name, _ in AGENTS if f"agents/{name}" not in pages] == []


@pytest.mark.parametrize("counterfactual", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize(("name", "discrete"), AGENTS)
def test_it_learns_saves_validates_and_exports(logs, name, discrete, counterfactual):
    source, scm = logs(discrete, skilled=name == "bc")
    data = {"data": "CounterfactualDataModule", "data.scm_checkpoint": scm} if counterfactual else {}
    run = fit(name, source, 600, **data)
    policy = cfrl.load_policy(run.checkpoint)
    assert Steering.mean_return(policy.start()) > -1.8
    again = cfrl.validate(run.checkpoint, settings={"estimate.enabled": False})
    assert again.metrics == pytest.approx(run.metrics, nan_ok=True)

    exported = policy_for_log(cfrl.export(run.checkpoint, "policy.onnx"), policy.agent.schema, trust=False)
    for states in (Steering.states, Steering.states[:1], 1e3 * Steering.states):
        actions = exported()(states)
        np.testing.assert_allclose(actions, policy.start()(states), atol=0.05)
        assert (actions.shape, actions.dtype) == (
            ((len(states),), np.int64) if discrete else (states.shape, np.float32)
        )
        assert 0 <= actions.min() <= actions.max() <= 100


@pytest.mark.parametrize("name", [name for name in CONTINUOUS if name != "sac"] + ["bcol_discrete"])
def test_a_resumed_run_ends_with_the_unbroken_ones_weights(logs, name):
    source, _ = logs(name == "bcol_discrete", skilled=False)
    resumed = cfrl.fit(ckpt_path=fit(name, source, 50).checkpoint, settings={"trainer.max_steps": 60})
    weights = [read_checkpoint(run.checkpoint)["state_dict"] for run in (resumed, fit(name, source, 60))]
    torch.testing.assert_close(*weights, atol=0, rtol=0)
