"""arena-rank as a peer. It pins its own NumPy and JAX, so it runs in an environment of its own.

    python -m venv .venv-arena && .venv-arena/bin/pip install arena-rank pyarrow

`ARENA_RANK_PYTHON` names another interpreter. That interpreter runs this file as a script, so
nothing here imports plackett.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

_USUAL_PYTHON = Path(__file__).parents[1] / ".venv-arena" / "bin" / "python"


def arena_rank(votes: Path, covariates: Sequence[str] = (), *, repeats: int = 2) -> dict[str, Any]:
    """Time arena-rank, warm, from a pandas frame to ratings with sandwich intervals.

    `votes` is a Parquet file with `model_a`, `model_b` and `winner`, and `NAME_a` and `NAME_b` for
    each covariate. The result has the least `seconds` of the runs; `ratings`, each model's centred
    Elo rating, and `errors`, its standard error; `coefficients` in log-odds for one unit; and
    `version`. Its solver stops a little short of the maximum, so `settled_ratings` are those of
    a further run, not timed, that goes on to the end.
    """
    python = Path(os.environ.get("ARENA_RANK_PYTHON", _USUAL_PYTHON))
    if not python.exists():
        raise FileNotFoundError(
            f"{python} does not exist; install arena-rank and pyarrow in a virtual environment "
            "of their own, and name its interpreter in ARENA_RANK_PYTHON"
        )
    command = [python, __file__, votes, str(repeats), *covariates]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def _measure(votes: str, repeats: int, covariates: list[str]) -> dict[str, Any]:
    from importlib.metadata import version

    import numpy as np
    import pandas as pd
    from arena_rank.models.bradley_terry import BradleyTerry
    from arena_rank.models.contextual_bradley_terry import ContextualBradleyTerry
    from arena_rank.utils.data_utils import ContextualPairDataset, PairDataset

    frame = pd.read_parquet(votes)
    for name in covariates:
        frame[name] = frame[f"{name}_a"] - frame[f"{name}_b"]
    count = len({*frame["model_a"].unique(), *frame["model_b"].unique()})
    # What it keeps compiled belongs to the model object, so one object serves every run; it
    # compiles its solver's loop in every fit. Its ridge, reweighting and centring of differences
    # are off: each would change what is estimated.
    model = (
        ContextualBradleyTerry(count, len(covariates), reg=0.0, hessian_reg=1e-9)
        if covariates
        else BradleyTerry(count)
    )
    zeros = dict(model.params)

    def rate(start: dict[str, Any]) -> tuple[list[str], dict[str, Any]]:
        if covariates:
            dataset = ContextualPairDataset.from_pandas(
                frame, covariates, reweighted=False, normalize_features=False
            )
        else:
            dataset = PairDataset.from_pandas(frame, reweighted=False)
        model.params, model.fitted = dict(start), False
        found = model.compute_ratings_and_cis(dataset)
        # Copying waits for JAX, which otherwise returns before it has finished.
        return found.pop("competitors"), {key: np.array(value) for key, value in found.items()}

    times = []
    for _ in range(repeats + 1):
        began = time.perf_counter()
        names, found = rate(zeros)
        times.append(time.perf_counter() - began)
    model.ftol = 1e-15
    settled = rate(model.params)[1]

    def centred(result: dict[str, Any]) -> dict[str, float]:
        ratings = result["ratings"] - result["ratings"].mean() + 1000
        return dict(zip(names, ratings.tolist(), strict=True))

    return {
        "version": version("arena-rank"),
        "seconds": min(times[1:]),
        "ratings": centred(found),
        "settled_ratings": centred(settled),
        "errors": dict(zip(names, np.sqrt(found["variances"]).tolist(), strict=True)),
        "coefficients": dict(zip(covariates, map(float, found.get("coeffs", ())), strict=True)),
    }


if __name__ == "__main__":
    print(json.dumps(_measure(sys.argv[1], int(sys.argv[2]), sys.argv[3:])))
