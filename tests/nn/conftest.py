import pytest


@pytest.fixture
def no_kernels(monkeypatch):
    """Make the CPU run the code that other devices run."""
    for module in ("buckets", "geometric"):
        monkeypatch.setattr(f"plackett.nn.{module}.suits_kernels", lambda values: False)
