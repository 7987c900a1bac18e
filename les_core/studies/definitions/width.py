from functools import partial

from pandas import DataFrame

from les_core.attacks.catalogue import PGD
from les_core.detectors.les.presets import preset
from les_core.evaluation.suites import pgd
from les_core.studies.cell import Budget, Cell
from les_core.studies.study import Chart, Study, means, on_each, rises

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


def narrower_is_better(figure: str, table: DataFrame) -> bool:
    return rises(means(table, figure, "widths", variant="plain", attack=ATTACKS[figure]))


def batch_norm_hurts(figure: str, table: DataFrame) -> bool:
    both = means(table, figure, ["variant", "widths"], attack=ATTACKS[figure])
    return bool((both["batch norm"] < both["plain"]).all())


STUDY = Study(
    name="width",
    source="Fig. 4",
    claim="Narrower detectors separate better, and batch norm makes them worse.",
    differences=(
        "Whitening is a confound: it may hide much of the difference that width and batch norm "
        "make to plain SGD. Every width trains on 12-pixel crops for equally many steps."
    ),
    cells=on_each(cells),
    rules={
        "Separation on PGD8 rises with every narrowing.": partial(narrower_is_better, "separation"),
        "ROC-AUC on PGD2 rises with every narrowing.": partial(narrower_is_better, "roc_auc"),
        "Batch norm lowers that separation at every width.": partial(
            batch_norm_hurts, "separation"
        ),
        "Batch norm lowers that ROC-AUC at every width.": partial(batch_norm_hurts, "roc_auc"),
    },
    charts=(
        Chart("Separation on PGD8", "widths", "separation", "variant", {"attack": PGD[8]}),
        Chart("ROC-AUC on PGD2", "widths", "roc_auc", "variant", {"attack": PGD[2]}),
    ),
)
