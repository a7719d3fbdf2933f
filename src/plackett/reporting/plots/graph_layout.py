"""Where to draw the nodes of a graph, and which of its edges."""

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path
from scipy.spatial.distance import cdist

from plackett.support.types import Bools, Floats, Ints

_MOST_EDGES = 1200
_STEPS = 60


def strongest_edges(weights: Floats) -> Bools:
    """All of them if they are few; else each node's strongest, and a tree that joins what meets."""
    meet = weights > 0
    if meet.sum() <= 2 * _MOST_EDGES:
        return meet
    # The noise settles equal weights, which would otherwise all point to the first node.
    noise = 1 + 1e-6 * np.random.default_rng(0).random(weights.shape)
    degrees = np.sqrt(np.maximum(weights.sum(axis=1), 1e-300))
    strengths = weights / degrees / degrees[:, None] * (noise + noise.T)
    kept = minimum_spanning_tree(np.where(meet, 3 - strengths, 0)).toarray() > 0
    best = np.argsort(-strengths, axis=1)[:, : max(_MOST_EDGES // len(weights), 3)]
    np.put_along_axis(kept, best, True, axis=1)
    return (kept | kept.T) & meet


def positions(edges: Bools, components: Ints, sides: Bools) -> Floats:
    """Each component laid out alone, then set in rows. The cut's edges are drawn long."""
    lengths = np.where(sides[:, None] == sides, 1.0, 2.0) * edges
    members = [np.flatnonzero(components == component) for component in np.unique(components)]
    radii = np.array([len(nodes) ** 0.5 for nodes in members])
    cells = 2 * radii + 1.5
    width, x, y, height = max(1.45 * np.linalg.norm(cells), cells.max()), 0.0, 0.0, 0.0
    points = np.zeros((len(edges), 2))
    for nodes, radius, cell in zip(members, radii, cells, strict=True):
        if x + cell > width:
            x, y, height = 0.0, y - height, 0.0
        height = max(height, cell)
        points[nodes] = radius * _spread_out(lengths[np.ix_(nodes, nodes)]) + (
            x + cell / 2,
            y - height / 2,
        )
        x += cell
    return points


def _spread_out(lengths: Floats) -> Floats:
    """Points in [−1, 1]² whose distances are near those along the edges (stress majorisation)."""
    count = len(lengths)
    if count < 3:
        return np.array([[-0.5, 0.5], [0.5, -0.5]])[:count] * (count - 1)
    if (lengths + np.eye(count)).all() and count <= 24:
        angles = 2 * np.pi * np.arange(count) / count
        return np.column_stack([np.sin(angles), np.cos(angles)])
    wanted = shortest_path(lengths, directed=False)
    centring = np.eye(count) - 1 / count
    values, vectors = eigh(
        -centring @ wanted**2 @ centring / 2, subset_by_index=(count - 2, count - 1)
    )
    points = vectors[:, ::-1] * np.sqrt(values[::-1].clip(0))
    points += 0.1 * np.random.default_rng(0).standard_normal((count, 2))
    pulls = np.divide(1, wanted**2, out=np.zeros_like(wanted), where=wanted > 0)
    inverse = np.linalg.inv(np.diag(pulls.sum(axis=1)) - pulls + 1 / count)
    for _ in range(_STEPS):
        pushes = pulls * wanted / np.maximum(cdist(points, points), 1e-9)
        points = inverse @ (pushes.sum(axis=1, keepdims=True) * points - pushes @ points)
    points -= (points.max(axis=0) + points.min(axis=0)) / 2
    return points / np.abs(points).max()
