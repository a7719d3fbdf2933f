"""Scores with honest uncertainty from rankings, and what to compare next.

Names are imported on first use, so that `import plackett` and `plackett --help` stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plackett.api import plot as plot
    from plackett.api.backtest import backtest as backtest
    from plackett.api.bounds import bounds as bounds
    from plackett.api.budget import budget as budget
    from plackett.api.check import check as check
    from plackett.api.compare import compare as compare
    from plackett.api.design import design as design
    from plackett.api.experiment import experiment as experiment
    from plackett.api.fit import fit as fit
    from plackett.api.fit_by import fit_by as fit_by
    from plackett.api.load import load as load
    from plackett.api.read import read as read
    from plackett.api.reliability import reliability as reliability
    from plackett.api.respondents import respondents as respondents
    from plackett.api.sample import sample as sample
    from plackett.api.segments import segments as segments
    from plackett.api.simulate import simulate as simulate
    from plackett.api.track import track as track
    from plackett.api.tree import tree as tree
    from plackett.api.write import write as write
    from plackett.distributed.shards import Shards as Shards
    from plackett.rankings.container import Rankings as Rankings
    from plackett.rankings.weak_orders import WeakOrder as WeakOrder
    from plackett.results.check import Check as Check
    from plackett.results.comparison import Comparison as Comparison
    from plackett.results.contrast import Contrast as Contrast
    from plackett.results.contrast import HeadToHead as HeadToHead
    from plackett.results.dated.backtest import Backtest as Backtest
    from plackett.results.dated.history import History as History
    from plackett.results.fit import Fit as Fit
    from plackett.results.groups import GroupFits as GroupFits
    from plackett.results.planning.bounds import Bounds as Bounds
    from plackett.results.planning.budget import Budget as Budget
    from plackett.results.planning.design import Design as Design
    from plackett.results.planning.experiment import Experiment as Experiment
    from plackett.results.posterior import Posterior as Posterior
    from plackett.results.raters.reliability import Reliability as Reliability
    from plackett.results.raters.respondents import Respondents as Respondents
    from plackett.results.raters.segments import Segments as Segments
    from plackett.results.raters.tree import Tree as Tree
    from plackett.support.errors import PlackettError as PlackettError
    from plackett.support.errors import PlackettWarning as PlackettWarning
    from plackett.support.notes import Note as Note

__version__ = "0.1.0"

import_module("plackett.support.forks")  # At once, to see a fork that precedes the first call.

_HOMES = {
    "Backtest": "results.dated.backtest",
    "Bounds": "results.planning.bounds",
    "Budget": "results.planning.budget",
    "Check": "results.check",
    "Comparison": "results.comparison",
    "Contrast": "results.contrast",
    "Design": "results.planning.design",
    "Experiment": "results.planning.experiment",
    "Fit": "results.fit",
    "GroupFits": "results.groups",
    "HeadToHead": "results.contrast",
    "History": "results.dated.history",
    "Note": "support.notes",
    "PlackettError": "support.errors",
    "PlackettWarning": "support.errors",
    "Posterior": "results.posterior",
    "Rankings": "rankings.container",
    "Reliability": "results.raters.reliability",
    "Respondents": "results.raters.respondents",
    "Segments": "results.raters.segments",
    "Shards": "distributed.shards",
    "Tree": "results.raters.tree",
    "WeakOrder": "rankings.weak_orders",
    "backtest": "api.backtest",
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
    "reliability": "api.reliability",
    "respondents": "api.respondents",
    "sample": "api.sample",
    "segments": "api.segments",
    "simulate": "api.simulate",
    "tree": "api.tree",
    "track": "api.track",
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
