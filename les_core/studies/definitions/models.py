from dataclasses import astuple
from itertools import permutations

import numpy as np

from les_core.attacks.catalogue import PGD
from les_core.studies.cell import Budget, Cell
from les_core.studies.findings import Part
from les_core.studies.study import Chart, Study, on_each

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
    title="Other classifiers",
    source="Table 3",
    claim="It does not matter which model makes the training attacks, nor which the attacker uses.",
    differences="The protected narrow VGG also stands in for VGG16. Only PGD is used.",
    cells=on_each(cells),
    parts=(
        Part(
            "the choice of models does not matter",
            "the choice of models matters",
            "ROC-AUC on PGD4, best pair minus worst",
            lambda found: np.ptp(found.each("roc_auc", PAIR, attack=PGD[4]), 0),
            below=0.02,
        ),
        Part(
            "every pair catches PGD8",
            "some pair misses PGD8",
            "The lowest AUC at K on PGD8",
            lambda found: found.each("auc_at_k", PAIR, attack=PGD[8]).min(0),
            above=0.9,
        ),
    ),
    charts=(
        Chart("ROC-AUC, substitute → attacker", "variant", "roc_auc", joined=False),
        Chart("AUC at K", "variant", "auc_at_k", joined=False),
    ),
)
