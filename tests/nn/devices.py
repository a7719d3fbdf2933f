"""The devices that tests run on: the CPU, and a GPU where there is one."""

import os
from contextlib import contextmanager

import pytest
import torch

# Deterministic mode asks for this, and cuBLAS reads it once.
os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")

_GPU = torch.accelerator.current_accelerator(check_available=True)
DEVICES = ["cpu", _GPU.type if _GPU else pytest.param("gpu", marks=pytest.mark.skip("no GPU"))]


@contextmanager
def deterministic():
    before = torch.are_deterministic_algorithms_enabled()
    torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(before)
