"""Scored sets become an evaluation. Every page, command, study and Python call ends here."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from les_core.base.storage import versions
from les_core.base.wording import counted, printable, some
from les_core.data.origin import Origin
from les_core.detectors.detector import Detector
from les_core.detectors.scored import ScoredSet
from les_core.evaluation.results import Condition, Evaluation, EvaluationHeader

SELF_CALIBRATED = (
    "The threshold is from the clean images themselves, so their false alarms are about 100 − K "
    "percent by construction."
)


def evaluation_of(
    detector: Detector,
    origin: Origin,
    clean: ScoredSet[Any],
    attacked: Sequence[tuple[Condition, ScoredSet[Any]]],
    k: float,
    *,
    labels: Sequence[int] | np.ndarray = (),
    note: str = "",
    **about: Any,
) -> Evaluation:
    """With a classifier the sets go row by row. Without one they may differ in counts and sizes.

    `about` are further fields of its header.
    """
    sets, side = [clean, *(each for _, each in attacked)], float(np.median(clean.sides))
    shape = (len(sets), max(len(each.ids) for each in sets), len(clean.energies[0]))
    energies, changed = np.full(shape, np.nan, clean.energies[0].dtype), np.zeros(shape[:2], bool)
    for row, each in enumerate(sets):
        own, ids = energies[row, : len(each.ids)], np.array(each.ids)
        own[:] = each.energies
        own[:, -1] = detector.by_size.as_if_at(side, each.sides, own[:, -1])
        changed[row, : len(own)] = (
            ids != clean.ids if clean.classifier else ~np.isin(ids, clean.ids)
        )
    refused = [error.name for each in sets for error in each.refused]
    copies = 0 if clean.classifier else sum(len(each.ids) for each in sets[1:]) - changed.sum()
    doubts = (detector.size_note(*size) for size in {size for each in sets for size in each.sizes})
    notes = [
        note,
        detector.warning,
        max(doubts),
        detector.by_size.origin == origin.changed(whole=True) and SELF_CALIBRATED,
        refused and f"{counted(len(refused), 'file')} got no verdict ({some(refused)}).",
        copies and f"Left out for being copies of clean images: {counted(copies, 'image')}.",
    ]
    header = EvaluationHeader(
        detector=detector.fingerprint,
        detector_name=detector.name,
        only_ranks=detector.ONLY_RANKS,
        data=origin,
        size=round(side),
        calibrated_on=detector.by_size.origin,
        classifier=clean.classifier.name if clean.classifier else "",
        note=" ".join(str(each) for each in notes if each),
        conditions=tuple(condition for condition, _ in attacked),
        names=tuple(tuple(map(printable, each.names)) for each in sets if clean.names),
        versions=versions(),
        refused=len(refused),
        k=k,
        **about,
    )
    return Evaluation(
        header=header,
        calibration=detector.by_size.at(side),
        image_ids=np.array(clean.ids),
        labels=np.array(labels, np.int32),
        predictions=np.array([each.predictions for each in sets], np.int32),
        changed=changed,
        energies=energies,
    )
