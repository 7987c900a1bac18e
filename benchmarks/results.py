"""The tables of docs/results.md, from the stored evaluations."""

from les_core import Attack
from les_core.attacks.catalogue import PGD
from les_core.base.storage import read_arrays
from les_core.base.workspace import CHECKPOINTS
from les_core.classifiers.library import ClassifierHeader
from les_core.data.everyday import EverydayChange
from les_core.detectors.les.detector import LesDetector
from les_core.evaluation.results import Condition
from les_core.evaluation.uncertainty import describe_false_alarms
from tests.support import stored_evaluation


def table(heading, rows):
    for row in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(row), "|")
    print()


def quality(detector):
    evaluation = stored_evaluation(detector.name)
    figures = [
        evaluation.trial_of(PGD[eps]).figures(evaluation.threshold()) for eps in (1, 2, 4, 8)
    ]
    return [
        f"`{detector.name}`",
        f"{detector.parameters:,}",
        f"{len(evaluation.labels):,}",
        f"{figures[0]['false_alarm_rate']:.1%}",
        *(f"{each['roc_auc']:.3f} / {each['detection_rate']:.0%}" for each in figures),
    ]


def failures(detector):
    evaluation = stored_evaluation(detector.name, "stress")
    trials = (evaluation.trial_of(case.attack, change=case.change) for case in CASES)
    return [
        f"`{detector.name}`",
        f"{len(evaluation.labels):,}",
        *(f"{trial.figures(evaluation.threshold())['detection_rate']:.0%}" for trial in trials),
        f"{evaluation.evaded():.1%}",
    ]


JPEG = [EverydayChange(name="jpeg", amount=quality) for quality in (95, 75)]
HARMLESS = [
    *JPEG,
    EverydayChange(name="sharpen", amount=50),
    EverydayChange(name="noise", amount=2),
]
CASES = [
    Condition(attack=Attack.of("grey-pgd")),
    *(Condition(attack=PGD[8], change=change) for change in JPEG),
    *(Condition(change=change) for change in HARMLESS),
]
files = {
    kind: sorted((CHECKPOINTS / kind).iterdir(), key=lambda path: path.stem)
    for kind in ("detectors", "classifiers")
}
detectors = [LesDetector.read(path) for path in files["detectors"]]
table(
    ["detector", "parameters", "test images", "false alarms", "PGD1", "PGD2", "PGD4", "PGD8"],
    map(quality, detectors),
)
table(
    ["detector", "test images", *(case.title for case in CASES), "adaptive"],
    map(failures, detectors),
)
headers = {path.stem: read_arrays(path, ClassifierHeader)[0] for path in files["classifiers"]}
table(
    ["classifier", "training images", "epochs", "accuracy"],
    (
        [f"`{name}`", f"{h.train_images:,}", str(h.epochs), f"{h.accuracy:.1%}"]
        for name, h in headers.items()
    ),
)
photo = next(detector for detector in detectors if detector.name == "photo")
print(describe_false_alarms(stored_evaluation("photo"), photo, 95))
