"""A small fit as a whole process."""

import compileall
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

import plackett
from benchmarks.measure import DATA, Figure, seconds, show

FIT = [sys.executable, "-m", "plackett", "fit", str(DATA / "nascar-83.csv")]
# Exactly the libraries that this fit loads.
LIBRARIES = "click, numba, numpy, polars, scipy.linalg, scipy.sparse.csgraph, scipy.special"


def _run(command: list[str], **variables: str) -> str:
    environment = os.environ | variables
    return subprocess.run(
        command, check=True, capture_output=True, text=True, env=environment
    ).stderr


def run() -> Iterator[Figure]:
    compileall.compile_dir(plackett.__path__[0], quiet=1)  # as installing it does
    own = seconds(lambda: _run(FIT), repeats=7)
    imports = seconds(lambda: _run([sys.executable, "-c", f"import {LIBRARIES}"]), repeats=7)
    yield Figure(
        "`plackett fit` on NASCAR, as a whole process",
        f"{own / imports:.2f} times importing its libraries ({own:.2f} s, {imports:.2f} s)",
        "at most 1.5",
        own / imports <= 1.5,
    )
    with tempfile.TemporaryDirectory() as cache:
        said = []
        first = seconds(
            lambda: said.append(_run(FIT, NUMBA_CACHE_DIR=cache)), repeats=1, warm=False
        )
    yield Figure(
        "The same on its first run",
        f"{first:.1f} s",
        "under 8 s; says that it is compiling",
        first < 8 and "Compiling" in said[0],
    )


if __name__ == "__main__":
    show(run())
