from functools import partial

import numpy as np

from les_core.attacks.catalogue import PGD
from les_core.detectors.les.presets import preset
from les_core.evaluation.suites import pgd
from les_core.studies.cell import Budget, Cell
from les_core.studies.findings import SOME_AUC, SOME_SEPARATION, Evidence, Part
from les_core.studies.study import Chart, Study, on_each

WIDTHS = ((64, 128, 256), (32, 64, 128), (8, 16, 32))
# PGD8 is the paper's attack; every width ranks it almost perfectly, so ROC-AUC is read on PGD2.
ATTACKS = {"separation": PGD[8], "roc_auc": PGD[2]}


def cells(data: str, budget: Budget) -> list[Cell]:
    return [
        cell
        for widths in WIDTHS
        for norm in (False, True)
        for cell in budget.cells(
            data,
            "batch norm" if norm else "plain",
            preset("paper").with_stages(width=widths).changed(batch_norm=norm, crop=12),
            conditions=pgd(2, 8),
        )
    ]


def gain_from_narrowing(figure: str, found: Evidence) -> np.ndarray:
    widest, *_, narrowest = found.each(figure, "widths", variant="plain", attack=ATTACKS[figure])
    return np.asarray(narrowest - widest)


def loss_from_batch_norm(figure: str, found: Evidence) -> np.ndarray:
    plain, normed = found.each(figure, attack=ATTACKS[figure])
    return np.asarray(plain - normed)


STUDY = Study(
    name="width",
    title="Width of the layers",
    source="Fig. 4",
    claim="Narrower detectors separate better, and batch norm makes them worse.",
    differences=(
        "Whitening is a confound: it may hide much of the difference that width and batch norm "
        "make to plain SGD. Every width trains on 12-pixel crops for equally many steps."
    ),
    cells=on_each(cells),
    parts=(
        Part(
            "narrower detectors separate further",
            "narrower detectors separate no further",
            "Separation on PGD8, narrowest minus widest",
            partial(gain_from_narrowing, "separation"),
            above=SOME_SEPARATION,
        ),
        Part(
            "narrower detectors rank images better",
            "narrower detectors rank images no better",
            "ROC-AUC on PGD2, narrowest minus widest",
            partial(gain_from_narrowing, "roc_auc"),
            above=SOME_AUC,
        ),
        Part(
            "batch norm lowers separation",
            "batch norm does not lower separation",
            "Separation on PGD8, plain minus batch norm",
            partial(loss_from_batch_norm, "separation"),
            above=SOME_SEPARATION,
        ),
        Part(
            "batch norm lowers ROC-AUC",
            "batch norm does not lower ROC-AUC",
            "ROC-AUC on PGD2, plain minus batch norm",
            partial(loss_from_batch_norm, "roc_auc"),
            above=SOME_AUC,
        ),
    ),
    charts=(
        Chart("Separation on PGD8", "widths", "separation", "variant", {"attack": PGD[8]}),
        Chart("ROC-AUC on PGD2", "widths", "roc_auc", "variant", {"attack": PGD[2]}),
    ),
)
