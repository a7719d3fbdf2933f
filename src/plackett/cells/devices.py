"""The check of `--device`, and keeping the model apart from PyTorch's global state."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from plackett.support.errors import PlackettError
from plackett.support.text import listing, quoted


def usable_device(name: str | torch.device) -> torch.device:
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    usable = ["cpu"]
    if accelerator is not None:
        numbers = range(torch.accelerator.device_count())
        usable += [accelerator.type, *(f"{accelerator.type}:{number}" for number in numbers)]
    if str(name).lower() not in usable:
        raise PlackettError(
            f"--device is {quoted(name)}, which PyTorch cannot use here; "
            f"expected {listing(usable, joiner='or')}"
        )
    return torch.device(str(name).lower())


@contextmanager
def default_modes() -> Iterator[None]:
    """Set aside the caller's autocast, inference mode and default device."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    with ExitStack() as stack:
        stack.enter_context(torch.inference_mode(False))
        for kind in ["cpu"] if accelerator is None else ["cpu", accelerator.type]:
            stack.enter_context(torch.autocast(kind, enabled=False))
        if not torch.empty(0).is_cpu:  # Setting a default device slows every operation.
            stack.enter_context(torch.device("cpu"))
        yield


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed the global generators, which dropout and new layers use, and restore them after."""
    on_cpu = device.type == "cpu"
    # manual_seed reaches every accelerator, so all of them are restored or none is touched.
    accelerators = range(0 if on_cpu else torch.accelerator.device_count())
    with torch.random.fork_rng(accelerators, device_type=device.type):
        (torch.default_generator.manual_seed if on_cpu else torch.manual_seed)(seed)
        yield
