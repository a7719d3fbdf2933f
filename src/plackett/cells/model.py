"""`VirtualCell`: train on cells, then embed, predict and sample them."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, Self

import anndata
import numpy as np
import polars as pl
from numpy.typing import NDArray

from plackett.cells import prediction, training
from plackett.cells.annotations import var_of
from plackett.cells.description import Selection, describe
from plackett.cells.devices import default_modes, usable_device
from plackett.cells.matrix import CellMatrix, CellSource, open_cells
from plackett.cells.minibatches import stored
from plackett.cells.saved import load_model, save_model
from plackett.support.errors import PlackettError
from plackett.support.files import FilePath
from plackett.support.notes import Note, warn
from plackett.support.options import whole_number
from plackett.support.text import counted


class VirtualCell:
    """A small conditional autoencoder of single cells, trained on the order of their genes.

    Parameters
    ----------
    adata : AnnData or path
        The training cells. A path or a backed AnnData is read from disk a chunk at a time.
    condition : str, optional
        The column of `obs` that holds each cell's treatment or perturbation.
    batch : str, optional
        The column of `obs` that holds each cell's donor or platform, whose effect on the
        embedding is then reduced. A predicted cell stays in its own batch.
    layer : str, optional
        A layer to read in place of `X`; `"raw"` is `.raw`, unless a layer has that name.
    genes : int or names
        The genes to model, or how many of the most informative to choose.
    latent : int
        The size of the embedding.
    loss : "geometric" or "negative-binomial"
        The negative binomial is the control, and needs raw counts.

    Attributes
    ----------
    notes : tuple of Note
        What was chosen, and how training ended.
    """

    def __init__(
        self,
        adata: CellSource,
        condition: str | None = None,
        *,
        batch: str | None = None,
        layer: str | None = None,
        genes: int | Sequence[str] = 2000,
        latent: int = 20,
        loss: str = "geometric",
    ) -> None:
        with open_cells(adata, layer) as matrix:
            self._description = describe(matrix, condition, batch, layer, genes, latent, loss)
        self._cells: CellSource | None = adata
        self._training: training.Training | None = None
        message = f"The model covers {len(self.genes):,} of the {len(matrix.genes):,} genes."
        self._first_notes = (Note("genes", message), *matrix.notes)
        self.notes = self._first_notes

    @property
    def genes(self) -> tuple[str, ...]:
        """The names of the modelled genes."""
        return self._description.genes

    @property
    def conditions(self) -> tuple[str, ...]:
        """The conditions that the model knows, as text."""
        return self._description.conditions

    @property
    def history(self) -> pl.DataFrame:
        """`step` and `held_out_loss`, for a cell, at each check during training."""
        return pl.DataFrame(self._trained().history, ["step", "held_out_loss"], orient="row")

    def train(
        self, *, steps: int = 10_000, batch_size: int = 128, seed: int = 0, device: str = "cpu"
    ) -> Self:
        """Train from the start, and keep the weights at the last gain on held-out cells.

        Parameters
        ----------
        steps : int
            The most minibatches. Training ends sooner when held-out cells gain no more.
        batch_size : int
            The cells in a minibatch.
        seed : int
            Fixes the start, the held-out cells and the minibatches.
        device : str
            A PyTorch device, such as `"cuda"`. The model stays there.
        """
        options: dict[str, Any] = {
            "steps": whole_number("--steps", steps, least=1),
            "batch_size": whole_number("--batch-size", batch_size, least=1),
            "seed": whole_number("--seed", seed),
            "device": usable_device(device),
        }
        if self._cells is None:
            raise PlackettError("a loaded model has no training cells; make a new VirtualCell")
        with (
            self._reading(self._cells, None, "error") as (_, cells),
            stored(cells.minibatches) as store,
        ):
            self._training, ending = training.train(store, self._description.shape, **options)
        self.notes = (*self._first_notes, *ending)
        warn(self.notes)
        return self

    def embed(
        self, adata: CellSource, *, layer: str | None = None, missing_genes: str = "error"
    ) -> NDArray[np.float32]:
        """Each cell's latent values, given its condition and batch: an array (cells, latent).

        Parameters
        ----------
        adata : AnnData or path
            Genes are matched by name. `obs` needs the model's condition and batch, if it has them.
        layer : str, optional
            A layer, `"X"` or `"raw"`. By default the one that the model was trained on.
        missing_genes : "error" or "zero"
            What to do when the cells lack some of the model's genes.
        """
        embedding, notes = self._embedded(adata, layer, missing_genes)
        warn(notes)
        return embedding

    def predict(
        self,
        adata: CellSource,
        to: object = None,
        *,
        source: object = None,
        layer: str | None = None,
        missing_genes: str = "error",
    ) -> anndata.AnnData:
        """The cells' expected values under a condition, on the model's genes.

        Each cell keeps its units and its total on them, and `obs` and `var` are copied. The other
        arguments are those of `embed`.

        Parameters
        ----------
        to : optional
            The condition to predict. By default each cell's own, which denoises it.
        source : optional
            Predict only the cells that are in this condition.
        """
        cells, notes = self._predicted(adata, to, source, layer, missing_genes, None)
        warn(notes)
        return cells

    def sample(
        self,
        adata: CellSource,
        to: object = None,
        *,
        source: object = None,
        layer: str | None = None,
        missing_genes: str = "error",
        seed: int = 0,
    ) -> anndata.AnnData:
        """One random new cell for each given cell, in a sparse matrix; otherwise as `predict`."""
        seed = whole_number("--seed", seed)
        cells, notes = self._predicted(adata, to, source, layer, missing_genes, seed)
        warn(notes)
        return cells

    def changes(
        self,
        adata: CellSource,
        to: object,
        *,
        source: object = None,
        layer: str | None = None,
        missing_genes: str = "error",
    ) -> pl.DataFrame:
        """The genes, by how much they change when cells move to `to`; otherwise as `predict`.

        Cells that are already in `to` are left out. `before` and `after` are the predicted means
        in 10,000 counts of the model's genes, and `log2_change` is
        log2((1 + after) / (1 + before)). It is not a test.
        """
        network, place = self._trained().network, self._description.place_of("--to", to)
        with self._reading(adata, layer, missing_genes, source=source, besides=to) as (_, cells):
            table = prediction.changes(network, cells.minibatches, place, self.genes)
        warn(cells.notes)
        return table

    def save(self, path: FilePath) -> None:
        """Write the model as a zip of JSON and arrays, with no pickle and no cells."""
        save_model(path, self._description, self._trained(), self.notes)

    @classmethod
    def load(cls, path: FilePath, *, device: str = "cpu") -> Self:
        """Open a model that `save` or `plackett cells train` wrote."""
        place = usable_device(device)
        model = cls.__new__(cls)
        model._description, model._training, model.notes = load_model(path)
        model._training.network.to(place)
        model._cells = None
        return model

    def __repr__(self) -> str:
        state = "untrained" if self._training is None else "trained"
        sizes = f"{counted(len(self.genes), 'gene')}, {counted(len(self.conditions), 'condition')}"
        return f"<VirtualCell: {sizes}, {self._description.shape.loss} loss, {state}>"

    def _trained(self) -> training.Training:
        if self._training is None:
            raise PlackettError("the model is not trained; call train() first")
        return self._training

    @contextmanager
    def _reading(
        self, adata: CellSource, layer: str | None, missing_genes: str, **which: object
    ) -> Iterator[tuple[CellMatrix, Selection]]:
        with open_cells(adata, self._description.layer if layer is None else layer) as matrix:
            cells = self._description.select(matrix, missing_genes=missing_genes, **which)
            # Closed so that an error also ends the progress bar.
            with closing(cells.minibatches), default_modes():
                yield matrix, cells

    def _embedded(
        self, adata: CellSource, layer: str | None, missing_genes: str
    ) -> tuple[NDArray[np.float32], tuple[Note, ...]]:
        network = self._trained().network
        with self._reading(adata, layer, missing_genes) as (_, cells):
            parts = [prediction.embedded(network, x) for x in cells.minibatches]
        return np.concatenate(parts), cells.notes

    def _predicted(
        self,
        adata: CellSource,
        to: object,
        source: object,
        layer: str | None,
        missing_genes: str,
        seed: int | None,
    ) -> tuple[anndata.AnnData, tuple[Note, ...]]:
        """Expected values or, with a seed, a draw."""
        network = self._trained().network
        place = None if to is None else self._description.place_of("--to", to)
        with self._reading(adata, layer, missing_genes, source=source) as (matrix, cells):
            if seed is None:
                parts = [prediction.expected(network, x, place) for x in cells.minibatches]
            else:
                random = np.random.default_rng(whole_number("--seed", seed))
                parts = [prediction.sampled(network, x, place, random) for x in cells.minibatches]
            obs = matrix.frame().iloc[cells.rows]
            var = var_of(matrix, self.genes, cells.columns)
        notes = cells.notes
        if network.shape.loss == "geometric" and not network.shape.has_factors:
            message = (
                "The model was trained by an earlier release, and overstates most genes. Compare "
                "its predictions with each other and not with observed cells, or train it again."
            )
            notes = (*notes, Note("uncorrected-levels", message, warning=True))
        return prediction.as_anndata(parts, obs, var, self._description.condition, to), notes
