"""The stated limits on input, checked before memory is spent."""

from plackett.support.errors import PlackettError

MAX_ITEMS = 10_000_000
MAX_RANKING_SIZE = 1_000_000
MAX_ENTRIES = 2_000_000_000
MAX_LABEL_LENGTH = 10_000
MAX_WEIGHT = 1e15


def refuse_above(
    limit: float, count: float, what: str, *, where: str = "", advice: str = ""
) -> None:
    """Raise `where: 12 what is past the limit of 10; advice` if the count is past the limit."""
    if count > limit:
        message = f"{count:,.0f} {what} is past the limit of {limit:,.0f}"
        raise PlackettError((where and f"{where}: ") + message + (advice and f"; {advice}"))
