import numpy as np

from les_core.detectors.les.presets import preset
from les_core.studies.cell import Budget, Cell
from les_core.studies.findings import Evidence, Part
from les_core.studies.study import Chart, Study, on_each

TARGETS = [[round(start + 0.2 * step, 1) for start in (0.3, 0.7, 1.7)] for step in range(7)]


def cells(data: str, budget: Budget) -> list[Cell]:
    return [
        cell
        for targets in TARGETS
        for cell in budget.cells(
            data, ", ".join(map(str, targets)), preset("paper").with_stages(target=targets)
        )
    ]


def lead_of_the_paper(found: Evidence) -> np.ndarray:
    figures, own = found.each("auc_at_k"), TARGETS.index([0.9, 1.3, 2.3])
    return np.asarray(figures[own] - np.delete(figures, own, 0).max(0))


STUDY = Study(
    name="lambda",
    title="The λ targets",
    source="Fig. 5c",
    claim="The targets λa = (0.9, 1.3, 2.3) are the best of seven, by a small margin.",
    differences="AUC at K is averaged over PGD2, 4 and 8.",
    cells=on_each(cells),
    parts=(
        Part(
            "the paper's targets are the best",
            "the paper's targets are not the best",
            "Mean AUC at K, the paper's minus the best other's",
            lead_of_the_paper,
            above=0,
        ),
        Part(
            "the differences are small",
            "the differences are not small",
            "Mean AUC at K, best minus worst",
            lambda found: np.ptp(found.each("auc_at_k"), 0),
            below=0.03,
        ),
    ),
    charts=(
        Chart("Mean AUC at K over the three attacks", "variant", "auc_at_k", "recipe"),
        Chart("AUC at K, by λa", "variant", "auc_at_k"),
        Chart("ROC-AUC, by λa", "variant", "roc_auc"),
    ),
)
