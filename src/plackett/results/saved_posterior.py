"""Where pickles of the first release look for their reader."""

from plackett.results.posterior import Posterior

from_saved = Posterior._restored
