import numpy as np

from les_core.evaluation.suites import pgd
from les_core.studies.cell import Budget, Cell
from les_core.studies.findings import SOME_SEPARATION, Evidence, Part
from les_core.studies.study import Chart, Study, on_each


def cells(data: str, budget: Budget) -> list[Cell]:
    kinds = {"trained": "les", "random": "untrained", "classifier": "classifier"}
    return [
        cell
        for variant, kind in kinds.items()
        for cell in budget.cells(data, variant, kind=kind, extra="layers", conditions=pgd(4))
    ]


def by_layer(found: Evidence, figure: str, variant: str = "trained") -> np.ndarray:
    return found.each(figure, "layer", variant=variant)


def raised_by_training(found: Evidence) -> np.ndarray:
    trained, random = (by_layer(found, "lipschitz", kind)[-1] for kind in ("trained", "random"))
    return np.asarray(np.log10(trained / random))


STUDY = Study(
    name="lipschitz",
    title="Layers as amplifiers",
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
    parts=(
        Part(
            "the constant grows with every layer",
            "the constant does not grow with every layer",
            "Its smaller gain of layers 2 and 3, in powers of ten",
            lambda found: np.diff(np.log10(by_layer(found, "lipschitz")), axis=0).min(0),
            above=0.1,
        ),
        Part(
            "separation grows with it",
            "separation does not grow with it",
            "Separation on PGD4, the smaller gain of layers 2 and 3",
            lambda found: np.diff(by_layer(found, "separation"), axis=0).min(0),
            above=SOME_SEPARATION,
        ),
        Part(
            "training raises the constant",
            "training does not raise the constant",
            "Trained over random at layer 3, in powers of ten",
            raised_by_training,
            above=0.1,
        ),
    ),
    charts=(
        Chart("Lipschitz bound up to each layer", "layer", "lipschitz", "variant", log=True),
        Chart("Separation on PGD4", "layer", "separation", "variant"),
    ),
)
