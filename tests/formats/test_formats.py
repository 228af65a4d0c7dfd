"""Files that released versions wrote. They are never regenerated: a new format gets a folder of its own."""

import json
import lzma
import shutil
from pathlib import Path

import pytest

import cfrl_lightning as cfrl
from cfrl_lightning.callbacks.run_folder import write_metrics
from cfrl_lightning.studies.results import run_folder

HERE = Path(__file__).parent


def stored(pattern):
    return pytest.mark.parametrize("path", sorted(HERE.glob(f"*/{pattern}")), ids=lambda p: str(p.relative_to(HERE)))


@stored("*.ckpt.xz")
def test_a_checkpoint_scores_what_it_did_and_resumes(path):
    Path("run.ckpt").write_bytes(lzma.decompress(path.read_bytes()))
    expected = json.loads(path.with_name("expected.json").read_text())[path.name.partition(".")[0]]
    metrics = cfrl.validate("run.ckpt").metrics
    assert {name: metrics[name] for name in expected} == pytest.approx(expected, rel=1e-3)
    assert cfrl.fit(ckpt_path="run.ckpt", settings={"trainer.max_steps": 51}).checkpoint.is_file()


@stored("config.yaml")
def test_a_saved_config_runs(path):
    assert "return/clean" in cfrl.fit(path).metrics


@stored("study.json")
def test_a_study_is_reported(path):
    Path("study").mkdir()
    shutil.copy(path, "study")
    write_metrics(run_folder(Path(), "0123456789abcdef"), {"return/clean": 123})
    assert "| alone | 1 | 123 | 123 | 33.14 |" in cfrl.report("study").read_text()
