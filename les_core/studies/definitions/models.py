from dataclasses import astuple
from itertools import permutations

from les_core.attacks.catalogue import PGD
from les_core.studies.cell import Budget, Cell
from les_core.studies.study import Chart, Study, means, on_each, spread

PAIR = ["substitute", "attacker"]


def cells(data: str, budget: Budget) -> list[Cell]:
    return [
        cell
        for substitute, attacker in permutations(astuple(budget.roles(data)), 2)
        for cell in budget.cells(
            data,
            " → ".join(name.rpartition("-")[2] for name in (substitute, attacker)),
            substitute=substitute,
            attacker=attacker,
        )
    ]


STUDY = Study(
    name="models",
    source="Table 3",
    claim="It does not matter which model makes the training attacks, nor which the attacker uses.",
    differences="The protected narrow VGG also stands in for VGG16. Only PGD is used.",
    cells=on_each(cells),
    rules={
        "On PGD4, ROC-AUC lies within 0.02 across all six pairs of models.": lambda table: (
            spread(means(table, "roc_auc", PAIR, attack=PGD[4])) <= 0.02
        ),
        "On PGD8, AUC at K is above 0.9 for every pair.": lambda table: (
            means(table, "auc_at_k", PAIR, attack=PGD[8]).min() > 0.9
        ),
    },
    charts=(
        Chart("ROC-AUC, substitute → attacker", "variant", "roc_auc", joined=False),
        Chart("AUC at K", "variant", "auc_at_k", joined=False),
    ),
)
