from xml.etree import ElementTree

import numpy as np
import pytest
from rich.cells import cell_len

import plackett as pk
from tests.reporting.examples import AWKWARD_LABELS, ladder, two_leagues


def test_repr_has_the_warnings_and_works_nothing_out():
    fit = pk.fit(two_leagues())
    headline, warning = repr(fit).splitlines()
    assert headline == "<Fit: luce scores of 5 items from 211 rankings>"
    assert warning == f"Warning: {next(note for note in fit.notes if note.warning)}"
    assert "errors" not in vars(fit._uncertainty)


def test_print_is_short_narrow_and_free_of_control_characters():
    lines = str(pk.fit(ladder([*AWKWARD_LABELS, "y", "z"]))).splitlines()
    assert len(lines) == 13
    assert lines[-1].startswith("… 2 more rows")
    assert all(cell_len(line) <= 80 and line.isprintable() for line in lines)


def test_a_notebook_gets_labels_and_warnings_as_text():
    labels = AWKWARD_LABELS[:6]
    html = ElementTree.fromstring(pk.fit(pk.Rankings.from_orderings([labels]))._repr_html_())
    assert [row[0].text for row in html.find("table/tbody")] == labels
    assert "no finite maximum" in html[1].text
    assert labels[0] in html[1].text
    tags = {"div", "p", "strong", "table", "thead", "tbody", "tr", "th", "td"}
    assert {element.tag for element in html.iter()} == tags


@pytest.mark.parametrize(
    "make",
    [
        pk.check,
        pk.compare,
        pk.bounds,
        lambda data: pk.sample(data, draws=100),
        lambda data: pk.design(data.items, size=2, n_rankings=20),
        lambda data: pk.budget(data.items, target_error=0.5, sizes=2),
    ],
)
def test_every_result_shows_its_table(make):
    result = make(ladder("abc", 30, 10))
    html = ElementTree.fromstring(result._repr_html_())
    assert len(html.find("table/tbody")) == min(len(result.table()), 10)
    assert result.table().columns[0] in str(result)


def test_showing_a_huge_fit_does_not_start_on_its_errors():
    rows = np.arange(20_002).reshape(-1, 2)
    fit = pk.fit(pk.Rankings.from_orderings(np.vstack([rows, rows[:, ::-1]])))
    assert "Too large to preview" in fit._repr_html_()
    assert "errors" not in vars(fit._uncertainty)
