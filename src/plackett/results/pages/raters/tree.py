"""The report of a tree."""

from functools import partial

from plackett.raters.trees.growing import Split
from plackett.raters.trees.rules import rule_of
from plackett.reporting.answer import Verdict
from plackett.reporting.plots import rater_plots
from plackett.reporting.raters_page import Board, Card, Findings, Listing
from plackett.reporting.wording import MISSING, number
from plackett.results.pages.raters import parts
from plackett.results.raters.tree import Tree
from plackett.support.text import counted, listing


def _p_value(value: float) -> str:
    return "under 0.0001" if value < 1e-4 else f"{value:.2g}"


def _short_rule(split: Split, *, left: bool) -> str:
    if len(split.levels[not left]) > max(len(split.levels[left]), 2):
        return f"{split.column} is not {listing(split.levels[left], joiner='or')}"
    return rule_of(split, left=left)


def drawings(result: Tree) -> list[parts.Drawing]:
    branches, nodes = [], result._nodes
    for at, node in enumerate(nodes, 1):
        above = nodes[node.parent - 1].split if node.parent else None
        rule = _short_rule(above, left=at == node.parent + 1) if above else "everyone"
        detail = counted(node.n_raters, "rater")
        if node.split is None:
            top = parts.name_of(result._boards[at].table()["item"][0])
            detail = f"leaf {at}: {detail}; highest is {top}"
        else:
            test = f"split by {node.split.column}, p {_p_value(node.split.p_value)}"
            detail = f"node {at}: {detail}; {test}"
        parent = node.parent - 1 if node.parent else None
        branches.append(rater_plots.Branch(parent, rule, detail, node.split is None))
    caption = "Each split is where the scores differ most clearly. A diamond is a leaf."
    return [
        parts.Drawing(
            "The tree", caption, 0.3 + 0.45 * len(nodes), partial(rater_plots.tree, branches)
        ),
        parts.side_by_side(result, "leaf", result._shares()),
    ]


def findings(result: Tree) -> Findings:
    leaves, splits = result.leaves().rows(), result.splits()
    cards = [
        Card(f"Leaf {leaf} · {counted(count, 'rater')}", rule, words)
        for (leaf, rule, count, _), words in zip(
            leaves, parts.characters(result, result._shares()), strict=True
        )
    ]
    boards = [
        Board(f"Leaf {leaf}: {rule}" * bool(len(splits)), parts.shown(result, board.table()))
        for (leaf, rule, *_), board in zip(leaves, result._boards.values(), strict=True)
    ]
    tests = Listing(
        "The splits",
        "A p-value allows for every column and every cut that was tried in its node.",
        ["Node", "Rule", "If so", "If not", "p-value"],
        [(node, rule, *sides, _p_value(p)) for node, _, rule, p, *sides in splits.iter_rows()],
        labels=2,
    )
    facts = [("Log-likelihood", number(result.log_likelihood, 2))]
    has_splits = bool(len(splits))
    return Findings(_answer(result), cards * has_splits, boards, [tests] * has_splits, facts)


def _answer(result: Tree) -> Verdict:
    used = list(dict.fromkeys(result.splits()["column"]))
    if not used:
        was_tested = any(note.code == "no-split" and not note.warning for note in result.notes)
        headline = f"No clear difference by {listing(result.on, joiner='or')}"
        leader = parts.verdict(result, result._first.table()).headline
        return Verdict(headline if was_tested else "The raters were not split", (f"{leader}.",))
    detail = (
        f"The {counted(result.n_raters, 'rater')} fall into {len(result._boards)} groups, the "
        "tree's leaves, each with a leaderboard of its own."
    )
    if unused := [name for name in result.on if name not in used]:
        detail += f" Also tried, and not used: {listing(unused)}."
    proviso = "A split shows that the groups differ, and not that its column is the cause."
    return Verdict(f"The rankings differ by {listing(used)}", (detail,), provisos=(proviso,))


def raters(result: Tree) -> Listing:
    return parts.rater_listing(
        "Each rater's leaf.",
        ["Leaf"],
        result.raters(),
        lambda rater, leaf: (rater, leaf or MISSING),
    )
