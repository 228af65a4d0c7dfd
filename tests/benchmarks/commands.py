"""The time and peak memory of whole jobs, through the command line and through the Python API."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import cfrl_lightning as cfrl
from cfrl_lightning.datasets.writing import frame_of_log, write_frame
from cfrl_lightning.workflows.arguments import flags
from tests.benchmarks.logs import write_npz
from tests.benchmarks.stopwatch import header, row, timed, timing

PEAK = """
import atexit, pathlib, re
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]
atexit.register(lambda: pathlib.Path("peak").write_text(peak()))
"""
COMMAND = PEAK + "import runpy; runpy.run_module('cfrl_lightning', run_name='__main__')"
CALL = """
import json, sys, time, cfrl_lightning
function, start = getattr(cfrl_lightning, sys.argv[1]), time.perf_counter()
function(**json.loads(sys.argv[2]))
print(time.perf_counter() - start)
"""
RECOMMENDED = [
    ("CartPoleSD-v0", 250, "discrete"),
    ("LunarLander-v3", 250, "discrete"),
    ("Pendulum-v1", 10, "continuous"),
]


def python(*arguments):
    result = subprocess.run([sys.executable, "-c", *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def command(*typed):
    """Seconds, start-up included, and the peak in GB."""
    start = time.perf_counter()
    python(COMMAND, *typed)
    return time.perf_counter() - start, int(Path("peak").read_text()) / 2**20


def both(label, size, name, settings=None, **arguments):
    """The API's time leaves out its imports."""
    line = [arguments["source"]] if name == "inspect" else flags(arguments | (settings or {}))
    seconds, peak = command(name, *(re.sub("(overwrite|trust)=true", r"\1", flag) for flag in line))
    call = python(CALL, name, json.dumps(arguments | ({"settings": settings} if settings else {})))
    row(label, f"{size:,}", f"{seconds:.1f}", f"{float(call.split()[-1]):.1f}", f"{peak:.2f}")
    return peak


def jobs(_):
    header("Job", "Size", "Command, s", "Function, s", "Peak GB")
    for typed in (["--help"], ["fit", "--help"]):
        seconds, start_up = command(*typed)
        row(f"`cfrl {' '.join(typed)}`", "", f"{seconds:.1f}", "", f"{start_up:.2f}")
    growth, replace = [], {"overwrite": True}
    for steps in (2_000, 100_000, 1_000_000):
        frame = frame_of_log(cfrl.read_log(write_npz(Path("log.npz"), steps)))
        write_frame(frame.assign(whatif_action=5 - frame["action"]), Path("log.csv"))
        both("`inspect`, steps", steps, "inspect", source="log.csv")
        settings = {"data.source": "log.csv", "trainer.max_steps": 1_500, "trainer.default_root_dir": str(steps)}
        settings |= {"data.scm_steps": 200, "estimate.enabled": False}
        peak = both("`fit`, steps", steps, "fit", settings | timed(), config="log/discrete")
        growth.append((timing()["rate"], peak - start_up))
        run = {"ckpt_path": f"{steps}/lightning_logs/version_0/checkpoints/scm.ckpt"}
        both("`whatif`, steps", steps, "whatif", **run, source="log.csv", output="answers.csv", **replace)
        if steps != 100_000:
            last = run["ckpt_path"].replace("scm.ckpt", "last.ckpt")
            both("The estimate, steps", steps, "validate", {"estimate.enabled": True}, ckpt_path=last, trust=True)
    played = {"data.random_play": {"env": "CartPoleSD-v0"}, "trainer.max_steps": 1_000}
    run = {"ckpt_path": str(cfrl.fit("cartpole_sd/log_alone", settings=played).checkpoint)}
    for episodes in (50, 5_000):
        scored = {"rollouts.envs": {"task": "CartPoleSD-Noisy-v0"}, "rollouts.episodes": episodes}
        both("Rollouts, episodes", episodes, "validate", scored, **run)
    both("`export`", 1, "export", **run, output="policy.onnx", **replace)
    (rate, memory), (tenfold_rate, tenfold_memory) = growth[1:]
    print(
        f"\nTen times the steps: {rate / tenfold_rate:.2f}× an update's time, {tenfold_memory / memory:.1f}× the memory"
    )


def runs(_):
    header("Random log", "Config", "Seconds", "Peak GB", "Share of training spent drawing")
    for env, episodes, kind in RECOMMENDED:
        log = cfrl.collect(f"{env}.csv", env, episodes)
        seconds, peak = command("fit", f"--config=log/{kind}", *flags({"data.source": log} | timed()))
        row(
            f"{env}, {episodes} episodes",
            f"`log/{kind}`",
            f"{seconds:.0f}",
            f"{peak:.2f}",
            f"{timing()['drawing']:.0%}",
        )
