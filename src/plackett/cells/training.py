"""Training on minibatches, with early stopping on held-out cells."""

import copy
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from plackett.cells.devices import seeded
from plackett.cells.minibatches import Minibatch, Store
from plackett.cells.network import Network, Shape
from plackett.cells.prediction import learnt_factors
from plackett.cells.thinning import thinned
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.progress import progress
from plackett.support.text import counted
from plackett.support.types import Ints

_LEARNING_RATE = 2e-3
_CONDITION_LEARNING_RATE = 6e-3
# A batch's effects on the genes must be learnt before the latent values take them up.
_BATCH_LEARNING_RATE = 3e-2
# The negative binomial's shapes have far to go, and would otherwise keep training waiting.
_SHAPE_LEARNING_RATE = 3e-2
_WEIGHT_DECAY = 1.0
# The weight of the latent values' divergence from their prior. A light one gives the finer
# embedding, but only a full one keeps the condition out of it, as prediction needs.
_DIVERGENCE_WEIGHT = 0.2
_CONDITIONAL_DIVERGENCE_WEIGHT = 1.0
_WARM_UP_STEPS = 200
# The rate of a Laplace prior on the effects in a screen, most of which are close to nothing.
_SPARSITY = 15.0
# The model that is checked and kept is an average of about this many steps' weights.
_AVERAGED_STEPS = 100

_HELD_OUT_SHARE = 0.1
_MOST_HELD_OUT = 2048
_STEPS_BETWEEN_CHECKS = 100
# A check counts as a gain when it beats the kept one by so many standard errors, and training
# stops after so many without. Gains too faint for that were seen to part the platforms of an atlas.
_MARGIN, _PATIENCE = 2.0, 3
# A condition's effect may touch few of the held-out cells, so there any gain counts.
_CONDITIONAL_MARGIN, _CONDITIONAL_PATIENCE = 0.0, 6
_CELLS_AT_ONCE = 256
_CELLS_FOR_SCALING = 1024
_CELLS_FOR_FACTORS = 20_000


@dataclass(frozen=True, eq=False)
class Training:
    network: Network
    history: list[tuple[int, float]]  # the step, and the held-out loss for each cell
    stopped_early: bool


def train(
    store: Store, shape: Shape, *, steps: int, batch_size: int, seed: int, device: torch.device
) -> tuple[Training, list[Note]]:
    random = np.random.default_rng(seed)
    held_out, used = _split(store.labels, random)
    margin, patience = _MARGIN, _PATIENCE
    if shape.conditions > 1:
        margin, patience = _CONDITIONAL_MARGIN, _CONDITIONAL_PATIENCE
    with seeded(int(random.integers(2**63)), device), torch.enable_grad():
        network = Network(shape).to(device, torch.float32)
        network.start_from(store.take(used[:_CELLS_FOR_SCALING]))
        average = copy.deepcopy(network).eval().requires_grad_(False)
        optimiser = _optimiser(network)
        best, least, kept, history = average, None, 0, []
        with progress("Training", steps) as advance:
            for step in range(1, steps + 1):
                cells = store.take(random.choice(used, min(batch_size, len(used)), replace=False))
                optimiser.zero_grad()
                weight = _divergence_weight(shape) * min(1, step / _WARM_UP_STEPS)
                loss = _losses(network, cells, thinned(cells, random), weight).mean()
                (loss + _effect_penalty(network) / len(used)).backward()
                optimiser.step()
                _follow(average, network, step)
                advance()
                if step % _STEPS_BETWEEN_CHECKS and step < steps:
                    continue
                losses = _held_out_losses(average, store, held_out)
                history.append((step, losses.mean().item()))
                if least is None or _is_gain(least - losses, margin):
                    best, least, kept = copy.deepcopy(average), losses, len(history) - 1
                if is_settled := len(history) - 1 - kept == patience:
                    break
    if shape.has_factors:
        best.factors.copy_(learnt_factors(best, _in_parts(store, used[:_CELLS_FOR_FACTORS])))
    training = Training(best, history, is_settled)
    return training, _notes_on(training, kept, len(store))


def _is_gain(gains: Tensor, margin: float) -> bool:
    return bool(gains.mean() > margin * gains.std(correction=0) / math.sqrt(len(gains)))


def _notes_on(training: Training, kept: int, n_cells: int) -> list[Note]:
    step, loss = training.history[kept]
    last = training.history[-1][0]
    message = (
        f"Trained on {counted(n_cells, 'cell')}, some of them held out, for "
        f"{counted(last, 'step')}. Kept step {step:,}, with a held-out loss of {loss:,.1f} a cell."
    )
    notes = [Note("trained", message)]
    if not training.stopped_early:
        message = f"Training reached --steps {last} before the held-out loss had settled; raise it."
        notes.append(Note("step-limit", message, warning=True))
    return notes


def _split(labels: Ints, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Held-out and training cells. Every condition and batch keeps a cell for training."""
    order = random.permutation(len(labels))
    spare = np.ones(len(order), bool)
    for column in labels.T:
        spare[np.unique(column[order], return_index=True)[1]] = False
    count = min(math.ceil(_HELD_OUT_SHARE * len(order)), _MOST_HELD_OUT)
    held_out = np.flatnonzero(spare)[:count]
    return order[held_out], np.delete(order, held_out)


def _optimiser(network: Network) -> torch.optim.Optimizer:
    def treatment(name: str, weights: Tensor) -> tuple[float, float]:
        if name == "write_batch":
            return _BATCH_LEARNING_RATE, 0.0
        if name.endswith(("condition", "batch")):
            # Decay would push a condition's effect out of these and into the latent values.
            return _CONDITION_LEARNING_RATE, 0.0
        if name == "log_shapes":
            return _SHAPE_LEARNING_RATE, 0.0
        return _LEARNING_RATE, _WEIGHT_DECAY if weights.ndim > 1 else 0.0

    alike = defaultdict(list)
    for name, weights in network.named_parameters():
        alike[treatment(name, weights)].append(weights)
    groups = [
        {"params": x, "lr": rate, "weight_decay": decay} for (rate, decay), x in alike.items()
    ]
    fused = network.device.type in ("cpu", "cuda")
    return torch.optim.AdamW(groups, fused=fused)


def _divergence_weight(shape: Shape) -> float:
    return _CONDITIONAL_DIVERGENCE_WEIGHT if shape.conditions > 1 else _DIVERGENCE_WEIGHT


def _effect_penalty(network: Network) -> Tensor | float:
    if network.shape.conditions <= 2:
        return 0.0
    # About the median condition: shrinking towards the mean would lend strong effects to the rest.
    effects = torch.cat([network.write_condition, network.expand_condition], 1)
    if torch.are_deterministic_algorithms_enabled():  # CUDA then refuses a median along an axis.
        medians = effects.sort(dim=0, stable=True).values[(len(effects) - 1) // 2]
    else:
        medians = effects.median(0).values
    return _SPARSITY * (effects - medians).abs().sum()


def _losses(
    network: Network,
    cells: Minibatch,
    seen: Ints,
    weight: float,
    generator: torch.Generator | None = None,
) -> Tensor:
    """Each cell's loss at one draw of its latent values, plus their divergence from the prior."""
    labels, targets = network.labels(cells), network.targets(cells)
    means, log_variances = network.encode(cells.dense(seen, network.device), labels)
    noise = torch.randn(means.shape, generator=generator).to(means)
    latent = means + noise * torch.exp(log_variances / 2)
    divergences = (means**2 + log_variances.exp() - 1 - log_variances).sum(1) / 2
    return network.nll(network.decode(latent, labels, targets), targets) + weight * divergences


@torch.no_grad()
def _follow(average: Network, network: Network, step: int) -> None:
    # The window grows with the first steps, so that the random start is soon forgotten.
    share = max(1 / _AVERAGED_STEPS, 10 / (step + 9))
    for kept, current in zip(average.parameters(), network.parameters(), strict=True):
        kept.lerp_(current, share)


def _held_out_losses(network: Network, store: Store, cells: Ints) -> Tensor:
    # The same noise at every check, so that checks differ only by the weights.
    generator, weight = torch.Generator().manual_seed(0), _divergence_weight(network.shape)
    parts = [_losses(network, x, x.levels, weight, generator) for x in _in_parts(store, cells)]
    losses = torch.cat(parts).cpu().double()
    if not losses.isfinite().all():
        raise PlackettError(
            f"training diverged: the held-out loss is {losses.mean().item()}; check that the "
            "matrix holds counts, or try a larger --batch-size"
        )
    return losses


def _in_parts(store: Store, cells: Ints) -> Iterator[Minibatch]:
    for start in range(0, len(cells), _CELLS_AT_ONCE):
        yield store.take(cells[start : start + _CELLS_AT_ONCE])
