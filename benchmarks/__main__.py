"""Run every benchmark of speed and memory, and write the table of current figures."""

import platform
import warnings
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from benchmarks.measure import Figure, in_new_process, show
from plackett import PlackettWarning
from plackett.support.threads import available_cores

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
MARKER = "<!-- `make bench` writes everything below this line. -->"
MODULES = (
    "peers",
    "growth",
    "startup",
    "reading",
    "geometric",
    "davidson",
    "bootstrap",
    "sampling",
    "covariates",
    "sums",
    "raters",
    "dated",
    "planning",
    "cells",
    "shards",
)
PACKAGES = ("numpy", "numba", "polars", "pandas", "torch", "choix", "evalica")


def _figures(module: str) -> list[Figure]:
    warnings.simplefilter("ignore", PlackettWarning)
    return list(import_module(f"benchmarks.{module}").run())


def _machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    packages = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    return (
        f"Measured on {available_cores()} cores of an {(names or [platform.machine()])[0]}, "
        f"with Python {platform.python_version()}, {packages}."
    )


def main() -> None:
    figures: list[Figure] = []
    for module in MODULES:
        # Each in a process of its own, so that none inherits another's threads or memory.
        found, _ = in_new_process(_figures, module)
        show(found)
        figures += found
    verdicts = {True: "met", False: "**missed**", None: ""}
    rows = [f"| {f.work} | {f.measured} | {f.target} | {verdicts[f.met]} |" for f in figures]
    table = "\n".join(["| Work | Measured | Target | |", "|---|---|---|---|", *rows])
    PAGE.write_text(f"{PAGE.read_text().split(MARKER)[0]}{MARKER}\n\n{_machine()}\n\n{table}\n")


if __name__ == "__main__":
    import_module("benchmarks.__main__").main()  # By name, so that child processes can import it.
