"""The options of an estimate, and which of them go together."""

from dataclasses import dataclass

from plackett.estimation.priors import Prior
from plackett.models.registry import MODELS, Model
from plackett.support.errors import PlackettError
from plackett.support.notes import Note
from plackett.support.options import choice, positive_number, whole_number
from plackett.support.text import listing

_GEOMETRIC = ("geometric", "geometric-reverse")
MODELS_OF_METHOD = {
    "ml": tuple(MODELS),
    "mm": ("luce",),
    "em": _GEOMETRIC,
    "full-breaking": ("luce",),
    "independent-breaking": ("luce",),
    "spectral": ("luce",),
}
_MODELS_OF_PRIOR = {"gamma": ("luce", "davidson"), "beta": _GEOMETRIC}


@dataclass(frozen=True)
class Settings:
    model: str = "auto"
    method: str = "ml"
    prior: Prior = Prior("auto")  # noqa: RUF009
    ties: str = "model"
    bound: float | None = None
    by_component: bool = False
    seed: int = 0
    max_iterations: int | None = None
    # For `davidson`: the sizes that get a weight, if not just those observed.
    tie_sizes: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        choice("--model", self.model, ("auto", *MODELS))
        choice("--method", self.method, MODELS_OF_METHOD)
        choice("--ties", self.ties, ("model", "half", "drop"))
        whole_number("--seed", self.seed)
        if self.max_iterations is not None:
            whole_number("--max-iterations", self.max_iterations, least=1)
        if self.bound is not None:
            positive_number("--bound", self.bound)
            if self.method in ("mm", "em", "spectral"):
                raise PlackettError(
                    f"--method {self.method} cannot keep to --bound; use --method ml"
                )
        if self.method == "spectral" and self.prior.family not in ("auto", "none"):
            raise PlackettError(
                f"--method spectral maximises nothing, so --prior {self.prior} has no meaning for "
                "it; use --method ml"
            )
        if self.ties != "model" and self.model not in ("auto", "luce"):
            raise PlackettError(
                f"--ties {self.ties} removes the ties that --model {self.model} would fit; "
                "leave out one of the two"
            )


def chosen_model(
    settings: Settings, *, has_ties: bool, all_pairs: bool
) -> tuple[Model, list[Note]]:
    """The model for such data, with a note if it was left to `auto`."""
    name, notes = settings.model, []
    if name == "auto":
        if not has_ties:
            name, reason = "luce", "there are no ties to fit"
        elif all_pairs:
            name, reason = "davidson", "there are ties and every ranking is a pair"
        else:
            name, reason = "geometric", "there are ties and some rankings are longer than a pair"
        notes.append(Note("model", f"Took the {name} model, because {reason}."))
    for_pairs = ", or fit with --ties half or --ties drop" if all_pairs else ""
    if has_ties and not MODELS[name].takes_ties:
        raise PlackettError(
            f"the rankings have ties, which the {name} model cannot take; "
            f"use --model geometric, geometric-reverse or davidson{for_pairs}"
        )
    for option, allowed in (
        (f"--method {settings.method}", MODELS_OF_METHOD[settings.method]),
        (f"--prior {settings.prior}", _MODELS_OF_PRIOR.get(settings.prior.family, tuple(MODELS))),
    ):
        if name in allowed:
            continue
        if has_ties and allowed == ("luce",):
            raise PlackettError(
                f"{option} cannot take the rankings' ties; use --method ml{for_pairs}"
            )
        raise PlackettError(
            f"{option} is for --model {listing(allowed, joiner='or')}, and the model here is "
            f"{name}; change one of the two"
        )
    return MODELS[name], notes
