"""The sets of conditions that a stored evaluation covers."""

from collections.abc import Sequence

from les_core.attacks.catalogue import DETECTOR_AWARE, NOISE, PGD, RANDOM_SIGNS, Attack
from les_core.data.everyday import EverydayChange
from les_core.detectors.calibration import DEFAULT_K
from les_core.evaluation.results import Box, Condition, Suite

ADAPTIVE_AIMS = (50, 80, DEFAULT_K)
STANDARD_ATTACKS = (
    *PGD.values(),
    Attack.of("fgsm"),
    Attack.of("gaussian"),
    *RANDOM_SIGNS.values(),
)


def conditions_for(
    attacks: Sequence[Attack], boxes: Sequence[Box] = ("black", "white"), k: float = DEFAULT_K
) -> tuple[Condition, ...]:
    return tuple(
        Condition(attack=attack, box=box, aim=k if attack.kind.family == DETECTOR_AWARE else None)
        for attack in attacks
        for box in ([None] if attack.kind.family == NOISE else boxes)
    )


def pgd(*epsilons: int, change: EverydayChange | None = None) -> tuple[Condition, ...]:
    """In black box."""
    return tuple(Condition(attack=PGD[eps], box="black", change=change) for eps in epsilons)


_JPEG = [EverydayChange(name="jpeg", amount=quality) for quality in (95, 75)]
_HARMLESS = [
    *_JPEG,
    EverydayChange(name="noise", amount=2),
    EverydayChange(name="resize", amount=75),
    EverydayChange(name="blur", amount=0.5),
    EverydayChange(name="sharpen", amount=50),
]

_OTHERS = (
    *("fgsm", "grey-pgd", "cw", "deepfool", "square"),
    *("patch", "universal", "low-frequency", "spatial"),
)
COMPARISON_DATA, COMPARISON_IMAGES = "cifar10", 500

CONDITIONS: dict[Suite, tuple[Condition, ...]] = {
    "standard": conditions_for(STANDARD_ATTACKS),
    "stress": (
        *pgd(1, 2, 4, 8),
        *(pgd(8, change=change)[0] for change in _JPEG),
        Condition(attack=Attack.of("grey-pgd"), box="black"),
        *(Condition(attack=Attack.of("adaptive"), box="white", aim=k) for k in ADAPTIVE_AIMS),
        *(Condition(change=change) for change in _HARMLESS),
    ),
    "comparison": (
        *conditions_for([*(PGD[eps] for eps in (1, 2, 4, 8)), *map(Attack.of, _OTHERS)], ["white"]),
        Condition(attack=PGD[8], box="white", change=_JPEG[0]),
        *(Condition(change=change) for change in _HARMLESS),
    ),
}


def conditions_of(suite: Suite, k: float = DEFAULT_K) -> tuple[Condition, ...]:
    """With an attacker who aims at this very K, where the suite has one who knows it."""
    asked = conditions_for([Attack.of("adaptive")], ["white"], k) if suite == "stress" else ()
    return tuple(dict.fromkeys([*CONDITIONS[suite], *asked]))
