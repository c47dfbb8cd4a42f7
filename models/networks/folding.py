"""Work that a network would repeat in every call, done once when it is loaded."""

from itertools import pairwise
from typing import Any

import torch
from torch.nn.utils import fuse_conv_bn_weights

EPSILON = 1e-5  # of DETR's frozen batch norms


def fold_batch_norms(network: Any) -> None:
    """Each frozen batch norm goes into the convolution before it. They took a third of DETR's time."""
    for parent in list(network.modules()):
        for (_, before), (name, norm) in pairwise(list(parent.named_children())):
            if isinstance(before, torch.nn.Conv2d) and type(norm).__name__.endswith("FrozenBatchNorm2d"):
                before.weight, before.bias = fuse_conv_bn_weights(
                    before.weight, before.bias, norm.running_mean, norm.running_var, EPSILON, norm.weight, norm.bias
                )
                setattr(parent, name, torch.nn.Identity())


def shorten_products(network: torch.nn.Module, dtype: torch.dtype) -> None:
    """Keep the linear layers' weights in the float that autocast would turn them into."""
    for module in network.modules():
        if isinstance(module, torch.nn.Linear):
            module.to(dtype)
