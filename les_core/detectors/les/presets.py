"""The named recipes. Each is only a set of values for the one training loop."""

from collections.abc import Sequence
from dataclasses import dataclass

from les_core.attacks.catalogue import Attack
from les_core.base.errors import LesError
from les_core.data.everyday import EverydayChange
from les_core.detectors.les.recipe import Copy, Recipe, Stage

PAPER_WIDTHS = (8, 16, 32)
PAPER_TARGETS = (0.9, 1.3, 2.3)


@dataclass(frozen=True)
class Preset:
    recipe: Recipe
    summary: str  # says where it departs from the paper


def _stages(
    steps: Sequence[int],
    widths: Sequence[int] = PAPER_WIDTHS,
    rates: Sequence[float] = (0.03, 0.015, 0.015, 0.015),
) -> tuple[Stage, ...]:
    return tuple(
        Stage(width=width, target=PAPER_TARGETS[min(i, 2)], steps=steps[i], rate=rates[i])
        for i, width in enumerate(widths)
    )


def _tuned(widths: Sequence[int], steps: int, rate: float = 0.003) -> tuple[Stage, ...]:
    """Short layer-wise stages, then one that tunes all layers together."""
    together = Stage(width=0, target=PAPER_TARGETS[-1], steps=steps, rate=rate)
    return (*_stages((300, 200, 200, 200), widths), together)


def _copies(*changes: tuple[str, float, float]) -> tuple[Copy, ...]:
    return tuple(
        Copy(change=EverydayChange(name=name, amount=amount), false_alarm_weight=false_alarm_weight)
        for name, amount, false_alarm_weight in changes
    )


MIXED = Recipe(
    name="mixed", stages=_stages((300, 200, 200)), loss="logistic", epsilons=(1, 2, 4, 8)
)
"""The paper's network and stages, trained on faint attacks too. The specialists build on it."""

_GENERAL_LAYERS = ((32, 1, 3), (32, 2, 3), (32, 1, 3), (48, 2, 3), (16, 1, 1))

_THOROUGH = MIXED.changed(
    name="thorough",
    stages=_tuned(PAPER_WIDTHS, 2000, rate=0.01),
    earlier_weight=0.03,
    optimiser="soap",
    saturate=True,
    epsilons=(2, 2, 4, 8),
    other_attacks=[Attack.of("grey-pgd")] * 2,
    # Grey attacks make it listen to brightness, where JPEG leaves its traces too.
    copies=_copies(("jpeg", 95, 2)),
    images=2000,
    crop=21,
).with_stages(steps=(200, 100, 100, 2000), stride=(1, 2, 1, 1))

_PRESETS = (
    Preset(
        _THOROUGH.changed(
            name="fast",
            stages=_stages((300, 500, 500), rates=(0.03, 0.025, 0.025)),
            # Two long steps leave nearly the same grain as ten short ones.
            attack=Attack.of("pgd", steps=2, stride=1),
            other_attacks=[Attack.of("grey-pgd", steps=2, stride=1)],
            epsilons=(2, 2, 8),
            # With more weight on these it loses grey attacks, and with less it flags more JPEGs.
            copies=_copies(("jpeg", 95, 1.5)),
            crop=17,
            batch=40,
        ).with_stages(stride=(1, 2, 1)),
        "The paper's widths and λ, one layer at a time. Unlike the paper: a whitened and clipped "
        "first layer, a stride, the logistic loss, and faint, grey and JPEG examples.",
    ),
    Preset(
        _THOROUGH,
        "As fast, with ten attack steps and a last stage that tunes all layers together. The "
        "bundled cifar10, cifar100 and tiny-imagenet come from it.",
    ),
    Preset(
        Recipe(name="paper", stages=_stages((600, 600, 600)), padding=True),
        "The paper's network, padding, loss, λ and attack. Unlike the paper: the whitened "
        "optimiser, which needs seconds where SGD needs hours.",
    ),
    Preset(
        Recipe(
            name="paper-sgd",
            stages=_stages((1000, 1000, 1000), rates=(0.002, 0.002, 0.0005)),
            optimiser="sgd",
            padding=True,
            batch=200,
        ),
        "The authors' own SGD settings, cut from 125,000 steps a stage to 1,000. Expect it to stay "
        "near chance: that is the lesson.",
    ),
    Preset(
        MIXED.changed(
            name="sensitive",
            stages=_tuned((16, 24, 32), 1500, rate=0.008),
            optimiser="soap",
            attack=Attack.of("pgd", steps=4, stride=1),
            epsilons=(1, 1, 1, 1, 2, 6, 24),
            images=4000,
            crop=15,
            batch=48,
        ).with_stages(steps=(100, 30, 30, 1500)),
        "For the faintest attacks. Beyond the paper: wider layers, mostly ε = 1, and a last stage "
        "that tunes all layers together. It flags almost any noise or JPEG.",
    ),
    Preset(
        MIXED.changed(
            name="hardened",
            stages=_tuned((24, 24, 24, 16), 2200, rate=0.005),
            optimiser="soap",
            # It measurably helps here, perhaps as the border shows where JPEG's blocks lie.
            padding=True,
            # Its smoother changes are like those that survive JPEG, whichever model made them.
            attack=Attack.of("difgsm", steps=5, stride=0.75),
            epsilons=(8,),
            images=7000,
            copies=_copies(*[("jpeg", 95, 1)] * 3, ("jpeg", 75, 5.5), ("noise", 2, 1)),
            calibrate_on_copies=True,
        ).with_stages(steps=(100, 30, 30, 30, 2200), stride=(1, 2, 1, 1, 1)),
        "For attacks saved as JPEG. Beyond the paper: four padded layers, DIFGSM, JPEG and noisy "
        "copies in training and calibration, and a last stage that tunes all layers together. It "
        "misses faint attacks.",
    ),
    Preset(
        MIXED.changed(
            name="balanced",
            stages=_tuned((24, 24, 16), 5000),
            padding=True,
            epsilons=(2, 4, 2, 8),
            images=8000,
            copies=_copies(*[("jpeg", 95, 2)] * 3, ("jpeg", 75, 5)),
        ),
        "For both PGD2 and attacks saved as JPEG. Beyond the paper: wider, padded layers, JPEG "
        "copies, and a last stage that tunes all layers together. It flags harmless noise.",
    ),
    Preset(
        MIXED.changed(
            name="photo",
            stages=_tuned((16, 24, 32), 3500),
            epsilons=(2, 8),
            copies=_copies(("jpeg", 95, 0.7), ("jpeg", 95, 0.7), ("jpeg", 90, 1)),
            crop=32,
            size=224,
        ),
        "For a folder of photos, at 224 pixels. Beyond the paper: wider layers, 32-pixel crops, "
        "JPEG copies, and a last stage that tunes all layers together.",
    ),
    Preset(
        MIXED.changed(
            name="general",
            stages=(
                *(
                    Stage(
                        width=width,
                        stride=stride,
                        kernel=kernel,
                        target=PAPER_TARGETS[min(i, 2)],
                        steps=60,
                        rate=0.003,
                    )
                    for i, (width, stride, kernel) in enumerate(_GENERAL_LAYERS)
                ),
                Stage(width=0, target=PAPER_TARGETS[-1], steps=36_000, rate=0.002),
            ),
            optimiser="soap",
            saturate=True,
            any_picture=True,
            epsilons=(2, 2, 2, 2, 2, 3, 4, 4, 5, 8, 8, 8, 8, 8, 8, 8, 12, 16, 32),
            images=100_000,
            batch=32,
            crop=41,
            size=224,
        ),
        "For any picture, from a folder of photos. It mixes its own attacks from four models with "
        "grain, dither, text and JPEG, and calibrates at every size. It takes about 25 minutes.",
    ),
)
PRESETS = {preset.recipe.name: preset for preset in _PRESETS}


def preset(name: str) -> Recipe:
    if name not in PRESETS:
        raise LesError(f"There is no recipe {name!r}. Use {', '.join(PRESETS)}.")
    return PRESETS[name].recipe
