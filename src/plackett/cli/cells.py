"""`plackett cells`: train a small model of single cells, embed cells, and predict them."""

from typing import Any

import click

from plackett.cli.output import check_output, emit_frame, print_notes
from plackett.support.errors import PlackettError
from plackett.support.files import check_destinations
from plackett.support.text import counted, printable

_device = click.option(
    "--device", default="cpu", show_default=True, help="A PyTorch device, such as cuda or mps."
)
_seed = click.option("--seed", default=0, show_default=True, help="Fixes the random draws.")
_cells_output = click.option(
    "-o", "--output", required=True, metavar="OUT.h5ad", help="Where to write the cells."
)
_layer = click.option(
    "--layer",
    metavar="NAME",
    help="The matrix to read: a layer, X or raw. By default the one that the model was trained on.",
)
_missing_genes = click.option(
    "--missing-genes",
    type=click.Choice(["error", "zero"], case_sensitive=False),
    default="error",
    show_default=True,
    help="What to do when the cells lack some of the model's genes.",
)


@click.group("cells")
def command() -> None:
    """Train a small model of single cells, embed cells, and predict them.

    Needs the cells extra.

    \b
    Example:
      plackett cells train cells.h5ad --condition treatment -o cells.model
      plackett cells embed cells.model cells.h5ad -o embedded.h5ad
      plackett cells predict cells.model cells.h5ad --to stim -o predicted.h5ad
    """


@command.command()
@click.argument("path", metavar="IN.h5ad")
@click.option("-o", "--output", required=True, metavar="MODEL", help="Where to save the model.")
@click.option("--condition", metavar="COL", help="The column of obs with each cell's condition.")
@click.option(
    "--batch", metavar="COL", help="The column of obs with each cell's donor or platform."
)
@click.option("--layer", metavar="NAME", help="A layer to read in place of X; raw is .raw.")
@click.option("--genes", default=2000, show_default=True, help="How many genes to model.")
@click.option("--latent", default=20, show_default=True, help="The size of the embedding.")
@click.option(
    "--loss",
    type=click.Choice(["geometric", "negative-binomial"], case_sensitive=False),
    default="geometric",
    show_default=True,
    help="The negative binomial is the control, and needs raw counts.",
)
@click.option("--steps", default=10_000, show_default=True, help="The most minibatches to use.")
@click.option("--batch-size", default=128, show_default=True, help="Cells in a minibatch.")
@_seed
@_device
def train(
    path: str, output: str, steps: int, batch_size: int, seed: int, device: str, **options: Any
) -> None:
    """Train a model, reading the cells from disk. It stops when held-out cells gain no more.

    \b
    Example:
      plackett cells train cells.h5ad --condition treatment --layer counts -o cells.model
    """
    from plackett.cells import VirtualCell
    from plackett.cells.saved import check_model_name

    check_model_name(output)
    if output == "-":
        raise PlackettError("-o is -, but a model cannot be printed; name a file")
    check_destinations([output], inputs=[path])
    model = VirtualCell(path, **options)
    model.train(steps=steps, batch_size=batch_size, seed=seed, device=device)
    model.save(output)
    print_notes(model.notes)


@command.command()
@click.argument("saved", metavar="MODEL")
@click.argument("path", metavar="IN.h5ad")
@_cells_output
@_layer
@_missing_genes
@_device
def embed(saved: str, path: str, output: str, device: str, **reading: Any) -> None:
    """Copy the cells, with their embedding in obsm["X_plackett"].

    \b
    Example:
      plackett cells embed cells.model cells.h5ad -o embedded.h5ad
    """
    _check_cells_name(output)
    check_destinations([output], inputs=[saved])  # The copy may replace the cells: it has them all.
    from plackett.cells import VirtualCell
    from plackett.cells.output import EMBEDDING_KEY, copy_with_embedding

    embedding, notes = VirtualCell.load(saved, device=device)._embedded(path, **reading)
    print_notes([*notes, *copy_with_embedding(path, embedding, output)])
    click.echo(f'Embedded {counted(len(embedding), "cell")} in obsm["{EMBEDDING_KEY}"].', err=True)


@command.command()
@click.argument("saved", metavar="MODEL")
@click.argument("path", metavar="IN.h5ad")
@click.option("--to", required=True, metavar="VALUE", help="The condition to predict.")
@click.option("--source", metavar="VALUE", help="Predict only the cells in this condition.")
@_cells_output
@click.option("--sample", is_flag=True, help="Draw cells, in place of their expected values.")
@click.option("--changes", metavar="FILE", help="Also write the genes, ranked by their change.")
@_layer
@_missing_genes
@_seed
@_device
def predict(
    saved: str,
    path: str,
    output: str,
    sample: bool,
    changes: str | None,
    seed: int,
    device: str,
    **options: Any,
) -> None:
    """Write the cells as they would be under another condition.

    \b
    Example:
      plackett cells predict cells.model cells.h5ad --source ctrl --to stim -o predicted.h5ad
    """
    _check_cells_name(output)
    check_destinations([output, changes], inputs=[saved, path])
    check_output(changes, None)
    from plackett.cells import VirtualCell
    from plackett.cells.output import write_cells

    model = VirtualCell.load(saved, device=device)
    table = None if changes is None else model.changes(path, **options)
    cells, notes = model._predicted(path, seed=seed if sample else None, **options)
    write_cells(cells, output)
    print_notes(notes)
    if table is not None:
        emit_frame(table, changes, None)
    click.echo(f"Predicted {counted(len(cells), 'cell')}.", err=True)


def _check_cells_name(output: str) -> None:
    if not output.lower().endswith(".h5ad"):
        raise PlackettError(f"cannot write {printable(output)}: expected a name that ends in .h5ad")
