"""Scoring an entry. Only its weights or pixels count, never what its file claims."""

import math
from collections import Counter
from copy import copy
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from les_core.base.errors import LesError
from les_core.base.ranking import roc_auc
from les_core.base.storage import Header, Value
from les_core.classroom.challenges.challenge import HALVES, Challenge, Rules
from les_core.classroom.challenges.entries import Entry
from les_core.detectors.calibration import is_flagged
from les_core.detectors.detector import Detector
from les_core.detectors.les.detector import LesDetector
from les_core.evaluation.intervals import rate_interval, roc_auc_interval

if TYPE_CHECKING:
    from les_core.workflows.lab import Lab


class Figure(Value):
    """With its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def rate(cls, hits: np.ndarray) -> Figure:
        low, high = rate_interval(hits.sum(), len(hits))
        return cls(value=hits.mean(), low=low, high=high)


class Figures(Value):
    score: Figure  # the share of attacks caught, or of images that got through
    false_alarms: Figure | None = None
    roc_auc: Figure | None = None


class Score(Header):
    FORMAT = "score"

    leaderboard: Figures
    marks: Figures
    remark: str = ""


def score_entry(challenge: Challenge, entry: Entry) -> Score:
    if isinstance(entry.work, LesDetector):
        return _score_detector(challenge, entry.work)
    return _score_images(challenge, entry.work)


def budget_threshold(energies: np.ndarray, budget: float) -> float:
    """The lowest that flags no more than this percentage of them."""
    allowed = math.floor(round(len(energies) * budget / 100, 9))
    return float(np.sort(energies)[-1 - allowed])


@lru_cache(maxsize=4)
def challenge_lab(challenge: Challenge) -> Lab:
    """The two models that students' images must get past, under the names that they had."""
    from les_core.classifiers.loading import load_classifier
    from les_core.workflows.lab import Lab

    classifier = copy(load_classifier(challenge.classifier))
    classifier.name = challenge.header.classifier
    detector = replace(LesDetector.read(challenge.detector_path), name=challenge.header.detector)
    return Lab(classifier, detector, classifier)


def teacher_flags(detector: Detector, images: np.ndarray, rules: Rules) -> np.ndarray:
    """As `les detect` judges them with the kit's detector."""
    threshold = detector.threshold(rules.k, (images.shape[3], images.shape[2]))
    return np.asarray(is_flagged(detector.energy(images).double().numpy(), threshold))


def distances(image: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The largest change of any pixel value, in levels of 255."""
    return np.asarray((np.maximum(others, image) - np.minimum(others, image)).max((1, 2, 3)))


def checked_energies(detector: LesDetector, images: np.ndarray) -> np.ndarray:
    try:
        found = detector.energy(images).double().numpy()
    except (RuntimeError, TypeError) as error:
        raise LesError("This detector's weights cannot be run.") from error
    if not np.isfinite(found).all():
        raise LesError("This detector's energies overflow.")
    return found


def _score_detector(challenge: Challenge, detector: LesDetector) -> Score:
    def energies(name: str) -> np.ndarray:
        return checked_energies(detector, challenge.arrays()[name])

    threshold, halves = budget_threshold(energies("calibration"), challenge.rules.budget), {}
    for half in HALVES:
        clean, attacked = energies(f"{half}.clean"), energies(f"{half}.attacked")
        low, high = roc_auc_interval(clean, attacked)
        halves[half] = Figures(
            score=Figure.rate(is_flagged(attacked, threshold)),
            false_alarms=Figure.rate(is_flagged(clean, threshold)),
            roc_auc=Figure(value=roc_auc(clean, attacked), low=low, high=high),
        )
    return Score(leaderboard=halves["leaderboard"], marks=halves["marks"])


def _score_images(challenge: Challenge, images: np.ndarray) -> Score:
    """An image answers the target that it lies within ε of, whatever its file was called."""
    arrays, rules, lab = challenge.arrays(), challenge.rules, challenge_lab(challenge)
    predicted = lab.classifier.predict(images)
    passed = ~teacher_flags(lab.detector, images, rules)
    near = np.stack([distances(target, images) <= rules.eps for target in arrays["targets"]])
    fooled = near & (predicted != arrays["labels"][:, None])
    through = np.asarray((fooled & passed).any(1))
    outcomes = zip(through, map(np.any, fooled), map(np.any, near), strict=True)
    failures = Counter(
        "flagged"
        if fools
        else "not fooling the classifier"
        if answered
        else "with no image within ε"
        for won, fools, answered in outcomes
        if not won
    )
    counts = [f"{through.sum()} of {len(through)} got through"]
    counts += [f"{count} {why}" for why, count in sorted(failures.items())]
    figures = Figures(score=Figure.rate(through))
    return Score(leaderboard=figures, marks=figures, remark="; ".join(counts) + ".")
