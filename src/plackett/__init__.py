"""Scores with honest uncertainty from rankings, and what to compare next.

Names are imported on first use, so that `import plackett` and `plackett --help` stay quick.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "Bounds": "results.bounds",
    "Budget": "results.budget",
    "Check": "results.check",
    "Comparison": "results.comparison",
    "Contrast": "results.contrast",
    "Design": "results.design",
    "Experiment": "results.experiment",
    "Fit": "results.fit",
    "GroupFits": "results.groups",
    "HeadToHead": "results.contrast",
    "Note": "support.notes",
    "PlackettError": "support.errors",
    "PlackettWarning": "support.errors",
    "Posterior": "results.posterior",
    "Rankings": "rankings.container",
    "Shards": "distributed.shards",
    "WeakOrder": "rankings.weak_orders",
    "bounds": "api.bounds",
    "budget": "api.budget",
    "check": "api.check",
    "compare": "api.compare",
    "design": "api.design",
    "experiment": "api.experiment",
    "fit": "api.fit",
    "fit_by": "api.fit_by",
    "load": "api.load",
    "read": "api.read",
    "sample": "api.sample",
    "simulate": "api.simulate",
    "write": "api.write",
}

__all__ = [*_HOMES, "plot"]


def __getattr__(name: str) -> Any:
    if name in ("cells", "nn"):
        return import_module(f"plackett.{name}")
    if name == "plot":
        return import_module("plackett.api.plot")
    if name not in _HOMES:
        raise AttributeError(f"module 'plackett' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"plackett.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return list(__all__)
