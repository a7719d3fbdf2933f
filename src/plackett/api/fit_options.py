"""The options of a fit, checked before any work is done."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from plackett.estimation.priors import Prior
from plackett.estimation.settings import Settings
from plackett.inference.covariance.standard_errors import KINDS
from plackett.results.scales import SCALES
from plackett.support.errors import PlackettError
from plackett.support.options import choice, positive_number, whole_number
from plackett.support.text import quoted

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
    cluster: Any = None
    replicates: int | None = None
    scale: str = "log"
    features: Any = None
    residual: float | None = None
    covariates: str | Sequence[str] | None = None
    order_effect: bool = False
    neutral: str | None = None
    max_iterations: int | None = None
    seed: int = 0
    threads: int | None = None

    def __post_init__(self) -> None:
        self.settings()
        choice("--errors", self.errors, KINDS)
        choice("--scale", self.scale, SCALES)
        for name in ("by_component", "order_effect"):
            if not isinstance(getattr(self, name), bool | np.bool_):
                raise PlackettError(
                    f"{name} is {quoted(getattr(self, name))}; expected True or False"
                )
        for name in ("cluster", "neutral"):
            if not isinstance(getattr(self, name), str | None):
                raise PlackettError(
                    f"{name} is {quoted(getattr(self, name))}; expected a column's name"
                )
        if self.replicates is not None:
            whole_number(
                "--replicates", self.replicates, least=_LEAST_REPLICATES, most=_MOST_REPLICATES
            )
            if self.errors != "bootstrap" and (self.errors, self.method) != ("auto", "spectral"):
                raise PlackettError("--replicates is for the bootstrap; add --errors bootstrap")
        if self.residual is not None:
            Prior.parse(f"normal:{positive_number('--residual', self.residual)}")
            if self.features is None:
                raise PlackettError("--residual adds to what features explain; add --features")
        if self.neutral is not None and not self.order_effect:
            raise PlackettError("--neutral switches the order effect off; add --order-effect")

    def settings(self) -> Settings:
        return Settings(
            self.model,
            self.method,
            Prior.parse(self.prior),
            self.ties,
            self.bound,
            bool(self.by_component),
            self.seed,
            self.max_iterations,
        )

    def covariate_names(self) -> tuple[str, ...]:
        given = self.covariates
        if given is None:
            return ()
        names = given.split(",") if isinstance(given, str) else given
        if not isinstance(names, Sequence) or not all(isinstance(name, str) for name in names):
            raise PlackettError(f"covariates is {quoted(given)}; expected the names of columns")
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
            elif option.name == "covariates":
                value = ",".join(self.covariate_names())
            if value != option.default:
                plain[option.name] = value.item() if isinstance(value, np.generic) else value
        return plain
