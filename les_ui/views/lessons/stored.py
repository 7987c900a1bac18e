"""The bundled results that the essay speaks of. They are the same for every visitor."""

from functools import cache

from les_core.attacks.catalogue import PGD, Attack
from les_core.base.workspace import CHECKPOINTS
from les_core.data.everyday import EverydayChange
from les_core.detectors.calibration import DEFAULT_K
from les_core.detectors.les.detector import LesDetector
from les_core.detectors.library import PAPER_DETECTOR
from les_core.evaluation.results import Box, Evaluation, Suite, evaluation_path
from les_core.evaluation.trial import Trial
from les_ui.figures.explorable import K_VALUES
from les_ui.widgets.base_rates import BaseRates

PAPER, THOROUGH, HARDENED = PAPER_DETECTOR, "cifar10", "cifar10-hardened"
GREY = Attack.of("grey-pgd")
JPEG = EverydayChange(name="jpeg", amount=95)
GRAIN = EverydayChange(name="noise", amount=2)
DETECTORS = CHECKPOINTS / "detectors"


@cache
def detector(name: str = PAPER) -> LesDetector:
    return LesDetector.read(DETECTORS / f"{name}.safetensors")


@cache
def evaluation(suite: Suite = "standard", name: str = PAPER) -> Evaluation:
    return Evaluation.read(evaluation_path(DETECTORS / f"{name}.safetensors", suite))


def trial(attack: Attack, box: Box = "black") -> Trial:
    return evaluation().trial_of(attack, box)


def stressed(
    attack: Attack | None, change: EverydayChange | None = None, name: str = PAPER
) -> Trial:
    return evaluation("stress", name).trial_of(attack, change=change)


def flips(attack: Attack, box: Box = "black") -> float:
    return trial(attack, box).constants()["attack_success"]


def flagged(of: Trial, k: float = DEFAULT_K, name: str = PAPER) -> float:
    return float(of.rates(evaluation(name=name).threshold(k))["detection_rate"])


@cache
def false_alarms(k: float = DEFAULT_K) -> float:
    return float(trial(PGD[4]).rates(evaluation().threshold(k))["false_alarm_rate"])


@cache
def base_rates(eps: int) -> BaseRates:
    return BaseRates(*trial(PGD[eps]).energies(), evaluation().thresholds(K_VALUES))
