import numpy as np
import pytest

from cfrl_lightning.core.files import atomic
from cfrl_lightning.core.schema import Schema
from cfrl_lightning.core.transitions import Transitions
from cfrl_lightning.datasets.steps import Steps
from cfrl_lightning.scm import Flow
from tests.tasks import one_step_episodes


def test_whole_episodes_are_held_out(cartpole_log):
    trained, held = (set(cartpole_log.episode[steps]) for steps in cartpole_log.split(0.15))
    assert (len(trained), len(held), trained & held) == (85, 15, set())


@pytest.mark.parametrize("kind", ["discrete", "continuous"])
def test_scaling_is_undone_for_any_units(kind):
    rng = np.random.default_rng(0)
    observations = rng.normal(size=(200, 3)) * [1e-4, 1e5, 0] + [0, 1e6, 7]
    log = one_step_episodes(observations, rng.choice([0, 5, 20], 200), observations)
    schema = Schema.of(log, kind)
    scaled = Transitions.of(log, schema)
    np.testing.assert_allclose(scaled.observation.std(0), [1, 1, 0], atol=0.01)
    np.testing.assert_allclose(schema.restore_observations(scaled.observation.numpy()), observations, rtol=1e-4)
    np.testing.assert_allclose(schema.restore_actions(scaled.action.numpy()).ravel(), log.actions.ravel())


def test_a_failed_write_keeps_the_earlier_file(tmp_path):
    path = tmp_path / "file"
    path.write_text("earlier")
    with pytest.raises(OSError, match="full"), atomic(path) as draft:
        draft.write_text("half")
        raise OSError("full")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_next_action_is_never_borrowed_across_an_end_or_a_gap():
    seen, following = np.array([0.0, 1, 2, 5, 6]), np.array([1.0, 2, 3, 6, 7])
    log = Steps(seen, np.arange(5), np.zeros(5), following, episode=np.array([0, 1, 1, 1, 1])).to_log("log")
    steps = Transitions.of(log, Schema.of(log, "discrete"))
    assert steps.has_next_action.tolist() == [0, 1, 0, 1, 0]
    assert steps.next_action[steps.has_next_action > 0].tolist() == [2, 4]


def test_a_few_long_episodes_each_give_up_stretches_unless_the_checkpoint_predates_that():
    rng = np.random.default_rng(0)
    log = Steps(rng.normal(size=(2_000, 1)), np.arange(2_000) % 2, np.ones(2_000), episode=np.arange(2_000) // 200)
    flow = Flow()
    flow.prepare(log := log.to_log("task"))
    trained, held = flow.split(log)
    assert set(log.episode[trained]) == set(log.episode[held]) == set(range(10))
    assert len(held) == pytest.approx(300, abs=15) and log.goes_on(held).mean() > 0.85
    flow.restore({key: value for key, value in flow.describe().items() if key != "stretches"}, flow.state_dict())
    assert len(set(log.episode[flow.split(log)[1]])) == 1
