"""Each module's updates a second, beside d3rlpy's on the same work and beside what its matrix products allow."""

import json
import subprocess
from functools import cache, partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

import torch

import cfrl_lightning as cfrl
from cfrl_lightning.training.module import Module
from tests.benchmarks.products import Products
from tests.benchmarks.stopwatch import header, row, timed, timing
from tests.modules import AGENTS, SCMS, brief

IN_D3RLPY = [("d3qn", True), ("bc", True), *((name, False) for name in ("bc", "iql", "td3_bc", "cql", "sac"))]
BASES = {"bcol_discrete": "d3qn", "bcol_td3": "td3_bc", "bcol_sac": "sac"}
ROWS, SECONDS = 100_000, 1.0


def work_of(agent, discrete, width, threads=1, device="cpu"):
    log = str(brief("", discrete, 1, ROWS)["data.source"].absolute())
    sizes = {"hidden_sizes": [width] * 2, "batch_size": 256, "threads": threads, "seconds": SECONDS}
    return {"agent": agent, "discrete": discrete, "log": log, "device": f"{device}:0", **sizes}


def fit(work, updates, more):
    torch.set_num_threads(work["threads"])
    config = f"agents/{work['agent']}"
    settings = {"model.hidden_sizes": work["hidden_sizes"], "data.batch_size": work["batch_size"]}
    settings |= {"trainer.accelerator": work["device"].partition(":")[0], "trainer.val_check_interval": 10**6}
    cfrl.fit(config, settings=brief(config, work["discrete"], updates, ROWS) | settings | more)


def ours(work, **more):
    fit(work, 10**6, timed(work["seconds"]) | more)
    return timing()["rate"]


def limit(work):
    """The updates a second that the products alone allow. Two are traced, because an actor may sit one out."""
    products, tick = Products(), Module._tick

    def traced(*args):
        with products:
            return tick(*args)

    with patch.object(Module, "_tick", traced):
        fit(work, 2, {"trainer.record_updates": False})
    return 2 / products.seconds()


@cache
def _peer(python):
    line = [python, Path(__file__).with_name("peer.py")]
    return subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def theirs(work, python):
    peer = _peer(python)
    print(json.dumps(work), file=peer.stdin, flush=True)
    return next(float(line.split()[1]) for line in peer.stdout if line.startswith("rate "))


def medians(repeats, *timers):
    """Timers take turns, so that a slow spell of the machine falls on them all."""
    return map(median, zip(*([timer() for timer in timers] for _ in range(repeats)), strict=True))


def named(name, discrete):
    return f"{name}, {'discrete' if discrete else 'continuous'}"


def against_d3rlpy(given):
    header("Agent", "Network", "Threads", "d3rlpy", "cfrl-lightning", "Ratio", "Share of the limit")
    for agent in IN_D3RLPY:
        for width, threads in [(64, 1), (256, 1), (256, 2)] if agent[0] in (given.agents or agent) else []:
            work = work_of(*agent, width, threads)
            timers = partial(theirs, work, given.peer), partial(ours, work), partial(limit, work)
            peer, own, most = medians(given.repeats, *timers)
            figures = f"{peer:,.0f}", f"{own:,.0f}", f"{own / peer:.1f}", f"{own / most:.0%}"
            row(named(*agent), f"2×{width}", threads, *figures)


def on_cuda(given):
    """d3rlpy's fastest setting there compiles each update and replays it from a CUDA graph."""
    header("Agent", "d3rlpy", "d3rlpy, compiled", "cfrl-lightning", "Ratio to the faster")
    for agent in IN_D3RLPY:
        if agent[0] in (given.agents or agent):
            work = work_of(*agent, 256, device="cuda")
            peers = [theirs(work | {"settings": {"compile_graph": on}}, given.peer) for on in (False, True)]
            own = ours(work, **{"trainer.record_updates": True})
            row(named(*agent), *(f"{rate:,.0f}" for rate in (*peers, own)), f"{own / max(peers):.1f}")


def others(given):
    header("Module", "Updates a second", "Share of the limit")
    for agent in AGENTS:
        if agent not in IN_D3RLPY and agent[0] in (given.agents or agent):
            work = work_of(*agent, 256)
            own = ours(work)
            row(named(*agent), f"{own:,.0f}", f"{own / limit(work):.0%}")
    for name, discrete in [] if given.agents else SCMS:
        cfrl.fit(f"scm/{name}", settings=brief(f"scm/{name}", discrete, 300, ROWS) | timed())
        row(named(name, discrete), f"{timing()['rate']:,.0f}", "")


def budgets(given):
    header("Agent", "Base", "Cost with B = 10", "With B = 50")
    for agent, base in BASES.items():
        if agent in (given.agents or [agent]):
            budgeted = (partial(ours, work_of(agent, base == "d3qn", 128), **{"model.budget": b}) for b in (10, 50))
            plain, ten, fifty = medians(given.repeats, partial(ours, work_of(base, base == "d3qn", 128)), *budgeted)
            row(agent, base, f"{plain / ten:.1f}", f"{plain / fifty:.1f}")
