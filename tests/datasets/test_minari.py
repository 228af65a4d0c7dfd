import json

import minari
import pytest

from cfrl_lightning import InputError, collect, inspect, read_log


@pytest.mark.parametrize("env", ["CartPoleSD-v0", "Pendulum-v1"])
def test_minari_itself_opens_what_is_collected(env):
    folder = collect("tests/random-v0", env, episodes=3)
    dataset, log = minari.load_dataset("tests/random-v0"), read_log("tests/random-v0")
    assert (dataset.total_episodes, dataset.total_steps) == (3, len(log))
    assert dataset.recover_environment().spec.id == env
    assert log.fingerprint == read_log(folder).fingerprint == read_log(collect("log.csv", env, 3)).fingerprint


def test_the_environment_that_a_dataset_names_is_never_run():
    path = collect("dataset", episodes=1) / "data" / "metadata.json"
    path.write_text(json.dumps({k: v for k, v in json.loads(path.read_text()).items() if k != "action_space"}))
    with pytest.raises(InputError, match="does not give its spaces"):
        read_log("dataset")


def test_the_public_door_dataset(public_data):
    facts = inspect(public_data / "minari/D4RL/door/human-v2")
    assert [facts["episodes"], facts["transitions"], len(facts["observations"])] == [25, 6_729, 39]
