"""The commands and programs in the manual run, page by page, with few updates."""

import os
import re
import shlex
import subprocess
import sys
from functools import partial
from importlib import import_module
from operator import itemgetter
from pathlib import Path

import pytest

from cfrl_lightning import Trainer, collect
from cfrl_lightning.studies import running

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.fixture
def briefly(monkeypatch):
    """A fit makes a fiftieth of its updates. A study plans all its runs, and makes the first and the last."""
    fit, plan = Trainer.fit, running.plan

    def short_fit(trainer, *args, **options):
        trainer.fit_loop.epoch_loop.max_steps //= 50
        fit(trainer, *args, **options)

    monkeypatch.setattr(Trainer, "fit", short_fit)
    monkeypatch.setattr(running, "plan", lambda *args: itemgetter(0, -1)(plan(*args)))
    monkeypatch.setattr(running, "in_processes", lambda work, jobs, _: ((job, work(job)) for job in jobs))


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if re.search("```(sh|python)\n", page.read_text())], ids=name)
def test_examples_run(page, command, briefly):
    collect("mujoco/hopper/medium-v0", "Hopper-v5", episodes=3)  # In place of the download.
    for language, text in re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.DOTALL):
        if language == "yaml":
            Path(text.split()[1]).write_text(text)
        elif language == "python":
            exec(text, {})
        elif language == "sh":
            for program, *typed in (shlex.split(line, comments=True) for line in text.splitlines()):
                result = command(*typed)
                assert (program, result.code) == ("cfrl", 0), result.err


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_targets_and_benchmarks_that_a_page_names_exist(page):
    for target in re.findall(r"(?:`|^)make ([\w-]+)(?:`| +#)", page.read_text(), re.MULTILINE):
        subprocess.run(["make", "--dry-run", target], cwd=ROOT, check=True, capture_output=True)
    for module in re.findall(r"python -m (tests[\w.]+)", page.read_text()):
        import_module(module)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_carries_its_configs_and_runs_the_demo(source):
    pip, bare = [sys.executable, "-m", "pip", "--quiet"], ["--no-deps", "--no-build-isolation"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", *bare, ROOT], check=True)
    package = next(Path().glob("*.whl"), f"git+{ROOT.as_uri()}")
    subprocess.run([*pip, "install", *bare, "--target", "site", package], check=True)
    installed = partial(subprocess.run, check=True, env=os.environ | {"PYTHONPATH": "site"})
    installed([sys.executable, "-c", "import cfrl_lightning; assert 'site/cfrl' in cfrl_lightning.__file__"])
    installed(["site/bin/cfrl", "init"])
    copied, shipped = ({path.relative_to(top) for path in top.glob("configs/*/*")} for top in (Path(), ROOT))
    assert copied == shipped
    short = ["--trainer.max_steps=50", "--data.scm_steps=50", "--rollouts.episodes=2", "--audit.pictures=false"]
    installed(["site/bin/cfrl", "fit", "--config=configs/cartpole_sd/ctrl.yaml", *short])
    assert Path("lightning_logs/version_0/metrics.json").exists()
