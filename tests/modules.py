"""Every shipped module with a small log, for checks that hold of them all."""

from pathlib import Path

from tests.benchmarks.logs import write_npz

DISCRETE = ["d3qn", "rainbow", "bc", "iql", "bcol_discrete"]
CONTINUOUS = ["bc", "iql", "td3_bc", "cql", "onestep", "cdc", "bcol_td3", "bcol_sac", "sac"]
AGENTS = [(name, True) for name in DISCRETE] + [(name, False) for name in CONTINUOUS]
SCMS = [("flow", True), ("flow", False), ("bicogan", True), ("base_s", False)]
ALONE = [(f"agents/{name}", discrete) for name, discrete in AGENTS] + [(f"scm/{n}", discrete) for n, discrete in SCMS]
PIPELINES = [("log/discrete", True), ("log/continuous", False)]


def brief(config, discrete, updates, rows=600):
    """The settings of a short run on a log that is written to the working folder."""
    log = Path(f"log-{discrete}-{rows}.npz")
    settings = {"trainer.max_steps": updates, "trainer.enable_progress_bar": False, "audit.pictures": False}
    if config == "agents/sac":
        settings["data"] = "cfrl_lightning.datamodules.OfflineDataModule"
    if config == "scm/bicogan":
        settings |= {"model.pretrain_steps": updates // 3, "model.adversarial_steps": updates // 2}
    if config.startswith("log/"):
        settings |= {"data.scm_steps": updates, "estimate.enabled": False}
    return settings | {"data.source": log if log.exists() else write_npz(log, rows, continuous=not discrete)}
