"""The tables of docs/results.md, from the stored evaluations."""

from les_core.base.storage import read_arrays
from les_core.base.workspace import CHECKPOINTS
from les_core.classifiers.library import ClassifierHeader
from les_core.detectors.detector import Detector
from les_core.evaluation.uncertainty import describe_false_alarms
from tests.support import stored_evaluation


def table(heading, rows):
    for row in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(row), "|")
    print()


def stored(detector, suite):
    return stored_evaluation(detector.name, suite)


def quality(detector):
    evaluation = stored(detector, "standard")
    trials = evaluation.trials("black")
    figures = [trials[f"PGD{eps}"].figures(evaluation.threshold()) for eps in (1, 2, 4, 8)]
    return [
        f"`{detector.name}`",
        f"{detector.parameters:,}",
        f"{len(evaluation.labels):,}",
        f"{figures[0]['false_alarm_rate']:.1%}",
        *(f"{each['roc_auc']:.3f} / {each['detection_rate']:.0%}" for each in figures),
    ]


def failures(detector):
    evaluation = stored(detector, "stress")
    trials, threshold = evaluation.trials("black"), evaluation.threshold()
    return [
        f"`{detector.name}`",
        f"{len(evaluation.labels):,}",
        *(f"{trials[case].figures(threshold)['detection_rate']:.1%}" for case in CASES),
        f"{evaluation.trials('white')['Adaptive8'].slipped_through(threshold):.1%}",
    ]


CASES = ("PGD8 + JPEG 95", "PGD8 + JPEG 75", "JPEG 95", "JPEG 75", "noise σ 2")
files = {
    kind: sorted((CHECKPOINTS / kind).iterdir(), key=lambda path: path.stem)
    for kind in ("detectors", "classifiers")
}
detectors = [Detector.read(path) for path in files["detectors"]]
table(
    ["detector", "parameters", "test images", "false alarms", "PGD1", "PGD2", "PGD4", "PGD8"],
    map(quality, detectors),
)
table(["detector", "test images", *CASES, "adaptive"], map(failures, detectors))
headers = {path.stem: read_arrays(path, ClassifierHeader)[0] for path in files["classifiers"]}
table(
    ["classifier", "training images", "epochs", "accuracy"],
    (
        [f"`{name}`", f"{h.train_images:,}", str(h.epochs), f"{h.accuracy:.1%}"]
        for name, h in headers.items()
    ),
)
photo = next(detector for detector in detectors if detector.name == "photo")
print(describe_false_alarms(stored(photo, "standard"), photo, 95))
