"""The sets of conditions that a stored evaluation covers."""

from collections.abc import Sequence

from les_core.attacks.catalogue import DETECTOR_AWARE, NOISE, STRENGTHS, Attack
from les_core.changes import Change
from les_core.evaluation.metrics import DEFAULT_K
from les_core.evaluation.results import Box, Condition, Suite

ADAPTIVE_AIMS = (50, 80, DEFAULT_K)
STANDARD_ATTACKS = (
    *(Attack.of("pgd", eps=eps) for eps in STRENGTHS),
    Attack.of("fgsm"),
    Attack.of("gaussian"),
    *(Attack.of("noise", eps=eps) for eps in STRENGTHS),
)


def conditions_for(
    attacks: Sequence[Attack], boxes: Sequence[Box] = ("black", "white")
) -> tuple[Condition, ...]:
    return tuple(
        Condition(
            attack=attack, box=box, aim=DEFAULT_K if attack.kind.family == DETECTOR_AWARE else None
        )
        for attack in attacks
        for box in ([None] if attack.kind.family == NOISE else boxes)
    )


def pgd(*epsilons: int, change: Change | None = None) -> tuple[Condition, ...]:
    """In black box."""
    return tuple(
        Condition(attack=Attack.of("pgd", eps=eps), box="black", change=change) for eps in epsilons
    )


_JPEG = [Change(name="jpeg", amount=quality) for quality in (95, 75)]
_HARMLESS = [
    *_JPEG,
    Change(name="noise", amount=2),
    Change(name="resize", amount=75),
    Change(name="blur", amount=0.5),
    Change(name="sharpen", amount=50),
]

CONDITIONS: dict[Suite, tuple[Condition, ...]] = {
    "standard": conditions_for(STANDARD_ATTACKS),
    "stress": (
        *pgd(1, 2, 4, 8),
        *(pgd(8, change=change)[0] for change in _JPEG),
        Condition(attack=Attack.of("grey-pgd"), box="black"),
        *(Condition(attack=Attack.of("adaptive"), box="white", aim=k) for k in ADAPTIVE_AIMS),
        *(Condition(change=change) for change in _HARMLESS),
    ),
}
