"""Single cells as rankings of their genes, and a small model of them. Needs the `cells` extra."""

from plackett.support.extras import needs_extra

with needs_extra("cells"):
    from plackett.cells.model import VirtualCell
    from plackett.cells.ranking import to_rankings

__all__ = ["VirtualCell", "to_rankings"]
