import numpy as np

from les_core.attacks.catalogue import PGD
from les_core.studies.findings import SOME_AUC, SOME_SEPARATION, Evidence, Part
from les_core.studies.study import Chart, Study, on_each


def gains(found: Evidence, figure: str) -> np.ndarray:
    return np.diff(found.each(figure, "layer", attack=PGD[4]), axis=0)


STUDY = Study(
    name="layers",
    title="Does depth help?",
    source="Fig. 2",
    claim="Each further layer pulls natural and adversarial energies further apart.",
    differences="The λ targets make separation grow by construction, so ROC-AUC is judged too.",
    cells=on_each(lambda data, budget: budget.cells(data, "LES", extra="layers")),
    parts=(
        Part(
            "separation grows with every layer",
            "separation does not grow with every layer",
            "Separation on PGD4, the smaller gain of layers 2 and 3",
            lambda found: gains(found, "separation").min(0),
            above=SOME_SEPARATION,
        ),
        Part(
            "layer 2 ranks images better than layer 1",
            "layer 2 ranks images no better than layer 1",
            "ROC-AUC on PGD4, layer 2 minus layer 1",
            lambda found: gains(found, "roc_auc")[0],
            above=SOME_AUC,
        ),
        Part(
            "layer 3 ranks them better than layer 2",
            "layer 3 ranks them no better than layer 2",
            "ROC-AUC on PGD4, layer 3 minus layer 2",
            lambda found: gains(found, "roc_auc")[1],
            above=SOME_AUC,
        ),
    ),
    charts=(Chart("Separation", "layer", "separation"), Chart("ROC-AUC", "layer", "roc_auc")),
)
