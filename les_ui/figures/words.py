"""The names and meanings of the figures, the same on every page."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from les_core.base.tables import with_intervals
from les_core.detectors.detector import Detector
from les_core.detectors.les.detector import LesDetector
from les_core.evaluation.results import UNLABELLED_NAMES, Condition, Evaluation

if TYPE_CHECKING:
    import pandas as pd

TERMS = {
    "roc_auc": (
        "ROC-AUC",
        (
            "The chance that an adversarial image has more energy than a natural one: 0.5 is "
            "guessing, 1 is perfect."
        ),
    ),
    "auc_at_k": (
        "AUC at K",
        "The paper's AUC: the mean of the share caught and the share of natural images accepted.",
    ),
    "detection_rate": (
        "Caught",
        "The share of attacked images that are flagged. For a harmless change, they are false "
        "alarms.",
    ),
    "false_alarm_rate": ("False alarms", "The share of natural images that are flagged."),
    "detection_among_successes": (
        "Caught among successes",
        "The share flagged of the images whose label the attack flipped.",
    ),
    "attack_success": (
        "Attack success",
        "The share of rightly classified images that the attack flips.",
    ),
    "accuracy": ("Accuracy", "The share of natural images that are accepted and classified right."),
    "error": (
        "Error",
        "The share of attacked images that are accepted and classified wrong. It includes those "
        "that an attack left unchanged because they were classified wrong already.",
    ),
    "error_without_detector": (
        "Error, no detector",
        "The share of attacked images classified wrong.",
    ),
    "separation": ("Separation", "Mean adversarial energy minus mean natural energy."),
    "unchanged": (
        "Unchanged",
        "Images that the attack returned as they were; they do not count as adversarial.",
    ),
}
UNLABELLED_TERMS = {
    "attack_success": (
        "Attack success",
        "The share of images whose prediction the attack changes.",
    ),
    "accuracy": ("Clean images accepted", "The share of natural images that are not flagged."),
    "error": (
        "Prediction changed and missed",
        "The share of attacked images that got another prediction and were not flagged.",
    ),
    "error_without_detector": (
        "Prediction changed",
        "The share of attacked images that got another prediction.",
    ),
}
PURPOSES = {
    "general": "for any picture",
    "cifar10-paper": "the paper's method",
    "cifar10": "also hears grey attacks",
    "cifar10-sensitive": "for the faintest attacks",
    "cifar10-hardened": "for attacks saved as JPEG",
    "cifar10-balanced": "faint and JPEG attacks",
    "cifar100": "for CIFAR-100",
    "tiny-imagenet": "for 64-pixel images",
    "photo": "for 224-pixel photos",
}
JARGON = {
    "recipe": "A recipe is a named set of training settings.",
    "logistic": "The logistic loss stops pushing an image once it is past its target.",
    "soap": "SOAP is an optimiser that rescales its steps so that weak patterns are learnt too.",
    "fab": "FAB is an attack that seeks the smallest change that flips the label, so it is faint.",
}
FEW_IMAGES = 100
BOXES = {"black": "Black box", "white": "White box"}
BOX_HELP = (
    "Black box: the attacker works on a model of their own. White box: on the protected "
    "classifier itself."
)
ATTACK_HELP = (
    "A number is ε: the most that any pixel value may change, out of 255. PGD and FGSM follow "
    "the classifier's gradient; ±ε noise is a random change of the same size."
)


@dataclass(frozen=True)
class MetricNames:
    labelled: bool = True
    harmless: bool = False  # Then it is a false alarm to flag the changed images too.

    def name(self, key: str) -> str:
        return self._term(key)[0]

    def meaning(self, key: str) -> str:
        return self._term(key)[1]

    def _term(self, key: str) -> tuple[str, str]:
        if self.harmless and key == "detection_rate":
            return (
                "Changed images flagged",
                "The share of harmlessly changed images that are flagged.",
            )
        return TERMS[key] if self.labelled else (TERMS | UNLABELLED_TERMS)[key]


def summary(evaluation: Evaluation, k: float) -> pd.DataFrame:
    """Its table as people read it."""
    words = MetricNames(evaluation.header.labelled)
    renamed = {} if words.labelled else UNLABELLED_NAMES
    titles = {renamed.get(key, key): words.name(key) for key in TERMS}
    return with_intervals(evaluation.table(k), ["attack", "box"], titles)


def kind_of(condition: Condition) -> str:
    return "harmless" if condition.is_harmless else "attacked"


def case_of(condition: Condition) -> str:
    """Such as "PGD2, black box"."""
    return f"{condition.title}, {condition.box} box" if condition.box else condition.title


def explained(text: str) -> str:
    """What the jargon in this text means."""
    words = re.findall(r"\w+", text.lower())
    return " ".join(meaning for word, meaning in JARGON.items() if word in words)


def few_images_note(count: int, kind: str = "test") -> str:
    """Empty if there are enough."""
    if count >= FEW_IMAGES:
        return ""
    return (
        f"These figures come from only {count} {kind} images, so they are rough: one image is "
        f"{1 / count:.0%} of them."
    )


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def detector_settings(detector: LesDetector) -> dict[str, str]:
    """How it was made, in words."""
    recipe, origin = detector.recipe, detector.provenance
    stages = {
        label: ", ".join(f"{getattr(stage, key):g}" for stage in recipe.stages)
        for label, key in (
            ("widths", "width"),
            ("strides", "stride"),
            ("λa", "target"),
            ("steps", "steps"),
            ("rates", "rate"),
        )
    }
    described = {
        "recipe": recipe.name,
        "data": origin.data,
        "substitute": origin.substitute,
        "attacks": ", ".join(attack.title for attack in recipe.attacks),
        "attack settings": ", ".join(
            f"{k} {v:g}" for k, v in recipe.attack.settings.items() if k != "eps"
        ),
        "changes": ", ".join(copy.change.title for copy in recipe.copies) or "none",
        "training pairs": f"{origin.pairs:,}",
        **stages,
        "λn": recipe.natural_target,
        **{
            key.replace("_", " "): getattr(recipe, key)
            for key in ("loss", "optimiser", "padding", "batch_norm", "batch", "seed")
        },
        "parameters": f"{detector.parameters:,}",
        "calibration": (
            f"{len(detector.calibration):,} images of {detector.by_size.origin}, "
            f"{detector.by_size.sizes_in_words}"
        ),
    }
    return {name: str(value) for name, value in described.items()}


def needs(detector: Detector) -> str:
    return "needs the classifier" if detector.reads else "input only"
