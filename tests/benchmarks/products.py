"""The time that an update's matrix products take with nothing round them."""

from collections import Counter
from functools import partial
from timeit import repeat

import torch
from torch.utils._python_dispatch import TorchDispatchMode


class Products(TorchDispatchMode):
    """Counts the products that are made inside it, as (rows, inputs, outputs)."""

    def __init__(self):
        super().__init__()
        self.shapes = Counter()

    def __torch_dispatch__(self, operation, _, args=(), kwargs=None):
        name = operation.name().partition("::")[2]
        if name in ("mm", "addmm", "bmm", "baddbmm"):
            left, right = args[-2:]
            self.shapes[*left.shape[-2:], right.shape[-1]] += left.shape[:-2].numel()
        elif name == "_linear_pointwise":
            self.shapes[*args[0].shape, len(args[1])] += 1
        return operation(*args, **kwargs or {})

    def seconds(self):
        return sum(count * fastest(*shape) for shape, count in self.shapes.items())


def fastest(rows, inputs, outputs):
    """By the faster of MKL and oneDNN, on operands that are in cache and in the best layout."""
    x, weight = torch.randn(rows, inputs), torch.randn(outputs, inputs)
    onednn = partial(torch.ops.mkldnn._linear_pointwise, x, weight, None, "none", [], "")
    return min(sorted(repeat(way, number=3, repeat=5))[2] / 3 for way in (partial(torch.mm, x, weight.T), onednn))
