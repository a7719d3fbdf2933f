"""The names, signatures, flags and JSON keys that programs may rely on."""

import ast
import dataclasses
import inspect
import json
import tempfile
import warnings
from importlib import import_module
from pathlib import Path

import click
import polars as pl
import pytest
from click.testing import CliRunner

import plackett as pk
from plackett.cli.main import main
from tests.dynamics.examples import matches
from tests.note_codes import codes_in_source
from tests.raters.examples import VERBS, two_camps

PINNED = Path(__file__).with_name("public_surface.txt")


def parameters(name, function):
    """A line for each, so that a new keyword adds a line and changes none."""
    yield f"{name}()"
    found = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, parameter in enumerate(found):
        default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
        kind = parameter.kind.description.replace("positional or keyword", f"position {place}")
        yield f"{name}({parameter.name}{default}) {kind}"


def python_names(prefix, module):
    for name in module.__all__:
        value, name = getattr(module, name), f"{prefix}.{name}"
        if inspect.ismodule(value):
            yield from python_names(name, value)
        elif not inspect.isclass(value):
            yield from parameters(name, value)
        elif issubclass(value, Exception):
            yield f"{name} is a {value.__base__.__name__}"
        else:
            yield from members(name, value)


def members(name, kind):
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    if not fields or not kind.__dataclass_params__.init:
        yield from parameters(name, kind)
    for member in {*dir(kind), *(field.name for field in fields)}:
        if not member.startswith("_"):
            value = getattr(kind, member, None)
            is_method = inspect.isfunction(value) or inspect.ismethod(value)
            yield from parameters(f"{name}.{member}", value) if is_method else [f"{name}.{member}"]


def flags(prefix, command):
    for option in command.params:
        for spelling in (*option.opts, *option.secondary_opts):
            yield f"{prefix} {spelling}"
            yield from (
                f"{prefix} {spelling} {value}" for value in getattr(option.type, "choices", ())
            )
    if isinstance(command, click.Group):
        for name in command.list_commands(None):
            yield from flags(f"{prefix} {name}", command.get_command(None, name))


def keys(prefix, value):
    if isinstance(value, list):
        for member in value:
            yield from keys(f"{prefix}[]", member)
    elif isinstance(value, dict):
        for key, member in value.items():
            if not str(key).isdecimal():
                yield f"{prefix}.{key}"
                yield from keys(f"{prefix}.{key}", member)


def json_keys():
    rows = [("a", "b", winner, side) for winner in ("left", "right", "tie") for side in "xy"]
    rows += [(right, left, winner, side) for left, right, winner, side in rows]
    data = pk.read(pl.DataFrame(rows * 4, ["left", "right", "winner", "side"], orient="row"))
    results = [
        pk.fit(data, order_effect=True),
        pk.fit(data, model="geometric"),
        pk.fit_by(data, "side"),
        pk.check(data),
        pk.compare(data),
        pk.sample(data, model="geometric", draws=50),
        pk.bounds(data),
        pk.design(4, size=2, n_rankings=6),
        pk.budget(6, target_error=0.5),
        pk.experiment(**SMALL_EXPERIMENT),
        history := pk.track(pk.read(matches()), time="date"),
        test := pk.backtest(pk.read(matches()), time="date", every="6mo"),
    ]
    for name, verb in VERBS.items():
        results.append(result := verb(pk.read(two_camps()), rater="rater"))
        for method in (
            "raters",
            *{"segments": ["candidates"], "tree": ["splits", "leaves"]}.get(name, ()),
        ):
            columns = getattr(result, method)().columns
            yield from (f"table {type(result).__name__}.{method}.{column}" for column in columns)
    frames = {"History.paths": history.paths(), "History.changes": history.changes()}
    for name, frame in (frames | {"Backtest.forecasts": test.forecasts()}).items():
        yield from (f"table {name}.{column}" for column in frame.columns)
    for result in results:
        name = type(result).__name__
        yield from keys(f"json {name}", result.to_dict())
        yield from (f"table {name}.{column}" for column in result.table().columns)
    fit, posterior = results[0], results[5]
    yield from (f"table Fit.predict.{column}" for column in fit.predict(["a", "b"]).columns)
    for column in posterior.rank_probabilities().columns:
        yield f"table Posterior.rank_probabilities.{column}"
    with tempfile.TemporaryDirectory() as folder:
        fit.save(saved := f"{folder}/fit.plackett")
        printed = CliRunner().invoke(main, ["predict", saved, "--items", "a,b", "--format", "json"])
    yield from keys("json predict", json.loads(printed.stdout))


SMALL_EXPERIMENT = {"items": 16, "runs": 1}


def surface():
    lines = {*python_names("plackett", pk), *flags("$ plackett", main), *json_keys()}
    lines |= {f"note {code}" for code in codes_in_source()}
    for name in ("plackett.nn", "plackett.cells"):
        lines |= set(python_names(name, import_module(name)))
    return lines


def test_nothing_public_is_lost_or_added_unawares():
    pytest.importorskip("torch")
    pytest.importorskip("anndata")
    pinned, found = set(PINNED.read_text().splitlines()), surface()
    assert not pinned - found, "these were released, and must keep working"
    assert not found - pinned, "if these are meant to be public, run this module to pin them"


def test_type_checkers_see_every_public_name():
    tree = ast.parse(Path(pk.__file__).read_text())
    declared = {node.asname for node in ast.walk(tree) if isinstance(node, ast.alias)}
    assert declared - {None} == set(pk.__all__)


if __name__ == "__main__":
    warnings.simplefilter("ignore", pk.PlackettWarning)
    lines = surface() | set(PINNED.read_text().splitlines() if PINNED.exists() else ())
    PINNED.write_text("".join(f"{line}\n" for line in sorted(lines)))
