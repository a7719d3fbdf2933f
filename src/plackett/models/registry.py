"""The families that users name. A new one is a `Family`, and its place in `FAMILIES`."""

from collections.abc import Callable

from plackett.models.davidson.family import DAVIDSON
from plackett.models.family import Family
from plackett.models.geometric.family import GEOMETRIC, GEOMETRIC_REVERSE
from plackett.models.luce.family import LUCE
from plackett.support.errors import PlackettError
from plackett.support.text import listing

# Simplest first, which is how `compare` orders equals.
FAMILIES: dict[str, Family] = {
    family.name: family for family in (LUCE, GEOMETRIC, GEOMETRIC_REVERSE, DAVIDSON)
}


def automatic_family(*, has_ties: bool, all_pairs: bool) -> tuple[Family, str]:
    """What `--model auto` takes, and why."""
    if not has_ties:
        return LUCE, "there are no ties to fit"
    if all_pairs:
        return DAVIDSON, "there are ties and every ranking is a pair"
    return GEOMETRIC, (
        "there are ties and some rankings are longer than a pair (if ties are rare, --ties "
        "unordered keeps luce)"
    )


def names_of(suits: Callable[[Family], bool]) -> str:
    return listing([name for name, family in FAMILIES.items() if suits(family)], joiner="or")


def require(family: Family, option: str, suits: Callable[[Family], bool]) -> None:
    if not suits(family):
        raise PlackettError(
            f"{option} is for --model {names_of(suits)}, and the model here is {family.name}; "
            "change one of the two"
        )
