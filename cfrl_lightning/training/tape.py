"""The CPU's counterpart of a CUDA graph. In a small network, autograd and Python cost more than the arithmetic."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only


class Tape(TorchDispatchMode):
    """Notes each kernel that runs inside it, so as to run them again on the same memory.

    Views need no replay, because they still show that memory.
    """

    def __init__(self) -> None:
        super().__init__()
        self.kernels: list[Callable[[], object]] = []

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        if not (func.is_view or func in _IDLE or torch.Tag.inplace_view in func.tags):
            # Aliases keep their shapes whatever is done to the originals, and hold no autograd graph.
            args, kwargs, kept = tree_map_only(Tensor, Tensor.detach, (args, kwargs or {}, result))
            if func._schema.is_mutable:
                self.kernels.append(partial(func._op, *args, **kwargs))
            elif isinstance(kept, Tensor) and (writer := _writer(func)):
                self.kernels.append(partial(writer[0], *args, **kwargs, **{writer[1]: kept}))
            else:
                self.kernels.append(partial(_overwrite, tree_leaves(kept), partial(func._op, *args, **kwargs)))
        return result

    def replay(self) -> None:
        with torch._C._AutoDispatchBelowADInplaceOrView():
            for kernel in self.kernels:
                kernel()


_IDLE = {torch.ops.aten._unsafe_view.default, torch.ops.aten.empty.memory_format, torch.ops.aten.empty_like.default}


@cache
def _writer(func: Any) -> tuple[Callable[..., Tensor], str] | None:
    """The form of a kernel that writes its result into a given tensor, and that argument's name."""
    inputs = [(argument.name, argument.type) for argument in func._schema.arguments]
    if "reduction" in dict(inputs):  # A loss resizes that tensor on the way.
        return None
    for name in func.overloadpacket.overloads():
        *others, last = (form := getattr(func.overloadpacket, name))._schema.arguments or [None]
        if last is not None and last.is_out and [(argument.name, argument.type) for argument in others] == inputs:
            return form._op, last.name
    return None


def _overwrite(results: list[Tensor | None], kernel: Callable[[], Any]) -> None:
    fresh = kernel()
    for old, new in zip(results, [fresh] if isinstance(fresh, Tensor) else fresh, strict=True):
        if old is not None:
            old.copy_(new)
