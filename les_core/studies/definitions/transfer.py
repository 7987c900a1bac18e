from collections.abc import Sequence
from functools import partial

import numpy as np

from les_core.attacks.catalogue import PGD, Attack
from les_core.data.sources import PHOTO_TILES, origin_of
from les_core.evaluation.suites import pgd
from les_core.studies.cell import Budget, Cell
from les_core.studies.findings import Evidence, Part
from les_core.studies.study import Chart, Study

CALIBRATION_IMAGES = 200


def cells(data: Sequence[str], budget: Budget) -> list[Cell]:
    if len(data) == 1:
        data = [*data, "cifar100" if data[0] == PHOTO_TILES else PHOTO_TILES]
    sources = [(name, 1.0) for name in data] + [
        (name, 0.4) for name in data if name == "tiny-imagenet"
    ]
    return [
        cell
        for target in data
        for source, share in sources
        for cell in budget.cells(
            target,
            str(origin_of(source)) + ("" if share == 1 else f", {share:.0%}"),
            trained_on=source,
            train_share=share,
            calibration_images=CALIBRATION_IMAGES,
            conditions=pgd(4, 8),
        )
    ]


def worst_move(attack: Attack, found: Evidence) -> np.ndarray:
    moves = found.table[["data", "variant"]].drop_duplicates().query("data != variant")
    auc = partial(found.mean, "auc_at_k", attack=attack)
    return np.asarray(
        np.min(
            [
                auc(data=to, variant=source) - auc(data=to, variant=to)
                for to, source in moves.to_numpy()
            ],
            0,
        )
    )


STUDY = Study(
    name="transfer",
    title="Other data sets",
    source="Fig. 8",
    claim="A detector moves to another data set with only 200 of its images, for a new threshold.",
    differences="Each seed draws its own 200 calibration images. Tiny ImageNet stays at 64 pixels.",
    cells=cells,
    parts=(
        Part(
            "a moved detector keeps up on PGD8",
            "some moved detector falls behind on PGD8",
            "AUC at K on PGD8, the worst moved one minus the data set's own",
            partial(worst_move, PGD[8]),
            above=-0.03,
        ),
        Part(
            "every moved detector keeps up on PGD4",
            "some moved detector falls behind on PGD4",
            "AUC at K on PGD4, the worst moved one minus the data set's own",
            partial(worst_move, PGD[4]),
            above=-0.03,
        ),
        Part(
            "200 images keep false alarms under 10%",
            "200 images let false alarms pass 10%",
            "The highest false-alarm rate of any move",
            lambda found: found.each("false_alarm_rate", ["data", "variant"]).max(0),
            below=0.1,
        ),
    ),
    charts=(
        *(
            Chart(
                f"AUC at K on {attack.title}, by where it was trained",
                "data",
                "auc_at_k",
                "variant",
                {"attack": attack},
                joined=False,
            )
            for attack in (PGD[8], PGD[4])
        ),
        Chart("False alarms", "data", "false_alarm_rate", "variant", joined=False),
    ),
    data=("cifar100", "cifar10", "tiny-imagenet"),
    quick_data_sets=2,
)
