"""Checks and conversions of the losses' arguments."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual

from plackett.support.errors import PlackettError

# PyTorch can store these types, but not sort or compare them.
_WIDENED = (torch.bool, torch.uint16, torch.uint32, torch.uint64)


def network_output(name: str, values: object, axes: str) -> Tensor:
    """The differentiable argument, in float32 at least: a long sum overflows half precision."""
    if not isinstance(values, Tensor) or not values.is_floating_point():
        kind = values.dtype if isinstance(values, Tensor) else type(values).__name__
        raise PlackettError(f"{name} is of type {kind}; expected a floating-point tensor")
    require_matrix(name, values, axes)
    return dense(values).to(torch.promote_types(values.dtype, torch.float32))


def widest(values: Tensor) -> Tensor:
    """In float64 where the device has it, for sums in which large terms cancel."""
    return values if values.device.type == "mps" else values.double()


def observed(name: str, values: Any) -> Tensor:
    """Data as a tensor with no gradient, from a tensor, an array, lists or a SciPy matrix.

    It stays on its own device: not every device takes float64 or a sparse tensor.
    """
    if np.ma.is_masked(values):
        raise PlackettError(
            f"{name} is a masked array, whose mask would be lost; give its data, and as mask "
            "the inverse of its mask"
        )
    if hasattr(values, "tocoo"):
        entries = values.tocoo()
        places, data = torch.from_numpy(np.stack(entries.coords)), observed(name, entries.data)
        values = torch.sparse_coo_tensor(
            places, data, entries.shape, device="cpu", check_invariants=False
        )
    elif not isinstance(values, Tensor):
        try:
            # By way of NumPy, Python's floats keep their precision, and so their order.
            values = torch.from_numpy(np.array(values))
        except (TypeError, ValueError) as error:
            raise PlackettError(
                f"{name} is a {type(values).__name__} that is not a matrix of numbers; "
                "give a tensor, an array or a sparse matrix"
            ) from error
    if values.is_complex():
        raise PlackettError(f"{name} is of type {values.dtype}; expected real numbers")
    return values.detach().to(torch.int64 if values.dtype in _WIDENED else values.dtype)


def require_matrix(name: str, values: Tensor, axes: str) -> None:
    if values.ndim != 2:
        raise PlackettError(f"{name} has the shape {tuple(values.shape)}; expected {axes}")


def require_same_shape(name: str, shape: torch.Size, other: str, expected: torch.Size) -> None:
    if shape != expected:
        raise PlackettError(
            f"{name} has the shape {tuple(shape)}; expected that of {other}, {tuple(expected)}"
        )


def broadcast(name: str, values: Tensor, shape: torch.Size) -> Tensor:
    """A value for each entry, from those or from one for each column."""
    if values.shape not in (shape, shape[1:], (1, shape[1])):
        raise PlackettError(
            f"{name} has the shape {tuple(values.shape)}; "
            f"expected {tuple(shape)} or {tuple(shape[1:])}"
        )
    return dense(values).expand(shape)


def broadcast_mask(mask: Any, like: Tensor) -> Tensor:
    """A mask of ones and zeros, for each entry or for each column, as booleans."""
    if not (isinstance(mask, Tensor) and mask.dtype == torch.bool):
        mask = dense(observed("mask", mask))
        if ((mask != 0) & (mask != 1)).any():
            raise PlackettError("mask holds a value other than 0 and 1; mark what counts with True")
    return broadcast("mask", mask.to(like.device, torch.bool), like.shape)


def dense(values: Tensor) -> Tensor:
    return values if values.layout == torch.strided else values.to_dense()


def suits_kernels(values: Tensor) -> bool:
    """Whether these are plain numbers on the CPU, which no transform of `torch.func` follows."""
    return (
        values.is_cpu
        and type(values) in (Tensor, torch.nn.Parameter)
        and not torch._C._are_functorch_transforms_active()
        and unpack_dual(values).tangent is None
    )
