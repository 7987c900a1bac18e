from functools import partial

import numpy as np

from les_core.attacks.catalogue import PGD, Attack
from les_core.evaluation.suites import pgd
from les_core.studies.findings import SOME_RATE, Evidence, Part
from les_core.studies.study import Chart, Study, on_each

KS = (80, 85, 90, 95, 98)


def gain_from_low_k(figure: str, attack: Attack, found: Evidence) -> np.ndarray:
    lowest, *_, highest = found.each(figure, "k", attack=attack)
    return np.asarray(lowest - highest)


STUDY = Study(
    name="percentile",
    title="Choice of K",
    source="Fig. 5a, b",
    claim="A low K helps against weak attacks, hurts against strong ones, and costs accuracy.",
    differences="The four strengths are PGD2, 4, 8 and 16.",
    cells=on_each(
        lambda data, budget: budget.cells(data, "LES", ks=KS, conditions=pgd(2, 4, 8, 16))
    ),
    parts=(
        Part(
            "a low K helps against a weak attack",
            "a low K does not help against a weak attack",
            "AUC at K on PGD2, K = 80 minus K = 98",
            partial(gain_from_low_k, "auc_at_k", PGD[2]),
            above=SOME_RATE,
        ),
        Part(
            "it hurts against a strong one",
            "it does not hurt against a strong one",
            "AUC at K on PGD16, K = 80 minus K = 98",
            partial(gain_from_low_k, "auc_at_k", PGD[16]),
            below=-SOME_RATE,
        ),
        Part(
            "it costs accuracy",
            "it costs no accuracy",
            "Accuracy, K = 80 minus K = 98",
            partial(gain_from_low_k, "accuracy", PGD[2]),
            below=-SOME_RATE,
        ),
    ),
    charts=(Chart("AUC at K", "k", "auc_at_k"), Chart("Accuracy", "k", "accuracy", "variant")),
)
