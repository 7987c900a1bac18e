"""The named recipes. Each is only a set of values for the one training loop."""

from dataclasses import dataclass

from les_core.detector.recipe import Recipe, Stage
from les_core.errors import LesError


@dataclass(frozen=True)
class Preset:
    recipe: Recipe
    summary: str  # says where it departs from the paper


def _stages(steps: tuple[int, ...], rates: tuple[float, ...]) -> tuple[Stage, ...]:
    """The paper's widths and λa."""
    return tuple(
        Stage(width=width, target=target, steps=count, rate=rate)
        for width, target, count, rate in zip(
            (8, 16, 32), (0.9, 1.3, 2.3), steps, rates, strict=True
        )
    )


_WHITENED_RATES = (0.03, 0.015, 0.015)

PRESETS = {
    preset.recipe.name: preset
    for preset in (
        Preset(
            Recipe(
                name="fast",
                stages=_stages((300, 200, 200), _WHITENED_RATES),
                loss="logistic",
                epsilons=(1, 2, 4, 8),
            ),
            "",
        ),
        Preset(
            Recipe(name="paper", stages=_stages((600, 600, 600), _WHITENED_RATES)),
            "",
        ),
        Preset(
            Recipe(
                name="paper-sgd",
                stages=_stages((1000, 1000, 1000), (0.002, 0.002, 0.0005)),
                optimiser="sgd",
                padding=True,
                batch=200,
            ),
            "",
        ),
    )
}


def preset(name: str) -> Recipe:
    if name not in PRESETS:
        raise LesError(f"There is no recipe {name!r}. Use {', '.join(PRESETS)}.")
    return PRESETS[name].recipe
