"""What a CUDA graph needs of an update, checked on the CPU. `make gpu-check` replays real graphs."""

from collections import defaultdict

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import cfrl_lightning as cfrl
from cfrl_lightning.agents import D3QN
from cfrl_lightning.training.adam import Adam
from cfrl_lightning.training.module import Module
from tests.modules import ALONE, PIPELINES, brief

WAITING = ("_local_scalar_dense", "nonzero", "masked_select", "lift_fresh", "is_nonzero", "equal")


class Trace(TorchDispatchMode):
    """Each operation with its plain arguments, and the tensors that are read before any operation made them."""

    def __init__(self):
        super().__init__()
        self.steps, self.made, self.given = [], {}, {}

    def __torch_dispatch__(self, operation, _, args=(), kwargs=None):
        leaves = tree_leaves((args, {key: value for key, value in (kwargs or {}).items() if key != "lr"}))
        self.steps.append((operation.name(), *(x.shape if torch.is_tensor(x) else x for x in leaves)))
        self.given |= {place: x for place, x in places(leaves).items() if place not in self.made}
        result = operation(*args, **kwargs or {})
        self.made |= {place: x for place, x in places(tree_leaves(result)).items() if place not in self.given}
        return result


def places(values):
    return {x.untyped_storage().data_ptr(): x for x in values if torch.is_tensor(x) and x.numel()}


@pytest.mark.parametrize(("config", "discrete"), ALONE + PIPELINES)
def test_updates_of_one_phase_do_the_same_to_the_same_memory_and_wait_for_nothing(monkeypatch, config, discrete):
    tick, traces = Module._tick, defaultdict(list)

    def traced(module, batch):
        kind = type(module), module.phase
        if module.global_step % 25 > 5:
            return tick(module, batch)
        with Trace() as trace:
            metrics = tick(module, batch)
        kept = {place: x for place, x in trace.given.items() if place not in places(batch.tensors)}
        traces[kind].append((trace.steps, kept))
        return metrics

    monkeypatch.setattr(Module, "_tick", traced)
    cfrl.fit(config, settings=brief(config, discrete, 60) | {"data.batch_size": 16})
    assert max(map(len, traces.values())) > 2
    for _, *replayed in traces.values():
        for steps, kept in replayed:
            assert [name for name, *_ in steps if name.removeprefix("aten::") in WAITING] == []
            assert (steps, set(kept)) == (replayed[0][0], set(replayed[0][1]))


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
