from les_core.attacks.catalogue import PGD
from les_core.studies.study import Chart, Study, means, on_each, rises

STUDY = Study(
    name="layers",
    source="Fig. 2",
    claim="Each further layer pulls natural and adversarial energies further apart.",
    differences="The λ targets make separation grow by construction, so ROC-AUC is judged too.",
    cells=on_each(lambda data, budget: budget.cells(data, "LES", extra="layers")),
    rules={
        "On PGD4, separation rises with every layer.": lambda table: rises(
            means(table, "separation", "layer", attack=PGD[4])
        ),
        "On PGD4, ROC-AUC rises with every layer.": lambda table: rises(
            means(table, "roc_auc", "layer", attack=PGD[4])
        ),
    },
    charts=(Chart("Separation", "layer", "separation"), Chart("ROC-AUC", "layer", "roc_auc")),
)
