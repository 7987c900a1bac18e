from les_core.detectors.les.presets import preset
from les_core.studies.cell import Budget, Cell
from les_core.studies.study import Chart, Study, means, on_each, spread

TARGETS = [[round(start + 0.2 * step, 1) for start in (0.3, 0.7, 1.7)] for step in range(7)]


def cells(data: str, budget: Budget) -> list[Cell]:
    return [
        cell
        for targets in TARGETS
        for cell in budget.cells(
            data, ", ".join(map(str, targets)), preset("paper").with_stages(target=targets)
        )
    ]


STUDY = Study(
    name="lambda",
    source="Fig. 5c",
    claim="The targets λa = (0.9, 1.3, 2.3) are the best of seven, by a small margin.",
    differences="AUC at K is averaged over PGD2, 4 and 8.",
    cells=on_each(cells),
    rules={
        "(0.9, 1.3, 2.3) has the highest mean AUC at K.": lambda table: (
            means(table, "auc_at_k").idxmax() == "0.9, 1.3, 2.3"
        ),
        "The best and the worst lie within 0.03.": lambda table: (
            spread(means(table, "auc_at_k")) <= 0.03
        ),
    },
    charts=(
        Chart("AUC at K, by λa", "variant", "auc_at_k"),
        Chart("ROC-AUC, by λa", "variant", "roc_auc"),
    ),
)
