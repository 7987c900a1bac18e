from pandas import DataFrame

from les_core.evaluation.suites import pgd
from les_core.studies.cell import Budget, Cell
from les_core.studies.study import Chart, Study, means, on_each, rises


def cells(data: str, budget: Budget) -> list[Cell]:
    kinds = {"trained": "les", "random": "untrained", "classifier": "classifier"}
    return [
        cell
        for variant, kind in kinds.items()
        for cell in budget.cells(data, variant, kind=kind, extra="layers", conditions=pgd(4))
    ]


def rise_together(table: DataFrame) -> bool:
    figures = ("lipschitz", "separation")
    return all(rises(means(table, figure, "layer", variant="trained")) for figure in figures)


def training_raises_it(table: DataFrame) -> bool:
    last = means(table, "lipschitz", layer=3)
    return bool(last["trained"] > last["random"])


STUDY = Study(
    name="lipschitz",
    source="Fig. 3",
    claim=(
        "The detector's Lipschitz constant, the most it can magnify a change, rises with its "
        "separation."
    ),
    differences=(
        "Whitening is a confound: it multiplies each kernel by C^(−1/2), which alone makes the "
        "norm large. The protected classifier (a narrow VGG on CIFAR) stands in for VGG16. The "
        "constant is the running product of the convolutions' operator norms, an upper bound."
    ),
    cells=on_each(cells),
    rules={
        (
            "In the trained detector, the constant and the separation both rise with every layer."
        ): rise_together,
        "The trained detector's constant ends above the random one's.": training_raises_it,
    },
    charts=(
        Chart("Lipschitz bound up to each layer", "layer", "lipschitz", "variant", log=True),
        Chart("Separation on PGD4", "layer", "separation", "variant"),
    ),
)
