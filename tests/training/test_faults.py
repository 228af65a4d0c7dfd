"""Signals, kills and full disks lose nothing that was saved, and leave nothing broken."""

import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import cfrl_lightning as cfrl
from cfrl_lightning.core.signals import Stopped
from cfrl_lightning.training.checkpoint import read_checkpoint
from cfrl_lightning.training.module import Module
from tests.modules import ALONE, PIPELINES, brief

LAST = Path("lightning_logs/version_0/checkpoints/last.ckpt")


@pytest.fixture(autouse=True)
def ctrl_c_is_heard():
    """A shell starts a background job with it ignored, which a run respects."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def assert_same_weights(*paths):
    torch.testing.assert_close(*(read_checkpoint(path)["state_dict"] for path in paths), atol=0, rtol=0)


def send_at(monkeypatch, update, *signals, group="train"):
    """Raise signals in the middle of a block, once."""
    count, unsent = Module.count_update, list(signals)

    def counting(module):
        count(module)
        while unsent and module.global_step == update and module.group == group:
            signal.raise_signal(unsent.pop())

    monkeypatch.setattr(Module, "count_update", counting)


@pytest.mark.slow
@pytest.mark.parametrize(("config", "discrete"), ALONE + PIPELINES)
def test_a_stopped_run_resumes_from_its_checkpoint_alone_to_the_same_weights(monkeypatch, config, discrete):
    settings = brief(config, discrete, 170) | {"data.batch_size": 16}
    send_at(monkeypatch, 63, signal.SIGTERM, group="scm" if config.startswith("scm") else "train")
    with pytest.raises(Stopped):
        cfrl.fit(config, settings=settings)
    assert read_checkpoint(LAST)["global_step"] == 100
    assert_same_weights(cfrl.fit(ckpt_path=LAST).checkpoint, cfrl.fit(config, settings=settings).checkpoint)


@pytest.mark.parametrize(
    ("signals", "status", "saved"),
    [([signal.SIGINT], 130, 100), ([signal.SIGTERM] * 2, 143, 100), ([signal.SIGINT] * 2, 130, 0)],
)
def test_a_signal_saves_first_and_a_second_ctrl_c_does_not_wait(
    monkeypatch, capsys, command, cartpole_csv, signals, status, saved
):
    handlers = [signal.getsignal(number) for number in signals]
    send_at(monkeypatch, 63, *signals)
    with pytest.raises(SystemExit) as stop:
        command("fit", "--config=agents/d3qn", "--data.source", cartpole_csv, "--trainer.max_steps=150")
    assert (stop.value.code, read_checkpoint(LAST)["global_step"]) == (status, saved)
    assert capsys.readouterr().err.endswith(f"{LAST}\n")
    assert [signal.getsignal(number) for number in signals] == handlers
    unbroken = cfrl.fit("agents/d3qn", cartpole_csv, {"trainer.max_steps": 150})
    assert_same_weights(cfrl.fit(ckpt_path=LAST).checkpoint, unbroken.checkpoint)


def test_a_signal_while_the_model_is_fitted_stops_at_once_and_is_no_success(monkeypatch, cartpole_csv):
    send_at(monkeypatch, 3, signal.SIGTERM, group="scm")
    with pytest.raises(Stopped) as stop:
        cfrl.fit("log/discrete", cartpole_csv)
    assert (stop.value.code, stop.value.checkpoint) == (143, None)


def job(folder):
    """Record, train and export, going on from whatever an earlier try left."""
    os.chdir(folder)
    torch.set_num_threads(1)
    if not Path("log.parquet").exists():
        cfrl.collect("log.parquet", episodes=200)
    if last := sorted(Path().glob("lightning_logs/*/checkpoints/last.ckpt")):
        run = cfrl.fit(ckpt_path=last[0])
    else:
        settings = {"trainer.max_steps": 1_500, "data.scm_steps": 50, "model.hidden_sizes": [16], "data.batch_size": 16}
        quiet = {"estimate.enabled": False, "audit.pictures": False, "trainer.enable_progress_bar": False}
        run = cfrl.fit("log/discrete", "log.parquet", settings | quiet)
    cfrl.export(run.checkpoint, "policy.onnx", overwrite=True)


@pytest.mark.slow
def test_twenty_kills_at_random_times_break_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "cfrl_lightning.workflows.runs", "cfrl_lightning.workflows.exporting"])

    def attempt(folder, seconds=None):
        folder.mkdir(exist_ok=True)
        (process := context.Process(target=job, args=(folder,))).start()
        start = time.perf_counter()
        process.join(seconds)
        process.kill()
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL)
        return process.exitcode, time.perf_counter() - start

    whole, rng, kills, number = tmp_path / "whole", np.random.default_rng(0), 0, 0
    _, duration = attempt(whole)
    while kills < 20:
        folder, killed, longest = tmp_path / str(number := number + 1), True, 0.4 * duration
        while killed:
            killed, _ = attempt(folder, rng.uniform(0, longest := 1.1 * longest))
            kills += bool(killed)
            for checkpoint in folder.glob("lightning_logs/*/checkpoints/*.ckpt"):
                read_checkpoint(checkpoint)
            for log in folder.glob("*.parquet"):
                assert log.read_bytes() == (whole / log.name).read_bytes()
            for policy in folder.glob("*.onnx"):
                onnxruntime.InferenceSession(policy)
        [last] = folder.glob("lightning_logs/*/checkpoints/last.ckpt")
        assert_same_weights(last, whole / LAST)
        assert not list(last.parent.glob(".partial*"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("room", "typed", "kept"),
    [
        (50_000, ["fit", f"--ckpt_path={LAST}", "--trainer.max_steps=100"], LAST),
        (10, ["fit", f"--ckpt_path={LAST}", "--trainer.max_steps=100"], LAST),
        (5_000, ["export", f"--ckpt_path={LAST}", "--output=kept.onnx", "--overwrite"], "kept.onnx"),
        (5_000, ["collect", "--output=kept.csv", "--overwrite"], "kept.csv"),
        (5_000, ["collect", "--output=kept.parquet", "--overwrite"], "kept.parquet"),
        (5_000, ["collect", "--output=./dataset"], LAST),
    ],
)
def test_a_write_that_finds_no_room_gives_one_line_and_keeps_the_earlier_file(cartpole_csv, room, typed, kept):
    cfrl.fit("agents/d3qn", cartpole_csv, {"trainer.max_steps": 50, "trainer.enable_progress_bar": False})
    if kept != LAST:
        Path(kept).write_text("earlier")
    Path("minari").mkdir()  # Minari makes its root whenever it is asked where that is.
    before, files = Path(kept).read_bytes(), sorted(Path().iterdir())
    result = subprocess.run(
        [sys.executable, "-B", "-m", "cfrl_lightning", *typed],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr.count("\n")) == (2, 1), result.stderr
    assert "File too large" in result.stderr
    assert (Path(kept).read_bytes(), sorted(Path().iterdir())) == (before, files)
