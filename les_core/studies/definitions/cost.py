from functools import partial

from pandas import DataFrame

from les_core.attacks.catalogue import PGD
from les_core.detectors.les.presets import MIXED, preset
from les_core.evaluation.suites import pgd
from les_core.studies.cell import Budget, Cell
from les_core.studies.study import Chart, Study, means, on_each

VARIANTS = {
    "LES": "les",
    "PCA whitening": "pca",
    "Fourier regression": "fourier",
    "small CNN": "cnn",
}
PAIRS = 4000


def cells(data: str, budget: Budget) -> list[Cell]:
    return [
        cell
        for variant, kind in VARIANTS.items()
        for recipe in (preset("paper"), MIXED)
        for cell in budget.cells(
            data,
            variant,
            recipe.changed(images=PAIRS),
            kind=kind,
            extra="cost",
            conditions=pgd(1, 2, 4, 8),
        )
    ]


def is_comparable(table: DataFrame) -> bool:
    quality = means(table, "roc_auc", attack=PGD[4])
    return bool(quality["LES"] >= quality.max() - 0.02)


def is_far_cheaper(figure: str, table: DataFrame) -> bool:
    best_rival = means(table, "roc_auc", attack=PGD[4]).drop("LES").idxmax()
    costs = means(table, figure)
    return bool(10 * costs["LES"] <= costs[best_rival])


STUDY = Study(
    name="cost",
    source="Table 4",
    claim="LES detects about as well as other detectors, and is far cheaper.",
    differences=(
        "The paper's rivals read the classifier's activations, which is what makes them dear. "
        "Ours see only the image, like LES: a harder comparison. Each learns from the same pairs "
        "as the recipe beside it, with its settings chosen on held-out pairs. Operations are "
        "multiply-adds an image; speed is on one core."
    ),
    cells=on_each(cells),
    rules={
        "On PGD4, LES is within 0.02 ROC-AUC of the best detector.": is_comparable,
        "It has at most a tenth of the best rival's parameters.": partial(
            is_far_cheaper, "parameters"
        ),
        "It takes at most a tenth of that rival's operations.": partial(
            is_far_cheaper, "operations"
        ),
    },
    charts=(
        Chart(
            "ROC-AUC, paper's training attack", "attack", "roc_auc", "variant", {"recipe": "paper"}
        ),
        Chart("ROC-AUC, mixed strengths", "attack", "roc_auc", "variant", {"recipe": "mixed"}),
        Chart("Parameters", "variant", "parameters", "recipe", joined=False, log=True),
        Chart("Operations an image", "variant", "operations", "recipe", joined=False, log=True),
        Chart("Images a second", "variant", "images_per_second", "recipe", joined=False, log=True),
    ),
)
