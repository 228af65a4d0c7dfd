"""A replayed update is the update. `make gpu-check` asks the same of CUDA graphs."""

import pytest
import torch
from lightning.pytorch.callbacks import LambdaCallback

import cfrl_lightning as cfrl
from cfrl_lightning.agents import D3QN
from cfrl_lightning.training.adam import Adam
from cfrl_lightning.training.checkpoint import read_checkpoint
from cfrl_lightning.training.tape import Tape
from tests.modules import ALONE, PIPELINES, brief
from tests.tasks import train

WAITING = ("_local_scalar_dense", "nonzero", "masked_select", "lift_fresh", "is_nonzero", "equal")


@pytest.mark.parametrize(("config", "discrete"), ALONE + PIPELINES)
def test_replayed_updates_give_the_same_weights_and_wait_for_no_value(monkeypatch, config, discrete):
    note, seen = Tape.__torch_dispatch__, set()
    monkeypatch.setattr(Tape, "__torch_dispatch__", lambda tape, f, *rest: seen.add(f.name()) or note(tape, f, *rest))
    settings = brief(config, discrete, 60) | {"data.batch_size": 16}
    runs = [cfrl.fit(config, settings=settings | {"trainer.record_updates": on}) for on in (False, True)]
    torch.testing.assert_close(*(read_checkpoint(run.checkpoint)["state_dict"] for run in runs), atol=0, rtol=0)
    assert seen and not seen & {f"aten::{name}" for name in WAITING}


def test_a_callback_can_change_a_setting_or_the_step_size_along_the_way(cartpole_log):
    def change(trainer, module, *_):
        module.hparams["conservatism"] = float(trainer.global_step >= 100)

    def weights(record):
        torch.manual_seed(0)
        callbacks = [LambdaCallback(on_train_batch_start=change)]
        return train(D3QN(annealing=1), cartpole_log, 150, record_updates=record, callbacks=callbacks).state_dict()

    torch.testing.assert_close(weights(True), weights(False), atol=0, rtol=0)


def test_a_users_subclass_is_not_recorded_unless_it_says_so():
    assert D3QN.recordable
    assert not type("Own", (D3QN,), {}).recordable
    assert type("Own", (D3QN,), {"recordable": True}).recordable


def test_adam_steps_as_pytorchs_does_and_leaves_a_parameter_with_no_gradient():
    ours, theirs = ([torch.nn.Parameter(torch.ones(size)) for size in (3, 5, 2)] for _ in range(2))
    fast, plain = Adam(ours[:2], 0.1, betas=(0.5, 0.9)), torch.optim.Adam(theirs[:2], 0.1, betas=(0.5, 0.9))
    for optimizer, parameters in (fast, ours), (plain, theirs):
        optimizer.add_param_group({"params": parameters[2:], "lr": 0.3})
    for step in range(6):
        gradients = [torch.randn(3) if step % 2 else None, torch.randn(5), torch.randn(2)]
        fast.descend(gradients)
        for parameter, gradient in zip(theirs, gradients, strict=True):
            parameter.grad = gradient
        plain.step()
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(fast.state_dict()["state"], plain.state_dict()["state"])
