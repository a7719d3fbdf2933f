"""Saved cell models: a description in JSON and the network's weights as `.npy` arrays."""

from dataclasses import asdict
from typing import Any

import numpy as np
import torch

from plackett.cells.description import Description
from plackett.cells.network import LOSSES, Network, Shape
from plackett.cells.training import Training
from plackett.support.archive import open_archive, write_archive
from plackett.support.errors import PlackettError
from plackett.support.files import FilePath
from plackett.support.notes import Note
from plackett.support.shapes import NOTES, check_values
from plackett.support.text import printable

KIND = "cell model"
FORMAT_VERSION = 2
_LEAST_SHARE = 0.01
_FORM = {
    "genes": [str],
    "condition": (str, None),
    "conditions": [str],
    "batch": (str, None),
    "batches": [str],
    "layer": (str, None),
    "shape": {"batches": int, "embedded_share": float, "has_factors": bool},
    "history": [[float]],
    "notes": NOTES,
}


def check_model_name(path: FilePath) -> None:
    """A slip of the hand must not put a model in place of cells."""
    if str(path).lower().endswith(".h5ad"):
        raise PlackettError(
            f"cannot write {printable(path)}: a model is not an .h5ad file; "
            "give a name such as cells.model"
        )


def save_model(
    path: FilePath, description: Description, training: Training, notes: tuple[Note, ...]
) -> None:
    check_model_name(path)
    document = asdict(description) | {
        "history": training.history,
        "stopped_early": training.stopped_early,
        "notes": [asdict(note) for note in notes],
    }
    weights = {name: value.cpu().numpy() for name, value in training.network.state_dict().items()}
    write_archive(path, KIND, FORMAT_VERSION, document, weights)


def load_model(path: FilePath) -> tuple[Description, Training, tuple[Note, ...]]:
    with open_archive(path, {KIND: FORMAT_VERSION}) as archive:
        document = archive.document if archive.version > 1 else _from_version_1(archive.document)
        check_values(document, _FORM)
        genes, conditions = tuple(document["genes"]), tuple(document["conditions"])
        batches, shape = tuple(document["batches"]), Shape(**document["shape"])
        sizes = len(genes), max(1, len(conditions)), max(1, len(batches))
        if (shape.genes, shape.conditions, shape.batches) != sizes:
            raise ValueError("its names do not match its network")
        if (document["batch"] is None) != (not batches):
            raise ValueError("its batches do not match its column")
        if not _LEAST_SHARE <= shape.embedded_share <= 1:
            raise ValueError(f"it embeds a share of {shape.embedded_share}")
        if shape.loss not in LOSSES:
            raise ValueError(f"its loss is {shape.loss}")
        weights = {name: torch.from_numpy(array).float() for name, array in archive.arrays.items()}
        if not all(value.isfinite().all() for value in weights.values()):
            raise ValueError("a weight is not finite")
        if shape.has_factors and not (weights["factors"] > 0).all():
            raise ValueError("a gene's factor is not above zero")
        with torch.device("meta"):  # No memory is spent, and no random number drawn.
            network = Network(shape)
        network.load_state_dict(weights, assign=True)
        history = [(int(np.int64(step)), float(loss)) for step, loss in document["history"]]
        condition, layer, batch = document["condition"], document["layer"], document["batch"]
        return (
            Description(genes, condition, conditions, layer, shape, batch, batches),
            Training(network.eval().requires_grad_(False), history, document["stopped_early"]),
            tuple(Note(**note) for note in document["notes"]),
        )


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """It had no batches and no factors, and embedded a cell whole."""
    shape = document["shape"] | {"batches": 1, "embedded_share": 1.0, "has_factors": False}
    return document | {"batch": None, "batches": [], "shape": shape}
