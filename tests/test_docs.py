"""The commands and programs in the manual run, page by page, with few updates."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from cfrl_lightning import Trainer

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


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if re.search("```(sh|python)\n", page.read_text())], ids=name)
def test_examples_run(page, command, monkeypatch):
    """A `console` block is too long to run here: it installs, benchmarks or reruns a study."""
    original = Trainer.fit

    def briefly(trainer, *args, **options):
        trainer.fit_loop.epoch_loop.max_steps //= 50
        original(trainer, *args, **options)

    monkeypatch.setattr(Trainer, "fit", briefly)
    for language, text in re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.DOTALL):
        if language == "yaml":
            Path(text.split()[1]).write_text(text)
        elif language == "python":
            exec(text, {})
        elif language == "sh":
            for program, *typed in (shlex.split(line, comments=True) for line in text.splitlines()):
                result = command(*typed)
                assert (program, result.code) == ("cfrl", 0), result.err


@pytest.mark.slow
def test_the_wheel_carries_its_configs():
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", "site", ROOT], check=True)
    code = "import cfrl_lightning as cfrl; assert 'site' in cfrl.__file__; cfrl.init('..')"
    subprocess.run([sys.executable, "-c", code], cwd="site", check=True)
    copied, shipped = ({path.relative_to(top) for path in top.glob("configs/*/*")} for top in (Path(), ROOT))
    assert copied == shipped
