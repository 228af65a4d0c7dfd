from pathlib import Path

import h5py
import numpy as np
import pytest

from cfrl_lightning import InputError, inspect, read_log

ARRAYS = {
    "observations": np.arange(10.0).reshape(5, 2),
    "actions": np.array([0, 1, 1, 0, 1]),
    "rewards": np.ones(5),
    "terminals": np.array([0, 1, 0, 0, 0]),
    "timeouts": np.array([0, 0, 0, 1, 0]),
}


def test_npz_and_hdf5_keep_time_outs_apart_from_true_ends():
    np.savez("log.npz", **ARRAYS)
    with h5py.File("log.h5", "w") as file:
        file.update(ARRAYS)
    log = read_log("log.npz")
    assert log.fingerprint == read_log("log.h5").fingerprint
    assert log.terminated.tolist() == [0, 1, 0, 0, 0]
    assert log.truncated.tolist() == [0, 0, 0, 1, 1]
    assert log.usable.tolist() == [1, 1, 1, 0, 0]


def test_episode_terminals_overrule_early_terminals():
    changed = {"terminals": np.array([0, 1, 1, 0, 0]), "episode_terminals": np.array([0, 0, 1, 0, 1])}
    np.savez("log.npz", **{**ARRAYS, **changed, "timeouts": np.zeros(5)})
    assert read_log("log.npz").returns.tolist() == [3, 2]


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"rewards": np.array([1, 1, np.nan, 1, 1])}, r"rewards\[2\] is nan"),
        ({"rewards": np.ones(4)}, "rewards has 4 rows"),
        ({"rewards": None}, "no array 'rewards'"),
        ({key: value[:0] for key, value in ARRAYS.items()}, "empty"),
        ({"actions": np.array([{}] * 5)}, "cannot be read.*allow_pickle"),
    ],
)
def test_bad_arrays_are_refused(changed, message):
    np.savez("log.npz", **{key: value for key, value in {**ARRAYS, **changed}.items() if value is not None})
    with pytest.raises(InputError, match=message):
        read_log("log.npz")


@pytest.mark.parametrize("name", ["log.npz", "log.h5", "log.parquet"])
def test_a_file_of_another_kind_is_refused(name):
    Path(name).write_text("not what its name says")
    with pytest.raises(InputError, match=name):
        read_log(name)


def test_the_public_cartpole_log(public_data):
    facts = inspect(public_data / "cartpole_random.h5")
    assert (facts["steps"], facts["episodes"], round(facts["mean_return"])) == (99_999, 4_512, 22)
