"""Rankings in a form that tests can compare, and files typed in line."""

import io
import shlex
from collections import Counter

import click
import pytest

import plackett as pk
from plackett.cli.input_options import input_options
from plackett.rankings.arrays import MIDDLE, OPENS, TAIL


def spelled(data):
    """Each ranking as `a > b=c > [d e] > (f g)`: a tie, a middle and a tail."""
    arrays = data._arrays.with_everything_listed(purpose="a test")
    rankings = []
    for start, stop in zip(arrays.offsets, arrays.offsets[1:], strict=False):
        groups = []
        for item, mark in zip(arrays.entries[start:stop], arrays.marks[start:stop], strict=True):
            if mark == OPENS or (mark in (TAIL, MIDDLE) and groups[-1][0] != mark):
                groups.append((mark, []))
            groups[-1][1].append(str(data.items[item]))
        forms = {OPENS: ("", "=", ""), MIDDLE: ("[", " ", "]"), TAIL: ("(", " ", ")")}
        parts = [forms[m][0] + forms[m][1].join(sorted(g)) + forms[m][2] for m, g in groups]
        rankings.append(" > ".join(parts))
    return rankings


def tally(data):
    """The total weight of each distinct ranking."""
    totals = Counter()
    for ranking, weight in zip(spelled(data), data.weights, strict=True):
        totals[ranking] += weight
    return totals


def options_of(flags):
    """What the command line makes of these flags, for `pk.read`."""
    command = click.command()(input_options(lambda **options: options))
    return command.main(shlex.split(flags), standalone_mode=False)


def warned(data):
    return " ".join(found.message for found in data.notes if found.warning)


def typed(text, **options):
    """Read a file whose lines are separated by ` / `."""
    content = text.replace(" / ", "\n").encode() if isinstance(text, str) else text
    return pk.read(io.BytesIO(content), **options)


def refusal(text, **options):
    with pytest.raises(pk.PlackettError) as caught:
        typed(text, **options)
    return str(caught.value)


def note(data, code):
    (message,) = (found.message for found in data.notes if found.code == code)
    return message
