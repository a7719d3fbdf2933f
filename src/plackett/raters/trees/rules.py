"""A tree's splits in words."""

from collections.abc import Sequence

from plackett.raters.trees.growing import Node, Split


def children_of(nodes: Sequence[Node], parent: int) -> list[int]:
    return [number for number, node in enumerate(nodes, 1) if node.parent == parent]


def rule_of(split: Split, *, left: bool = True) -> str:
    if split.at_most is None:
        *others, last = split.levels[not left]
        return f"{split.column} is {', '.join(others)}{' or ' * bool(others)}{last}"
    value = split.at_most if isinstance(split.at_most, str) else f"{split.at_most:.14g}"
    return f"{split.column} {'<=' if left else '>'} {value}"


def path_rule(nodes: Sequence[Node], number: int) -> str:
    """What the raters of a node have in common. A later rule replaces one that it narrows."""
    rules: dict[tuple[str, bool], str] = {}
    while parent := nodes[number - 1].parent:
        split, left = nodes[parent - 1].split, number == parent + 1
        assert split is not None
        rules.setdefault((split.column, left or split.at_most is None), rule_of(split, left=left))
        number = parent
    return "; ".join(reversed(rules.values())) or "everyone"
