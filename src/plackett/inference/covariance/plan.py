"""Which errors a fit gets, and over which independent units. It is settled before the fit."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import vstack

from plackett.estimation.existence.faults import refined
from plackett.estimation.options import FitOptions
from plackett.estimation.preparing.dataset import Dataset
from plackett.estimation.preparing.in_memory import InMemory
from plackett.estimation.preparing.scatter import Observed
from plackett.estimation.preparing.units import Units
from plackett.inference.covariance.forms import MAX_DENSE
from plackett.inference.covariance.leverage import FEW_CLUSTERS, Holdings
from plackett.support.errors import PlackettError
from plackett.support.limits import refuse_above
from plackett.support.notes import Note
from plackett.support.text import counted
from plackett.support.types import Floats, Ints

WIDE_ERRORS = Note(
    "wide-errors",
    "These errors take a halved tie for a coin toss, and so are too wide; a fit's default "
    "errors do not.",
)


@dataclass(frozen=True, eq=False)
class ErrorPlan:
    """`kind` is model, robust, bootstrap, none, or larger: the clustered and the unclustered."""

    kind: str
    ways: tuple[Holdings, ...] = ()  # of clustering; a survey's respondents are clusters
    crossed: Units | None = None  # with two ways, the rankings that share both
    unclustered: Observed | None = None  # for `larger`, where that would be a sandwich
    weight_variances: Floats | None = None  # for a survey
    notes: tuple[Note, ...] = ()
    always_floored: bool = False  # and not only where the evidence is thin

    @property
    def units(self) -> Units | None:
        return self.ways[0].units if self.ways else None

    def sandwiches(self, *, corrected: bool) -> list[Observed]:
        """The correction divides each cluster's gradient by 1 less its share of the information."""
        ways = [
            Units((1 - way.shares) ** -2.0, way.units.contents) if corrected else way.units
            for way in self.ways
        ]
        if self.crossed is not None:  # V(A) + V(B) − V(both), and at least each of V(A) and V(B).
            parts = [*ways, Units(-self.crossed.weights, self.crossed.contents)]
            weights = np.concatenate([part.weights for part in parts])
            ways.append(Units(weights, vstack([part.contents for part in parts], format="csr")))
        return list(map(Observed, ways)) or [Observed()]


def error_plan(dataset: Dataset, options: FitOptions) -> ErrorPlan:
    """For independent rankings whose weights are counts."""
    kind = options.errors
    if kind == "model" and dataset.breaks_fully:
        raise PlackettError(
            "--errors model treats the pairs of a broken ranking as independent, which they are "
            "not; use --errors robust or bootstrap"
        )
    if kind == "bootstrap" and dataset.terms.kinds:
        size, where = dataset.likelihood.n_parameters, "the bootstrap with teams or effects"
        refuse_above(MAX_DENSE, size, "unknowns", where=where, advice="use --errors robust")
    if kind == "model" and dataset.halves_ties:
        return ErrorPlan(kind, notes=(WIDE_ERRORS,))
    if kind == "auto":
        is_sandwich = options.method == "full-breaking" or dataset.halves_ties
        kind = "bootstrap" if options.method == "spectral" else "robust" if is_sandwich else "model"
    return ErrorPlan(kind, always_floored=dataset.halves_ties and options.errors == "auto")


def clustered_plan(dataset: InMemory, options: FitOptions) -> ErrorPlan:
    """For rankings that may be in clusters, or have sampling weights."""
    data, plain, lineage = dataset.data, error_plan(dataset, options), dataset.lineage
    clusters = data._clusters(options.cluster)
    if not clusters and (not data._is_survey or plain.kind == "none"):
        return plain
    if options.errors in ("model", "none"):
        option = "--cluster" if clusters else "--survey-weight"
        raise PlackettError(
            f"--errors {options.errors} would ignore {option}; leave out one of the two"
        )
    if plain.kind == "bootstrap" and len(clusters) > 1:
        raise PlackettError(
            "the bootstrap takes one column of clusters; for two, use --method ml with "
            "--errors auto"
        )
    by_item = options.features is None or options.residual is not None

    def way_of(codes: Ints) -> Holdings:
        return Holdings.of(dataset.part.item_arrays, lineage.by_cluster(codes), by_item=by_item)

    ways = {name: way_of(codes) for name, codes in clusters.items()}
    notes = [note for name, way in ways.items() for note in _cluster_notes(name, way)]
    respondents = way_of(np.arange(len(data))) if data._is_survey else None
    if respondents is not None and not ways:
        if len(respondents.shares) < 2:
            raise PlackettError(
                "one respondent cannot show how respondents vary; leave out --survey-weight"
            )
        message = (
            f"The errors allow for the sampling weights, under which "
            f"{counted(len(respondents.shares), 'ranking')} count as about "
            f"{respondents.effective_number:,.0f}."
        )
        notes, ways = [Note("sampling-weights", message)], {"": respondents}
    kind = plain.kind if plain.kind == "bootstrap" else "robust"
    if clusters and options.errors == "auto" and kind == "robust":
        kind = "larger"
    is_sandwich = kind == "larger" and (plain.kind == "robust" or respondents is not None)
    return ErrorPlan(
        kind,
        tuple(ways.values()),
        lineage.by_cluster(refined(*clusters.values())) if len(clusters) > 1 else None,
        Observed(respondents.units if respondents else None) if is_sandwich else None,
        lineage.squared_weights() if data._is_survey else None,
        tuple(notes),
        plain.always_floored or kind == "larger",
    )


def _cluster_notes(column: str, way: Holdings) -> list[Note]:
    count, effective = len(way.shares), way.effective_number
    if count < 2:
        raise PlackettError(
            f"--cluster {column} puts every ranking in one cluster, which cannot show how clusters "
            "vary; name a column with many values"
        )
    message = f"The errors allow for dependence within {counted(count, 'cluster')} of {column}."
    notes = [Note("clusters", message)]
    if effective < FEW_CLUSTERS - 1e-6:
        unequal = f", so unequal that they count as {effective:.1f}" * (effective < 0.9 * count)
        few = f"The errors rest on {count:,} clusters of {column}{unequal}"
        message = f"{few}. They are rough, and the intervals were widened for that."
        notes.append(Note("few-clusters", message, warning=True))
    return notes
