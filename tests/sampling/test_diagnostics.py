import numpy as np
import pytest
from scipy.signal import lfilter

from plackett.rankings.graphs import Partition
from plackett.rankings.roster import Roster
from plackett.sampling.diagnostics import mixing_notes, mixing_of


def chains_of(chains, length):
    """Independent, sticky, alternating, heavy-tailed, tied, stranded and unevenly spread chains."""
    noise = np.random.default_rng(length).normal(size=(7, chains, length))
    stranded = np.arange(chains)[:, None]
    kinds = [
        noise[0],
        lfilter([1], [1, -0.95], noise[1]),
        lfilter([1], [1, 0.7], noise[2]),
        np.tan(noise[3]),
        np.round(noise[4]),
        noise[5] + stranded,
        noise[6] * (1 + 2 * stranded),
    ]
    return np.stack(kinds, axis=2)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(("chains", "length"), [(4, 1000), (2, 101), (3, 12), (4, 5), (1, 300)])
def test_agrees_with_arviz(chains, length):
    arviz = pytest.importorskip("arviz")
    draws = chains_of(chains, length)
    found, columns = mixing_of(draws), np.moveaxis(draws, 2, 0)
    np.testing.assert_allclose(found.ess, [arviz.ess(x, method="bulk") for x in columns], 1e-9)
    if chains > 1:  # ArviZ will not split a lone chain.
        np.testing.assert_allclose(found.r_hat, [arviz.rhat(x) for x in columns], 1e-9)


def test_effective_size_of_a_known_autocorrelation():
    draws = lfilter([1], [1, -0.5], np.random.default_rng(0).normal(size=(4, 20, 20_000)))
    found = mixing_of(draws.transpose(0, 2, 1))  # wide enough for several blocks
    np.testing.assert_allclose(found.ess, 80_000 / 3, 0.08)


def test_the_warning_names_what_mixed_poorly():
    draws, labels = (
        chains_of(4, 1000),
        Roster(tuple("abcdefg"), np.arange(7), Partition(np.zeros(7, int))),
    )
    (note,) = mixing_notes(labels, mixing_of(draws), None)
    assert (note.code, note.warning) == ("poor-mixing", True)
    assert "3 items (f, b and g)" in note.message
    good, sticky = mixing_of(draws[:, :, :1]), mixing_of(draws[:, :, 1:2])
    assert mixing_notes(labels, good, good) == []
    assert "for the level of θ" in mixing_notes(labels, good, sticky)[0].message
