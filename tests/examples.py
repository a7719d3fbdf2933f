"""Small rankings that many tests share."""

import numpy as np

import plackett as pk


def drawn_orderings(scores, size, count, rng):
    """Rows of random sets, ordered by the Plackett-Luce model."""
    sets = rng.integers(len(scores), size=(count, size))
    if len(scores) <= 20 * size * size:
        sets = rng.random((count, len(scores))).argsort(axis=1)[:, :size]
    sets = sets[(np.diff(np.sort(sets), axis=1) > 0).all(axis=1)]
    noisy = scores[sets] + rng.gumbel(size=sets.shape)
    return np.take_along_axis(sets, np.argsort(-noisy, axis=1), axis=1)


def simulated(n_items, size, count, *, seed=0, spread=1.0):
    rng = np.random.default_rng(seed)
    scores = rng.uniform(-spread, spread, n_items)
    return pk.Rankings.from_orderings(drawn_orderings(scores, size, count, rng))


def chain(length, odds=2.0):
    """Each item beats the next `odds` times for each time that it loses."""
    down = np.column_stack([np.arange(length - 1), np.arange(1, length)])
    weights = np.repeat([odds, 1.0], length - 1)
    return pk.Rankings.from_orderings(np.concatenate([down, down[:, ::-1]]), weights=weights)


def labelled(arrays):
    return pk.Rankings(tuple(range(arrays.n_items)), arrays)


def codes(result):
    return {note.code for note in result.notes}


def message(result, code):
    return next(note.message for note in result.notes if note.code == code)


def column(result, name):
    """A column of the table, in the order of the items."""
    table = result.table()
    values = dict(zip(table["item"], table[name], strict=True))
    return np.array([values[item] for item in result.items], float)
