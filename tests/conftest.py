import os
from pathlib import Path
from typing import NamedTuple

import pytest
import torch
from hypothesis import settings

import cfrl_lightning as cfrl
from cfrl_lightning.cli.main import main
from cfrl_lightning.scm import Flow
from tests import tasks

settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
torch.set_num_threads(1)


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "minari"))
    monkeypatch.setenv("MINARI_REMOTE", "nowhere://")  # No test reaches a server.
    monkeypatch.setenv("PL_GLOBAL_SEED", "0")
    torch.manual_seed(0)


@pytest.fixture
def command(capsys):
    """Run `cfrl` in this process."""

    def run(*typed):
        capsys.readouterr()
        return Result(main(list(map(str, typed))), *capsys.readouterr())

    return run


@pytest.fixture
def refused(command):
    """Run a command that must fail with one line and leave nothing behind. Returns the line."""

    def run(*typed):
        before = sorted(Path().rglob("*"))
        result = command(*typed)
        assert (result.code, result.out, result.err.count("\n")) == (2, "", 1), result
        assert sorted(Path().rglob("*")) == before
        return result.err

    return run


@pytest.fixture(scope="session")
def public_data():
    if "CFRL_TEST_DATA" not in os.environ:
        pytest.skip("CFRL_TEST_DATA does not name a folder of public logs")
    return Path(os.environ["CFRL_TEST_DATA"])


@pytest.fixture(scope="session")
def cartpole_csv(tmp_path_factory):
    return cfrl.collect(tmp_path_factory.mktemp("logs") / "cartpole.csv", episodes=100, seed=1)


@pytest.fixture(scope="session")
def cartpole_log(cartpole_csv):
    return cfrl.read_log(cartpole_csv)


@pytest.fixture(scope="session")
def cartpole_flow(cartpole_log):
    return tasks.train(Flow(), cartpole_log, 300)


@pytest.fixture(scope="session")
def finished_run(cartpole_csv, tmp_path_factory):
    """The whole pipeline, briefly. Tests must not change its files."""
    settings = {
        "trainer.max_steps": 600,
        "trainer.default_root_dir": tmp_path_factory.mktemp("run"),
        "data.scm_steps": 200,
    }
    return cfrl.fit(["log/discrete_quick", "cartpole_sd/evaluate"], cartpole_csv, settings)
