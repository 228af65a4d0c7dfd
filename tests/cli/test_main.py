import json
import subprocess
import sys
from pathlib import Path

import pytest

from cfrl_lightning import collect
from cfrl_lightning.cli.main import COMMANDS, main

GOOD = "episode,obs_0,action,reward\n0,1,0,1\n0,2,1,1\n0,3,0,0\n"
FIT = ["fit", "--config", "configs/log/discrete.yaml", "--data.source", "log.csv"]


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (None, [], "log.csv: no such file"),
        ("", [], "log.csv: the log is empty"),
        (GOOD.replace("reward", "gain"), [], "no reward column"),
        (GOOD.replace("obs_0", "x"), [], "no observation column"),
        (GOOD, ["--data.columns.action", "[dose]"], "no column 'dose'"),
        (GOOD.replace("0,2", "0,NaN"), [], "row 3, column 'obs_0'"),
        (GOOD.replace("0,2", "0,-inf"), [], "row 3, column 'obs_0'"),
        (GOOD.replace("2,1", "2,0.5"), [], "'action' is continuous"),
        (GOOD, ["--rollouts.envs", "{mine: CartPole-v1}"], "has 4 observations and the log has 1"),
        (GOOD, ["--rollouts.envs", "{mine: Nothing-v0}"], "Nothing-v0"),
        (GOOD, ["--data.noise", "loud"], "loud"),
        (GOOD, ["--data.batch_size", "0"], "batch_size must be above 0"),
        (GOOD, ["--model.hiden_sizes", "[4]"], "hiden_sizes"),
        (GOOD, ["--config", "missing.yaml"], "missing.yaml: no such config"),
        (GOOD, ["--trainer.max_steps", "0"], "max_steps must be above 0"),
    ],
)
def test_bad_input_gets_one_line_and_no_run_folder(refused, text, flags, message):
    if text is not None:
        Path("log.csv").write_text(text)
    assert message in refused(*FIT, *flags)


def test_an_environment_with_other_actions_is_refused(refused):
    collect("log.csv", episodes=5)
    assert "Discrete(2)" in refused(*FIT, "--rollouts.envs", "{mine: CartPole-v1}")


def test_training_needs_no_environment(command):
    Path("log.csv").write_text(GOOD)
    result = command(*FIT, "--trainer.max_steps", 5, "--data.scm_steps", 5, "--model.hidden_sizes", "[8]")
    assert result.code == 0
    assert "logged/return" in result.out and str(Path("lightning_logs/version_0")) in result.out


def test_json_is_all_that_is_printed(command, cartpole_csv, finished_run):
    assert json.loads(command("inspect", cartpole_csv, "--json").out)["episodes"] == 100
    assert json.loads(command("validate", "--ckpt_path", finished_run.checkpoint, "--json").out) == finished_run.metrics


def test_inspect_maps_columns_and_needs_no_reward(command):
    Path("log.csv").write_text("bed,temp,dose\n1,37,0\n1,38,5\n2,39,20\n2,37,0\n")
    flags = ["--columns.observation", "[temp]", "--columns.action", "[dose]", "--columns.episode", "bed"]
    facts = json.loads(command("inspect", "log.csv", "--json", *flags).out)
    assert (facts["transitions"], facts["mean_return"], facts["action_labels"]) == (2, None, [0, 5, 20])


def test_nothing_is_overwritten_unasked(command, refused, finished_run):
    Path("mine.csv").write_text("mine")
    assert "exists" in refused("collect", "--output", "mine.csv")
    assert "exists" in refused("export", "--ckpt_path", finished_run.checkpoint, "--output", "mine.csv")
    assert command("init").code == command("init").code == 0
    Path("configs/log/discrete.yaml").write_text("mine")
    assert "differs" in refused("init")
    assert Path("mine.csv").read_text() == Path("configs/log/discrete.yaml").read_text() == "mine"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit) as stop:
        main([name, "--help"])
    assert stop.value.code == 0 and f"cfrl {name}" in capsys.readouterr().out


def test_inspect_imports_no_torch(cartpole_csv):
    code = f"import sys; from cfrl_lightning.cli.main import main; main(['inspect', {str(cartpole_csv)!r}]); "
    assert subprocess.run([sys.executable, "-c", code + "sys.exit('torch' in sys.modules)"]).returncode == 0
