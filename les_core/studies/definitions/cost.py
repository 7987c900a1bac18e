from functools import partial

import numpy as np
import pandas as pd

from les_core.attacks.catalogue import PGD
from les_core.detectors.les.presets import MIXED, preset
from les_core.detectors.registry import KINDS
from les_core.evaluation.suites import conditions_for
from les_core.studies.cell import Budget, Cell
from les_core.studies.findings import Evidence, Part
from les_core.studies.study import Chart, Study, on_each, rows

WITH_MODEL = [kind.title for kind in KINDS.values() if kind.reads_classifier]
INPUT_ONLY = [kind.title for kind in KINDS.values() if kind.title not in ("LES", *WITH_MODEL)]
LEARN_FROM_PAIRS = ("les", "pca", "fourier", "cnn")
PAIRS = 4000
ATTACKS = [PGD[eps] for eps in (1, 2, 4, 8)]


def cells(data: str, budget: Budget) -> list[Cell]:
    roles = budget.roles(data)
    return [
        cell
        for name, kind in KINDS.items()
        for recipe in (preset("paper"), MIXED)[: 2 if name in LEARN_FROM_PAIRS else 1]
        for cell in budget.cells(
            data,
            kind.title,
            recipe.changed(images=PAIRS),
            kind=name,
            extra="cost",
            substitute=roles.classifier if kind.reads_classifier else roles.substitute,
            conditions=conditions_for(ATTACKS, ["white"]),
        )
    ]


def lead_over(rivals: list[str], found: Evidence) -> np.ndarray:
    own, others = (
        found.each("roc_auc", variant=names, attack=PGD[4]) for names in (["LES"], rivals)
    )
    return np.asarray(own[0] - others.max(0))


def saving(figure: str, rivals: list[str], found: Evidence) -> np.ndarray:
    return np.asarray(
        np.log10(found.each(figure, variant=rivals).min(0) / found.mean(figure, variant="LES"))
    )


def faintest_attack(table: pd.DataFrame) -> str:
    aucs = rows(table, recipe="mixed", attack=PGD[1]).groupby("variant")["roc_auc"].mean()
    own, best = aucs.pop("LES"), aucs.idxmax()
    return (
        f"On PGD1, when all are trained on faint attacks too, its ROC-AUC is {own:.2f}, and the "
        f"best rival's ({best}) is {aucs[best]:.2f}."
    )


STUDY = Study(
    name="cost",
    title="Cost beside rivals",
    source="Table 4",
    claim="LES detects about as well as other detectors, and is far cheaper.",
    differences=(
        "Our classifier is narrow, which makes the detectors that read it far cheaper than the "
        "paper's rivals. They are fitted on white-box FGSM8; the others learn from the same pairs "
        "as the recipe beside them. Attacks are white-box. Operations are multiply-adds an "
        "image, the classifier's included where it is needed; speed is on one core."
    ),
    cells=on_each(cells),
    beyond=faintest_attack,
    parts=(
        Part(
            "on PGD4 LES keeps up with detectors that need the model",
            "on PGD4 LES falls behind detectors that need the model",
            "ROC-AUC on white-box PGD4, LES minus the best of them",
            partial(lead_over, WITH_MODEL),
            above=-0.02,
        ),
        Part(
            "it has under a tenth of their parameters",
            "it has over a tenth of their parameters",
            "The fewest of theirs over its own, in powers of ten",
            partial(saving, "parameters", WITH_MODEL),
            above=1,
        ),
        Part(
            "it takes under a tenth of their operations",
            "it takes over a tenth of their operations",
            "The fewest of their operations over its own, in powers of ten",
            partial(saving, "operations", WITH_MODEL),
            above=1,
        ),
        Part(
            "on PGD4 it keeps up with other input-only detectors",
            "on PGD4 it falls behind other input-only detectors",
            "ROC-AUC on white-box PGD4, LES minus the best input-only one",
            partial(lead_over, INPUT_ONLY),
            above=-0.02,
        ),
    ),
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
