from collections.abc import Sequence

from pandas import DataFrame

from les_core.attacks.catalogue import PGD, Attack
from les_core.data.sources import PHOTO_TILES, origin_of
from les_core.evaluation.suites import pgd
from les_core.studies.cell import Budget, Cell
from les_core.studies.study import Chart, Study, means, rows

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


def keeps_up(table: DataFrame, attack: Attack) -> bool:
    figures = means(table, "auc_at_k", ["data", "variant"], attack=attack)
    return all(value >= figures[target, target] - 0.03 for (target, _), value in figures.items())


STUDY = Study(
    name="transfer",
    source="Fig. 8",
    claim="A detector moves to another data set with only 200 of its images, for a new threshold.",
    differences="Each seed draws its own 200 calibration images. Tiny ImageNet stays at 64 pixels.",
    cells=cells,
    rules={
        (
            "On PGD8, every moved detector is within 0.03 AUC at K of the data set's own."
        ): lambda table: keeps_up(table, PGD[8]),
        "On PGD4 too.": lambda table: keeps_up(table, PGD[4]),
        "False alarms stay under 10%.": lambda table: (
            rows(table, attack=PGD[8])["false_alarm_rate"].max() < 0.1
        ),
    },
    charts=(
        Chart(
            "AUC at K on PGD4, by where it was trained",
            "data",
            "auc_at_k",
            "variant",
            {"attack": PGD[4]},
            joined=False,
        ),
        Chart("False alarms", "data", "false_alarm_rate", "variant", joined=False),
    ),
    data=("cifar100", "cifar10", "tiny-imagenet"),
    quick_data_sets=2,
)
