"""In a forked process every call gives its result, or says at once to use spawn."""

import faulthandler
import multiprocessing
import pickle
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import plackett as pk

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]

WORK = {
    "fit": lambda given: pk.fit(given.data).to_dict(),
    "a pickled fit": lambda given: pickle.loads(pickle.dumps(given.fit)).to_dict(),
    "pickled rankings": lambda given: pk.fit(pickle.loads(given.pickled)).to_dict(),
    "load": lambda given: pk.load(given.folder / "fit").to_dict(),
    "print": lambda given: (str(given.fit), given.fit._repr_html_()),
    "predict": lambda given: given.fit.predict(["a", "b"]).rows(),
    "sample": lambda given: pk.sample(given.data, draws=20).rank_probabilities().rows(),
    "check": lambda given: pk.check(given.data).to_dict(),
    "compare": lambda given: pk.compare(given.data).table().rows(),
    "bounds": lambda given: pk.bounds(given.data).table().rows(),
    "design": lambda given: pk.design(6, n_rankings=6).table().rows(),
    "simulate": lambda given: pk.simulate({"a": 1, "b": 0}, [["a", "b"]]).to_frame().rows(),
}
REFUSED = {
    "read": lambda given: pk.read(given.folder / "votes.csv"),
    "shards": lambda given: pk.fit(pk.read(str(given.folder / "vote*.csv"))),
    "write": lambda given: pk.write(given.data, given.folder / "written.csv"),
    "to_frame": lambda given: given.data.to_frame(),
    "cluster": lambda given: pk.fit(given.data, cluster="day"),
    "features": lambda given: pk.fit(given.data, features=given.features),
    "fit_by": lambda given: pk.fit_by(given.data, "day"),
    "track": lambda given: pk.track(given.data, time="day"),
    "backtest": lambda given: pk.backtest(given.data, time="day"),
    "a history's paths": lambda given: given.history.paths(),
    "a history's table": lambda given: given.history.to_dict(),
    "report": lambda given: given.fit.report(given.folder / "report.html"),
    "leaderboard": lambda given: pk.plot.leaderboard(given.fit),
    "calibration": lambda given: pk.plot.calibration(given.fit),
    "budget": lambda given: pk.budget(6, target_error=0.5, sizes=[2]).plot(),
    "pickling rankings": lambda given: pickle.dumps(given.data),
    "pickling a check": lambda given: pickle.dumps(pk.check(given.data)),
}


@pytest.fixture(scope="module")
def given(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("forks"), np.random.default_rng(0)
    pairs = np.array([rng.permutation(list("abc"))[:2] for _ in range(200)])
    votes = {"winner": pairs[:, 0], "loser": pairs[:, 1], "day": rng.integers(2, size=200)}
    pl.DataFrame(votes).write_csv(folder / "votes.csv")
    data = pk.read(folder / "votes.csv")
    (fit := pk.fit(data)).save(folder / "fit")
    features = pl.DataFrame({"item": list("abc"), "size": [1, 2, 4]})
    return SimpleNamespace(
        folder=folder,
        data=data,
        pickled=pickle.dumps(data),
        fit=fit,
        features=features,
        history=pk.track(data, time="day", drift=1, initial_sd=1),
    )


def in_a_fork(call, given):
    context = multiprocessing.get_context("fork")
    results = context.SimpleQueue()

    def run():
        faulthandler.dump_traceback_later(60, exit=True, file=sys.__stderr__)
        try:
            results.put(call(given))
        except pk.PlackettError as error:
            results.put(str(error))

    (child := context.Process(target=run)).start()
    child.join()
    assert child.exitcode == 0
    return results.get()


@pytest.mark.parametrize("name", WORK)
def test_what_needs_none_of_polars_threads_gives_the_parents_result(name, given):
    assert WORK[name](given) == in_a_fork(WORK[name], given)


@pytest.mark.parametrize("name", REFUSED)
def test_the_rest_names_spawn(name, given):
    assert 'get_context("spawn")' in in_a_fork(REFUSED[name], given)


def test_only_a_parent_that_has_run_polars_stops_its_children_reading(given):
    script = """
import multiprocessing, sys
import polars as pl
import plackett as pk

def size(path):
    try:
        return len(pk.read(path))
    except pk.PlackettError as error:
        return "spawn" in str(error)

for _ in range(2):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(pool.apply(size, sys.argv[1:]))
    pl.read_csv(sys.argv[1]).sort("day")
"""
    command = [sys.executable, "-c", script, given.folder / "votes.csv"]
    assert subprocess.check_output(command, text=True, timeout=120).split() == ["200", "True"]
