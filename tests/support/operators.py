"""What a training step asks of its device, counted with no GPU."""

import os
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from unittest.mock import patch

import torch
from accelerate.state import AcceleratorState
from torch.utils._python_dispatch import TorchDispatchMode

from scenemate.models.training import loop, start
from scenemate.models.training.trainable import model_to_train

aten = torch.ops.aten
FREE = aten.empty, aten.empty_like, aten.empty_strided, aten._unsafe_view  # like views, they launch nothing


class Operators(TorchDispatchMode):
    """`calls` are those that compute. `waits` are where a GPU's host would wait: it reads a tensor, or copies one over
    in the blocking way. Those show only on torch's `meta` device, whose tensors have no values and so read as 1."""

    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        options, kind = options or {}, operator.overloadpacket
        first = arguments[0] if arguments else None
        is_meta = isinstance(first, torch.Tensor) and first.is_meta
        target = options.get("device") if kind is aten._to_copy else None
        self.counts["calls"] += not (operator.is_view or kind in FREE)
        if "scaled_dot_product" in kind.__name__ and "backward" not in kind.__name__:
            self.counts["attention" if options.get("attn_mask") is None else "masked attention"] += 1
        if is_meta and kind is aten._local_scalar_dense:
            self.counts["waits"] += 1
            return True if first.dtype is torch.bool else 1.0
        if is_meta and target and target.type == "cpu":
            self.counts["waits"] += 1
            return torch.ones(first.shape, dtype=options.get("dtype", first.dtype))
        if target and target.type == "meta" and not is_meta:
            self.counts["waits"] += not options.get("non_blocking")
        return operator(*arguments, **options)

    def tensor(self, made, *arguments, **options):
        """For `torch.tensor`, which copies its values to a device without an operator."""
        result = made(*arguments, **options)
        self.counts["waits"] += result.is_meta
        return result


class CountedError(Exception):
    pass


def second_step(dataset, run, settings, device="cpu"):
    """The counts of a run's second step; the first also sets the optimizer up. `meta` needs a CPU run's latents."""
    operators = Operators()

    def report(done, *_):
        if done == 2:
            raise CountedError
        if device != "meta":
            stack.enter_context(operators)  # only now, since counting is slow
        operators.counts.clear()

    @contextmanager
    def progress_bar(*_):
        yield report

    def loaded(*arguments):
        model = model_to_train(*arguments)
        # Not before: loading uses `with torch.device(...)`, which knows `torch.tensor` by its identity.
        stack.enter_context(patch.object(torch, "tensor", partial(operators.tensor, torch.tensor)))
        if device == "meta":
            stack.enter_context(operators)
        return model

    AcceleratorState._reset_state(True)
    with ExitStack() as stack, suppress(CountedError):
        stack.callback(AcceleratorState._reset_state, True)
        stack.enter_context(patch.dict(os.environ, ACCELERATE_TORCH_DEVICE=device))
        stack.enter_context(patch.object(loop, "progress_bar", progress_bar))
        if device == "meta":  # which has no fused optimizer; this one reads its count of steps on the host
            stack.enter_context(patch.dict(loop.OPTIMIZERS, adamw=partial(torch.optim.AdamW, foreach=True)))
        stack.enter_context(patch.object(start, "model_to_train", loaded))
        start.run_training(dataset, run, settings, resume=True)
    return operators.counts
