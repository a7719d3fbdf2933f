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
QUESTIONS = {
    "How fast is a fit, beside other tools?": ("peers", "covariates", "startup"),
    "How does it grow with the data?": ("growth", "large_errors", "proportion"),
    "What do ties, resampling and sampling cost?": (
        "geometric",
        "davidson",
        "bootstrap",
        "sampling",
    ),
    "What do teams and time cost?": ("sums", "dated"),
    "What do models of raters cost?": ("raters",),
    "How fast are files read?": ("reading", "shards"),
    "What does planning cost?": ("planning",),
    "What do the losses and the cell model cost?": ("cells",),
}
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
    lines = [_machine()]
    for question, modules in QUESTIONS.items():
        lines += ["", f"## {question}", "", "| Work | Measured |", "|---|---|"]
        for module in modules:
            # Each in a process of its own, so that none inherits another's threads or memory.
            found, _ = in_new_process(_figures, module)
            show(found)
            lines += [f"| {figure.work} | {figure.measured} |" for figure in found]
    PAGE.write_text("\n".join([PAGE.read_text().split(MARKER)[0] + MARKER, "", *lines, ""]))


if __name__ == "__main__":
    import_module("benchmarks.__main__").main()  # By name, so that child processes can import it.
