"""The one error and the one warning that users meet."""


class PlackettError(ValueError):
    """Bad input or options. The message names the value, where it stood and what to do."""


class NoRankingsError(PlackettError):
    """A source with nothing in it, which a fit of many shards passes over."""


class NotForShardsError(PlackettError):
    """Work that needs all the rankings at once, for which small files are joined."""


class PlackettWarning(UserWarning):
    """A note that changes how a result should be read."""
