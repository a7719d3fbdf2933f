"""A spoilt saved file gives a result that can be used, or a `PlackettError`.

For a long run: `python -m tests.results.test_fuzzed_files SECONDS [FIRST_SEED]`. With
`NUMBA_BOUNDSCHECK=1` and an empty `NUMBA_CACHE_DIR`, a kernel's stray index fails too.
"""

import io
import json
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from contextlib import suppress
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from random import Random

import numpy as np
import polars as pl
import pytest

import plackett as pk

SAVED = Path(__file__).parents[1] / "saved"
FILES = sorted([*SAVED.glob("*.plackett"), *SAVED.glob("*.model" if find_spec("torch") else "-")])
FILES += sorted([*SAVED.glob("*.history"), *SAVED.glob("*.groups")])
ODD_NUMBERS = [0, 1, -1, 2, 3, 99, 2**31 - 1, 0.5, 1e-300, 1e300, -1e300, np.nan, np.inf]
ODD_VALUES = [*ODD_NUMBERS, 10**30, None, True, "", "x", "\ud800", [], [[]], ["x"], {}, {"x": 1}]
FIELD = {"player": ["Ash", "Yew"], "team": [1, 2], "car": ["c0", "c1"], "surface": "wet", "grid": 0}
DTYPES = ["?", "u1", "i1", "i4", "u8", "f2", "f4", "f8", ">f8", ">i8", "g", "c16", "U2", "M8[s]"]


def spoilt_bytes(content, random):
    at = random.randrange(min(len(content), random.choice([130, 10**9])))  # Often in a header.
    new = random.choice([random.randbytes(1), b"", b"\xff" * 4, b"9" * 12, content[at : at + 40]])
    return content[:at] + new + content[at + random.choice([1, len(new), 10**9]) :]


def spoilt_json(document, random):
    places, words = [], []

    def visit(holder):
        for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
            places.append((holder, key))
            words.append(holder[key])
            if isinstance(holder[key], dict | list):
                visit(holder[key])

    visit(document)
    holder, key = random.choice(places)
    value = json.loads(json.dumps(random.choice(random.choice([ODD_VALUES, ODD_VALUES, words]))))
    if random.random() < 0.75:
        holder[key] = value
    elif isinstance(holder, dict) and random.random() < 0.5:
        holder[str(value)] = holder.pop(key)
    else:
        del holder[key]
    return json.dumps(document).encode()


def spoilt_array(array, random):
    def with_odd_number(places):
        changed = array.flatten()
        changed[places] = np.array(random.choice(ODD_NUMBERS)).astype(array.dtype)
        return changed.reshape(array.shape)

    side = random.randrange(max(array.ndim, 1))
    changes = [
        lambda: with_odd_number(slice(None)),
        *[lambda: with_odd_number(slice(at := random.randint(0, array.size), at + 1))] * 3,
        lambda: array.astype(random.choice(DTYPES)),
        lambda: np.atleast_1d(array).swapaxes(0, side)[1:].swapaxes(0, side),
        lambda: np.atleast_1d(array).repeat(random.choice([0, 2]), side),
        lambda: random.choice([array[None], array[..., None], array.T, array.ravel(), array.sum()]),
        lambda: np.flip(array),
    ]
    with np.errstate(all="ignore"):
        np.save(content := io.BytesIO(), random.choice(changes)())
    return content.getvalue()


def spoil(source, path, random):
    """Mostly under a right checksum, or the zip's own checks would catch nearly everything."""
    if random.random() < 0.1:
        path.write_bytes(spoilt_bytes(source.read_bytes(), random))
        return
    with zipfile.ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = random.choice(["manifest.json", random.choice([*members])])
    if random.random() < 0.15:
        members[name] = spoilt_bytes(members[name], random)
    elif name.endswith(".json"):
        members[name] = spoilt_json(json.loads(members[name]), random)
    else:
        members[name] = spoilt_array(np.load(io.BytesIO(members[name])), random)
    with zipfile.ZipFile(path, "w", random.choice([0, zipfile.ZIP_DEFLATED])) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def uses_of_scores(path, with_report):
    result = pk.load(path)
    field, again = result.items[:2], path.with_name("again")
    yield from (result.to_dict, result.__str__, lambda: result.save(again))
    yield from (lambda: result.contrast(*field), lambda: result.predict(result.items[:3]))
    if isinstance(result, pk.Fit):
        yield lambda: result.head_to_head(*field, order_effect=True)
        yield lambda: result.probability([set(field)])
        yield lambda: result.forecast(pl.DataFrame(FIELD), new_items="average")
        yield lambda: result.effects("car").table()
        yield lambda: result.table(within={"surface": "wet"})
        yield lambda: with_report and result.report(again.with_suffix(".html"))


def uses_of_groups(path, with_report):
    groups, again = pk.load(path), path.with_name("again")
    yield from (groups.to_dict, groups.__str__, lambda: groups.save(again))
    yield lambda: with_report and groups.report(again.with_suffix(".html"))


def uses_of_a_history(path, with_report):
    result = pk.load(path)
    field, again = result.items[:2], path.with_name("again")
    yield from (result.to_dict, result.__str__, lambda: result.save(again))
    yield from (lambda: result.contrast(*field), result.paths, result.changes)
    yield lambda: result.forecast(pl.DataFrame({"left": field[:1], "right": field[1:]}))
    yield lambda: with_report and result.report(again.with_suffix(".html"))


def uses_of_a_cell_model(path, _):
    from anndata import AnnData

    model = pk.cells.VirtualCell.load(path)
    cells = AnnData(np.arange(3.0 * len(model.genes)).reshape(3, -1) % 4)
    cells.var_names = list(map(str, model.genes))
    cells.obs["treatment"] = [*map(str, model.conditions), ""][0]
    yield from (model.__repr__, lambda: model.history, lambda: model.save(path.with_name("again")))
    yield from (lambda: model.embed(cells), lambda: model.sample(cells))


def outcome(seed, folder):
    random, path = Random(seed), folder / "spoilt"
    source = random.choice(FILES)
    spoil(source, path, random)
    uses = {
        ".model": uses_of_a_cell_model,
        ".history": uses_of_a_history,
        ".groups": uses_of_groups,
    }.get(source.suffix, uses_of_scores)
    try:
        with warnings.catch_warnings(action="ignore"):
            for use in uses(path, seed % 100 == 0):
                with suppress(pk.PlackettError):
                    use()
    except pk.PlackettError:
        return "refused"
    return "opened"


@pytest.mark.parametrize("first", [0, 500])
def test_a_spoilt_file_is_refused_or_can_be_used(first, tmp_path):
    outcomes = Counter(outcome(seed, tmp_path) for seed in range(first, first + 500))
    assert outcomes["refused"] > 200 and outcomes["opened"] > 25


def test_a_large_fit_of_sums_without_its_rankings_is_refused(tmp_path):
    with (
        zipfile.ZipFile(SAVED / "fit-3-large.plackett") as whole,
        zipfile.ZipFile(tmp_path / "spoilt", "w") as spoilt,
    ):
        for name in whole.namelist():
            spoilt.writestr(
                name, whole.read(name).replace(b'"rankings": {', b'"rankings": null, "x": {')
            )
    with pytest.raises(pk.PlackettError, match="damaged"):
        pk.load(tmp_path / "spoilt")


if __name__ == "__main__":
    outcomes, end = Counter(), time.monotonic() + float(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        for seed in count(int([*sys.argv, 0][2])):
            try:
                outcomes[outcome(seed, Path(scratch))] += 1
            except Exception:
                outcomes["failed"] += 1
                print(f"seed {seed}: {traceback.format_exc()}", flush=True)
            if time.monotonic() > end:
                break
    print(dict(outcomes))
    sys.exit(outcomes["failed"] > 0)
