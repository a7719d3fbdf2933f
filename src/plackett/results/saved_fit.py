"""Where pickles of the first release look for their reader."""

from plackett.results.fit import Fit

from_saved = Fit._restored
