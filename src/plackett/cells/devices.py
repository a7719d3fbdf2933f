"""The check of `--device`."""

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
