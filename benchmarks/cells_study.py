"""What the geometric loss buys: embedding and prediction on real cells, beside the baselines.

    python -m benchmarks.cells_study [PART ...] [--cache FOLDER]

It prints the tables of docs/cells.md. With a cache, a model that is already there is not trained
again; empty the folder after any change to the model. Harmony's row needs harmonypy.
"""

import argparse
import copy
import importlib.util
import sys
import tempfile
import time
import warnings
from dataclasses import replace
from pathlib import Path

import anndata
import numpy as np
from scipy.sparse import csr_matrix
from sklearn.decomposition import PCA
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from benchmarks.measure import DATA
from plackett import PlackettWarning
from plackett.cells import VirtualCell

SEEDS = (0, 1, 2)
LOSSES = ("geometric", "negative-binomial")
TOP = 50
QUANTILES = (0.05, 0.5, 0.95)


def read(name):
    return anndata.read_h5ad(DATA / "cells" / f"{name}.h5ad")


def trained(cache, name, cells, condition, loss, seed=0, batch=None):
    path = cache / f"{name}-{loss}-{seed}.model".replace(" ", "_")
    if not path.exists():
        start = time.process_time()
        model = VirtualCell(cells, condition, batch=batch, loss=loss).train(seed=seed)
        model.save(path)
        spent, steps = time.process_time() - start, model.history["step"][-1]
        print(f"{path.stem}: {steps} steps, {spent:.0f} s of CPU", file=sys.stderr, flush=True)
    return VirtualCell.load(path)


def without_factors(model):
    model = copy.deepcopy(model)
    network = model._training.network
    network.shape = replace(network.shape, has_factors=False)
    return model


def mean_and_range(found):
    return f"{np.mean(found):.3f} ({min(found):.3f} to {max(found):.3f})"


def show_table(title, header, rows):
    print(f"\n{title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(row), "|", flush=True)


def half_thinned(cells, seed):
    """Half of the cells, at random, keep each molecule with a chance of one in five."""
    random, cells = np.random.default_rng(seed), cells.copy()
    shares = np.where(random.permutation(len(cells)) < len(cells) // 2, 0.2, 1)
    cells.X.data[:] = random.binomial(cells.X.data, np.repeat(shares, np.diff(cells.X.indptr)))
    cells.X.eliminate_zeros()
    return cells


def principal_components(counts, total, seed):
    counts = counts.toarray().astype(np.float32)
    depths = counts.sum(1, keepdims=True)
    scaled = counts * ((total or np.median(depths)) / depths.clip(1))
    return PCA(20, random_state=seed).fit_transform(np.log1p(scaled))


def embeddings(cache, name, cells, seed):
    unlabelled = anndata.AnnData(cells.X, var=cells.var[[]])
    models = {loss: trained(cache, name, unlabelled, None, loss, seed) for loss in LOSSES}
    most_expressed = cells.X[:, np.argsort(-np.asarray(cells.X.sum(0)).ravel())[:2000]]
    chosen = cells[:, list(models["geometric"].genes)].X
    return {loss: model.embed(unlabelled) for loss, model in models.items()} | {
        "PCA, most expressed genes, total 10,000": principal_components(most_expressed, 1e4, seed),
        "PCA, the model's genes, median total": principal_components(chosen, None, seed),
    }


def embedding(cache):
    cells, rows = read("pbmc"), {}
    labels = cells.obs["celltype"].to_numpy()
    for name in ("pbmc", "pbmc-thinned"):
        accuracies = {}
        for seed in SEEDS:
            seen = cells if name == "pbmc" else half_thinned(cells, seed)
            folds = StratifiedKFold(5, shuffle=True, random_state=seed)
            for method, points in embeddings(cache, name, seen, seed).items():
                scores = cross_val_score(KNeighborsClassifier(15), points, labels, cv=folds)
                accuracies.setdefault(method, []).append(scores.mean())
        for method, found in accuracies.items():
            rows.setdefault(method, [method]).append(mean_and_range(found))
    header = ["Method", "Full depth", "Half of the cells thinned"]
    show_table("pbmc: 15-neighbour accuracy, mean and range of 3 seeds", header, rows.values())


def transfer(points, obs):
    """The accuracy of 15 neighbours from each platform to the other, averaged."""
    labels, is_first = obs["celltype"].to_numpy(), (obs["platform"] == "inDrop").to_numpy()
    return np.mean(
        [
            KNeighborsClassifier(15).fit(points[x], labels[x]).score(points[~x], labels[~x])
            for x in (is_first, ~is_first)
        ]
    )


def mixing(points, obs):
    """The share of 15 neighbours from the other platform, over its share of the cell's type."""
    is_first = obs["platform"] == "inDrop"
    first = is_first.groupby(obs["celltype"], observed=True).transform("mean")
    near = NearestNeighbors(n_neighbors=15).fit(points).kneighbors(return_distance=False)
    is_other = is_first.to_numpy()[near] != is_first.to_numpy()[:, None]
    return is_other.mean() / np.where(is_first, 1 - first, first).mean()


def one_platform_logged(cells):
    counts = cells.X.toarray()
    logged = np.log1p(1e4 * counts / counts.sum(1, keepdims=True))
    is_logged = (cells.obs["platform"] == "Smart-seq2").to_numpy()[:, None]
    return anndata.AnnData(csr_matrix(np.where(is_logged, logged, counts)), cells.obs, cells.var)


def integrations(cache, name, cells, seed):
    batch = "platform" if name == "pancreas-batch" else None
    unlabelled = anndata.AnnData(cells.X, cells.obs[["platform"] if batch else []], cells.var)
    rounded = unlabelled.copy()  # The negative binomial takes no fractions.
    rounded.X.data[:] = rounded.X.data.round()
    for loss in LOSSES[:1] if batch else LOSSES:
        seen = unlabelled if loss == "geometric" else rounded
        yield loss, trained(cache, name, seen, None, loss, seed, batch).embed(seen)
    points = principal_components(cells.X, 1e4, seed)
    if not batch:
        yield "PCA", points
    elif importlib.util.find_spec("harmonypy"):
        from harmonypy import run_harmony

        found = run_harmony(points, cells.obs, batch, random_state=seed, verbose=False)
        yield "PCA with Harmony", np.asarray(found.Z_corr)


def pancreas(cache):
    cells, rows = read("pancreas"), []
    mixed = one_platform_logged(cells)
    for name, seen in {"pancreas": cells, "pancreas-mixed": mixed, "pancreas-batch": cells}.items():
        figures = {}
        for seed in SEEDS:
            for method, points in integrations(cache, name, seen, seed):
                found = transfer(points, cells.obs), mixing(points, cells.obs)
                figures.setdefault(method, []).append(found)
        rows += [[name, x, *map(mean_and_range, np.transpose(y))] for x, y in figures.items()]
    header = ["Cells", "Method", "Accuracy", "Mixing"]
    show_table("pancreas: from each platform to the other, mean and range of 3 seeds", header, rows)


def profile(cells):
    """log2(1 + mean count), with every cell scaled to 10,000."""
    counts = cells.X.toarray()
    return np.log2(1 + (1e4 * counts / counts.sum(1, keepdims=True).clip(1)).mean(0))


def predicted_change(model, controls, to):
    table = model.changes(controls, to)
    change = dict(zip(table["gene"], table["log2_change"], strict=True))
    return np.array([change.get(gene, 0.0) for gene in controls.var_names])


def agreement(predicted, true):
    """The correlation, the genes shared by the two top lists, and the root mean square error."""
    error = np.sqrt(np.mean((predicted - true) ** 2))
    if not predicted.any():
        return np.nan, np.nan, error
    tops = [set(np.argsort(-np.abs(change))[:TOP]) for change in (predicted, true)]
    return np.corrcoef(predicted, true)[0, 1], len(tops[0] & tops[1]), error


def in_words(figures):
    correlation, overlap, error = figures
    if np.isnan(correlation):
        return ["none", "none", f"{error:.3f}"]
    return [f"{correlation:.3f}", f"{overlap:.1f}", f"{error:.3f}"]


def show_predictions(title, results):
    """`results[case][method]` is an agreement."""
    methods = list(next(iter(results.values())))
    means = {m: np.mean([found[m] for found in results.values()], 0) for m in methods}
    rows = [[method, *in_words(mean)] for method, mean in means.items()]
    show_table(f"{title}: mean", ["Method", "Correlation", f"Top {TOP} shared", "RMSE"], rows)
    rows = [[case, *(" / ".join(in_words(x[m])) for m in methods)] for case, x in results.items()]
    show_table(f"{title}: each", ["Held out", *methods], rows)


def kang(cache):
    cells, results = read("kang"), {}
    kinds, is_stimulated = cells.obs["cell_type"], cells.obs["condition"] == "stim"
    controls = {kind: cells[(kinds == kind) & ~is_stimulated] for kind in sorted(set(kinds))}
    true = {
        kind: profile(cells[(kinds == kind) & is_stimulated]) - profile(controls[kind])
        for kind in controls
    }
    for kind in true:
        seen, found = cells[~((kinds == kind) & is_stimulated)].copy(), {}
        for loss in LOSSES:
            # The control, which has no target, gets one seed.
            seeds = SEEDS if loss == "geometric" else SEEDS[:1]
            found[loss] = [
                trained(cache, f"kang-{kind}", seen, "condition", loss, x) for x in seeds
            ]
        found["geometric, without its factors"] = list(map(without_factors, found["geometric"]))
        for method, models in found.items():
            found[method] = [predicted_change(model, controls[kind], "stim") for model in models]
        found["mean change of the other types"] = [np.mean([true[k] for k in true if k != kind], 0)]
        found["no change"] = [np.zeros(cells.n_vars)]
        results[kind] = {
            method: np.mean([agreement(x, true[kind]) for x in changes], 0)
            for method, changes in found.items()
        }
    show_predictions("kang", results)


def papalexi(cache):
    cells, control = read("papalexi"), "non-targeting"
    halves = StratifiedKFold(2, shuffle=True, random_state=0).split(cells.X, cells.obs.target_gene)
    seen, held_out = (cells[rows].copy() for rows in next(halves))

    def changes_in(half):
        targets = half.obs["target_gene"]
        base = profile(half[targets == control])
        return {x: profile(half[targets == x]) - base for x in sorted(set(targets) - {control})}

    # The true change has controls of its own, so it shares no noise with any prediction.
    known, true, results = changes_in(seen), changes_in(held_out), {}
    controls = seen[seen.obs["target_gene"] == control].copy()
    models = {loss: trained(cache, "papalexi", seen, "target_gene", loss) for loss in LOSSES}
    models["geometric, without its factors"] = without_factors(models["geometric"])
    for target in true:
        found = {loss: predicted_change(model, controls, target) for loss, model in models.items()}
        others = [known[other] for other in known if other != target]
        found["mean change of the other perturbations"] = np.mean(others, 0)
        found["its own change in the training half"] = known[target]
        found["no change"] = np.zeros(cells.n_vars)
        results[target] = {method: agreement(x, true[target]) for method, x in found.items()}
    show_predictions("papalexi", results)


def levels(cache):
    cells, ratios = read("kang"), {}
    for seed in SEEDS:
        folds = StratifiedKFold(4, shuffle=True, random_state=seed)
        seen, held_out = (cells[x].copy() for x in next(folds.split(cells.X, cells.obs.sample_id)))
        model = trained(cache, "kang-levels", seen, "condition", "geometric", seed)
        observed = held_out[:, list(model.genes)].X.toarray()
        for name, version in {"": model, ", without factors": without_factors(model)}.items():
            drawn = np.vstack([version.sample(held_out, seed=x).X.toarray() for x in range(10)])
            pairs = {
                "predict: mean": (version.predict(held_out).X, observed),
                "sample: mean": (drawn, observed),
                "sample: cells that detect it": (drawn > 0, observed > 0),
            }
            for what, pair in pairs.items():
                found, true = (values[:, observed.any(0)].mean(0) for values in pair)
                ratios.setdefault(what + name, []).append(np.quantile(found / true, QUANTILES))
    rows = [[what, *map(mean_and_range, np.transpose(found))] for what, found in ratios.items()]
    header = ["Figure", "5th percentile", "Median gene", "95th percentile"]
    show_table("kang: predicted over observed in held-out cells, 3 seeds", header, rows)


def vcc(cache):
    history = trained(cache, "vcc", read("vcc"), "target_gene", "geometric").history
    checks = [history.row(0), history.sort("held_out_loss").row(0)]
    rows = [[str(step), f"{loss:.1f}"] for step, loss in checks]
    show_table("vcc: the first check and the best", ["Step", "Held-out loss"], rows)


PARTS = {part.__name__: part for part in (pancreas, embedding, kang, papalexi, levels, vcc)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the trained models")
    options = parser.parse_args()
    warnings.simplefilter("always", PlackettWarning)
    warnings.filterwarnings("ignore", "The model was trained by an earlier")  # without_factors
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.cache or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for part in options.parts or PARTS:
            PARTS[part](folder)
