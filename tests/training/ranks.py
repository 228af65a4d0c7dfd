"""What runs on two ranks for the DDP tests."""

import json
from collections import Counter
from pathlib import Path

import torch
from lightning import Callback

import cfrl_lightning as cfrl
from cfrl_lightning.callbacks import rollouts
from cfrl_lightning.training import aside
from cfrl_lightning.training.module import Module
from tests.modules import ALONE, PIPELINES, brief


class RanksAgree(Callback):
    """Fails a run unless its ranks draw different batches and hold equal weights."""

    def on_train_batch_end(self, trainer, module, outputs, batch, index):
        assert_equal_weights(module)
        assert not torch.equal(*module.all_gather(batch.observation))


def assert_equal_weights(module):
    weights = module.all_gather(torch.cat([parameter.flatten() for parameter in module.parameters()]))
    assert len(weights) == 2
    assert torch.equal(*weights)


def every_module():
    """Fit each in turn, and write down what this rank did."""
    done, advance = Counter(), Module._advance

    def checked(module, *args):
        metrics = advance(module, *args)
        if module.trainer.world_size > 1:
            assert_equal_weights(module)
        return metrics

    def counted(owner, name, key):
        original = getattr(owner, name)
        setattr(owner, name, lambda *args, **options: (done.update(key(*args)), original(*args, **options))[1])

    Module._advance = checked
    counted(aside, "fit_aside", lambda module, *_: [f"fitted {type(module).__name__}"])
    counted(Path, "replace", lambda _, path: [f"wrote {path.name}"])
    counted(
        rollouts,
        "play",
        lambda _, __, episodes, ___, share: [f"played from {n}" for n in range(0, episodes, 50)[share]],
    )
    two = {"trainer.accelerator": "cpu", "trainer.devices": 2, "trainer.callbacks": "tests.training.ranks.RanksAgree"}
    for config, discrete in ALONE + PIPELINES:
        own = {"trainer.default_root_dir": f"{config}-{discrete}", "data.batch_size": 16}
        cfrl.fit(config, settings=brief(config, discrete, 60) | two | own)
    run = cfrl.fit("cartpole_sd/log_alone", settings=two | {"trainer.max_steps": 1} | PLAYED)
    Path(f"rank{torch.distributed.get_rank()}.json").write_text(json.dumps(done | Counter(run.metrics)))


PLAYED = {"data.random_play": {"env": "CartPoleSD-v0", "episodes": 5}, "rollouts.envs": {"task": "CartPoleSD-v0"}}

if __name__ == "__main__":
    every_module()
