"""The options of a fit, and which of them go together. They are checked before any work."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from plackett.models.family import Family
from plackett.models.registry import FAMILIES, automatic_family, names_of, require
from plackett.priors.registry import LEARN, PriorChoice
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.options import choice, positive_number, whole_number
from plackett.support.scales import SCALES
from plackett.support.text import quoted

# The options that may leave their defaults, each with the values that it may take, or None for any.
Accepted = Mapping[str, Collection[str] | None]

_ANY_METHOD: Accepted = dict.fromkeys(
    "model method errors by_component cluster replicates scale max_iterations seed".split()  # noqa: SIM905
) | {"ties": ("half", "drop")}
_MINORISING: Accepted = {**_ANY_METHOD, "prior": None}
_NEWTON: Accepted = {
    **_MINORISING,
    **dict.fromkeys(("bound", "features", "residual", "covariates", "order_effect", "neutral")),
}
_LEARNING: Accepted = dict.fromkeys(
    "model errors ties cluster replicates scale max_iterations seed prior covariates order_effect "  # noqa: SIM905
    "neutral effects team_score".split()
)
METHODS: dict[str, Accepted] = {
    "ml": {**_NEWTON, **_LEARNING},
    "mm": _MINORISING,
    "em": _MINORISING,
    "full-breaking": _NEWTON,
    "independent-breaking": _NEWTON,
    # It maximises nothing, so neither a prior nor the likelihood's curvature describes it.
    "spectral": {**_ANY_METHOD, "prior": ("auto", "none"), "errors": ("bootstrap", "none")},
}
ERRORS = ("auto", "model", "robust", "bootstrap", "none")
_LEAST_REPLICATES, _MOST_REPLICATES = 20, 1_000_000


@dataclass(frozen=True, eq=False)
class FitOptions:
    """The keywords of `plackett.fit`, which says what they mean."""

    model: str = "auto"
    method: str = "ml"
    prior: str = "auto"
    errors: str = "auto"
    bound: float | None = None
    by_component: bool = False
    ties: str = "model"
    cluster: str | Sequence[str] | None = None
    replicates: int | None = None
    scale: str = "log"
    features: Any = None
    residual: float | None = None
    covariates: str | Sequence[str] | None = None
    order_effect: bool = False
    neutral: str | None = None
    effects: str | Sequence[str] | None = None
    team_score: str = "sum"
    max_iterations: int | None = None
    seed: int = 0
    threads: int | None = None

    def __post_init__(self) -> None:
        self._check_values()
        if option := self.first_refused(METHODS[self.method]):
            instead = "--errors bootstrap, or " * option.startswith("--errors")
            raise PlackettError(
                f"--method {self.method} cannot take {option}; use {instead}--method ml"
            )
        if self.ties != "model" and self.model != "auto" and FAMILIES[self.model].takes_ties:
            raise PlackettError(
                f"--ties {self.ties} removes the ties that --model {self.model} would fit; "
                "leave out one of the two"
            )
        is_bootstrap = self.errors == "bootstrap" or (self.errors, self.method) == (
            "auto",
            "spectral",
        )
        if self.replicates is not None and not is_bootstrap:
            raise PlackettError("--replicates is for the bootstrap; add --errors bootstrap")
        if self.residual is not None and self.features is None:
            raise PlackettError("--residual adds to what features explain; add --features")
        if self.features is not None and (self.bound is not None or self.by_component):
            raise PlackettError(
                "--features cannot be combined with --bound or --by-component; to keep the scores "
                "finite, use --prior normal:SD"
            )
        if self.neutral is not None and not self.order_effect:
            raise PlackettError("--neutral switches the order effect off; add --order-effect")

    def check_for(self, *, has_teams: bool) -> None:
        """Teams and effects need a normal prior on each kind, and learning the whole likelihood."""
        what = "teams" if has_teams else "--effects" if self.effect_names else ""
        if (what or self.prior_choice == LEARN) and (option := self.first_refused(_LEARNING)):
            raise PlackettError(
                f"{option} cannot be combined with {what or '--prior learn'}; leave it out"
            )
        if what and self.prior_choice.name not in ("auto", "learn", "normal"):
            raise PlackettError(
                f"--prior {self.prior_choice} cannot be combined with {what}, since only a normal "
                "prior splits a sum into its parts; use --prior learn or normal:SD"
            )
        if self.team_score != "sum" and not has_teams:
            raise PlackettError(
                "--team-score is for teams, and these rankings have none; name them with --team, "
                "or with several columns for each side"
            )

    def _check_values(self) -> None:
        _ = self.prior_choice
        choice("--model", self.model, ("auto", *FAMILIES))
        choice("--method", self.method, METHODS)
        choice("--ties", self.ties, ("model", "half", "drop", "unordered"))
        choice("--errors", self.errors, ERRORS)
        choice("--team-score", self.team_score, ("sum", "mean"))
        choice("--scale", self.scale, SCALES)
        whole_number("--seed", self.seed)
        if self.max_iterations is not None:
            whole_number("--max-iterations", self.max_iterations, least=1)
        if self.bound is not None:
            positive_number("--bound", self.bound)
        if self.replicates is not None:
            whole_number(
                "--replicates", self.replicates, least=_LEAST_REPLICATES, most=_MOST_REPLICATES
            )
        if self.residual is not None:
            PriorChoice.parse(f"normal:{positive_number('--residual', self.residual)}")
        for name, kind, expected in (
            ("by_component", bool | np.bool_, "True or False"),
            ("order_effect", bool | np.bool_, "True or False"),
            ("cluster", Sequence | None, "a column's name"),
            ("neutral", str | None, "a column's name"),
        ):
            if not isinstance(getattr(self, name), kind):
                raise PlackettError(f"{name} is {quoted(getattr(self, name))}; expected {expected}")

    @cached_property
    def prior_choice(self) -> PriorChoice:
        return PriorChoice.parse(self.prior)

    @property
    def covariate_names(self) -> tuple[str, ...]:
        return self._names("covariates")

    @property
    def effect_names(self) -> tuple[str, ...]:
        return self._names("effects")

    def _names(self, option: str) -> tuple[str, ...]:
        given = getattr(self, option)
        if given is None:
            return ()
        names = given.split(",") if isinstance(given, str) else given
        if not isinstance(names, Sequence) or not all(isinstance(name, str) for name in names):
            raise PlackettError(f"{option} is {quoted(given)}; expected the names of columns")
        return tuple(name.strip() for name in names)

    def departures(self) -> dict[str, Any]:
        """The options that differ from their defaults and bear on the result, as plain values."""
        plain: dict[str, Any] = {}
        for option in fields(self):
            value = getattr(self, option.name)
            if value is None or option.name == "threads":
                continue
            if option.name == "features":
                # Only the name: a saved fit should not tell where its maker keeps files.
                is_path = isinstance(value, str | os.PathLike)
                value = os.path.basename(value) if is_path else "FEATURES"  # noqa: PTH119
            elif option.name in ("covariates", "effects"):
                value = ",".join(self._names(option.name)) or None
            if value != option.default:
                plain[option.name] = value.item() if isinstance(value, np.generic) else value
        return plain

    def first_refused(self, accepted: Accepted) -> str | None:
        """An option that the table does not list, as it is typed."""
        for name, value in self.departures().items():
            if name not in accepted:
                return "--" + name.replace("_", "-")
            if (values := accepted[name]) is not None and str(value).strip().lower() not in values:
                return f"--{name} {value}"
        return None

    def family_for(self, *, has_ties: bool, all_pairs: bool) -> tuple[Family, list[Note]]:
        """The family for such data, with a note if it was left to `auto`."""
        are_unordered, has_ties = (
            has_ties and self.ties == "unordered",
            has_ties and self.ties != "unordered",
        )
        if self.model == "auto":
            family, reason = automatic_family(has_ties=has_ties, all_pairs=all_pairs)
            reason = "ties are taken as unknown orders" if are_unordered else reason
            notes = [Note("model", f"Took the {family.name} model, because {reason}.")]
        else:
            family, notes = FAMILIES[self.model], []
        for_pairs = ", or fit with --ties half or --ties drop" if all_pairs else ""
        if has_ties and not family.takes_ties:
            raise PlackettError(
                f"the rankings have ties, which the {family.name} model cannot take; "
                f"use --model {names_of(lambda other: other.takes_ties)}"
                f"{for_pairs or ', or for rare ties --ties unordered'}"
            )
        if has_ties and not names_of(
            lambda other: other.takes_ties and self.method in other.methods
        ):
            raise PlackettError(
                f"--method {self.method} cannot take the rankings' ties; use --method ml{for_pairs}"
            )
        require(family, f"--method {self.method}", lambda other: self.method in other.methods)
        prior = self.prior_choice
        require(family, f"--prior {prior}", lambda other: prior.suits(has_level=other.has_level))
        return family, notes
