from pandas import DataFrame

from les_core.attacks.catalogue import PGD, Attack
from les_core.evaluation.suites import pgd
from les_core.studies.study import Chart, Study, means, on_each

KS = (80, 85, 90, 95, 98)


def gain_from_low_k(table: DataFrame, figure: str, attack: Attack) -> float:
    by_k = means(table, figure, "k", attack=attack)
    return float(by_k.loc[KS[0]] - by_k.loc[KS[-1]])


STUDY = Study(
    name="percentile",
    source="Fig. 5a, b",
    claim="A low K helps against weak attacks, hurts against strong ones, and costs accuracy.",
    differences="The four strengths are PGD2, 4, 8 and 16.",
    cells=on_each(
        lambda data, budget: budget.cells(data, "LES", ks=KS, conditions=pgd(2, 4, 8, 16))
    ),
    rules={
        "On PGD2, AUC at K is higher at K = 80 than at 98.": lambda table: (
            gain_from_low_k(table, "auc_at_k", PGD[2]) > 0
        ),
        "On PGD16, it is lower.": lambda table: gain_from_low_k(table, "auc_at_k", PGD[16]) < 0,
        "Accuracy is lower.": lambda table: gain_from_low_k(table, "accuracy", PGD[2]) < 0,
    },
    charts=(Chart("AUC at K", "k", "auc_at_k"), Chart("Accuracy", "k", "accuracy", "variant")),
)
