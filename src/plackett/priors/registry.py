"""The priors that users name. A new one is a class, and a line in `PRIORS`."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from plackett.priors.conjugate import Beta, Conjugate, Gamma
from plackett.priors.normal import CentredNormal
from plackett.priors.protocol import Prior
from plackett.rankings.graphs import Partition
from plackett.support.errors import PlackettError
from plackett.support.text import listing, quoted

_LEAST_VALUE, _MOST_VALUE = 1e-9, 1e9


class Kind(NamedTuple):
    numbers: tuple[str, ...] = ()  # the names of those that follow the colon
    make: Any = None  # a `Prior` class that takes the items' `Partition` and those numbers


# The first three make no term before the data has been seen.
PRIORS = {
    "auto": Kind(),
    "none": Kind(),
    "links": Kind(),
    "learn": Kind((), CentredNormal),
    "normal": Kind(("SD",), CentredNormal),
    "gamma": Kind(("A", "B"), Gamma),
    "beta": Kind(("A", "B"), Beta),
}


@dataclass(frozen=True)
class PriorChoice:
    """A value of `--prior`."""

    name: str
    values: tuple[float, ...] = ()

    @classmethod
    def parse(cls, text: object) -> "PriorChoice":
        name, _, numbers = str(text).strip().lower().partition(":")
        try:
            values = tuple(float(number) for number in numbers.split(",")) if numbers else ()
        except ValueError:
            values = (math.nan,)
        sensible = all(_LEAST_VALUE <= value <= _MOST_VALUE for value in values)
        if name not in PRIORS or len(PRIORS[name].numbers) != len(values) or not sensible:
            forms = [
                f"{name}:{','.join(kind.numbers)}".rstrip(":") for name, kind in PRIORS.items()
            ]
            raise PlackettError(
                f"--prior is {quoted(text)}; expected {listing(forms, most=20, joiner='or')}, with "
                f"numbers from {_LEAST_VALUE:g} to {_MOST_VALUE:g}, such as normal:2"
            )
        return cls(name, values)

    def __str__(self) -> str:
        return f"{self.name}:{','.join(f'{value:.12g}' for value in self.values)}".rstrip(":")

    @property
    def is_fixed(self) -> bool:
        """Whether it is a term whatever the data."""
        return PRIORS[self.name].make is not None

    @property
    def is_conjugate(self) -> bool:
        return self.is_fixed and issubclass(PRIORS[self.name].make, Conjugate)

    def suits(self, *, has_level: bool) -> bool:
        return not self.is_fixed or PRIORS[self.name].make.needs_level in (None, has_level)

    def prior(self, partition: Partition) -> Prior | None:
        """The term of a fit, which needs a mode."""
        if not self.is_fixed:
            return None
        prior = PRIORS[self.name].make(partition, *self.values)
        try:
            prior.require_mode()
        except PlackettError as error:
            raise PlackettError(f"--prior {self} {error}") from None
        return prior


AUTO, NONE, LINKS = PriorChoice("auto"), PriorChoice("none"), PriorChoice("links")
LEARN = PriorChoice("learn")
