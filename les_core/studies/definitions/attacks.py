import numpy as np
import pandas as pd

from les_core.attacks.catalogue import PGD, RANDOM_SIGNS, Attack
from les_core.detectors.les.presets import MIXED, preset
from les_core.evaluation.suites import conditions_for
from les_core.studies.cell import Budget, Cell
from les_core.studies.findings import SOME_RATE, Evidence, Part
from les_core.studies.study import Chart, Study, on_each, rows

FAB = Attack.of("fab", eps=64)
AUTHORS = (
    *(Attack.of(name) for name in ("fgsm", "bim", "tpgd", "mifgsm", "difgsm", "apgd")),
    Attack.of("ffgsm", stride=0.25),
    Attack.of("autoattack", eps=16),
    Attack.of("pgd-l2", radius=5, stride=0.1, steps=50),
    Attack.of("cw", c=100, rate=0.1, steps=100),
    Attack.of("square", eps=76, queries=10),
    Attack.of("gaussian"),
    FAB,
)
SWEEP = tuple(PGD.values())
CONTROLS = tuple(RANDOM_SIGNS.values())
CASE = ["data", "attack", "box"]
CLAIMED = [attack for attack in (*AUTHORS, *SWEEP[2:]) if attack != FAB]
PAPER_CLAIMED = {"recipe": "paper", "attack": CLAIMED}


def cells(data: str, budget: Budget) -> list[Cell]:
    """A cell a box, so that two workers attack at the same time."""
    groups = [conditions_for((*AUTHORS, *SWEEP, *CONTROLS), [box]) for box in ("black", "white")]
    groups[1] = tuple(condition for condition in groups[1] if condition.box)
    by_box = [
        [
            cell
            for recipe in (preset("paper"), MIXED)
            for cell in budget.cells(data, recipe.name, recipe, conditions=group)
        ]
        for group in groups
    ]
    return [cell for pair in zip(*by_box, strict=True) for cell in pair]


def error_falls(found: Evidence, by: str | list[str] = "data", **wanted: str) -> np.ndarray:
    without, guarded = (
        found.each(figure, by, attack=CLAIMED, **wanted)
        for figure in ("error_without_detector", "error")
    )
    return np.asarray(without - guarded)


def fainter_attacks(table: pd.DataFrame) -> str:
    faintest, faint = (
        rows(table, recipe="paper", attack=PGD[eps])["detection_rate"].mean() for eps in (1, 2)
    )
    return (
        f"Fainter attacks mostly pass: it catches {faintest:.0%} of PGD1 and {faint:.0%} of PGD2."
    )


STUDY = Study(
    name="attacks",
    title="Many attacks",
    source="Table 2",
    claim=(
        "LES catches every attack but FAB and cuts the error, most in white box, for about 3 "
        "points of accuracy."
    ),
    differences=(
        "The authors' code runs MIFGSM with decay 0.1 (ours is 1), FAB for 100 steps (ours 10, "
        "among the four likeliest classes), APGD for 2 steps with 100 EOT draws (ours 10 and "
        "one), and Square with cross-entropy (ours the margin). AutoAttack's members take 10 "
        "steps here. Images are rounded to 8 bits, and FAB and C&W then stretched until they fool "
        "again. The parts cover the authors' attacks and PGD4 to PGD16; PGD1 and PGD2 are only "
        "drawn."
    ),
    cells=on_each(cells),
    parts=(
        Part(
            "at the paper's strengths every attack but FAB is caught",
            "some attack besides FAB is missed",
            "The lowest AUC at K of any attack, box and data set",
            lambda found: found.each("auc_at_k", CASE, attack=CLAIMED).min(0),
            above=0.9,
        ),
        Part(
            "the error falls under each",
            "the error does not fall under each",
            "The smallest fall in error of any of them",
            lambda found: error_falls(found, CASE).min(0),
            above=SOME_RATE,
        ),
        Part(
            "it falls most in white box",
            "it falls no more in white box",
            "The mean fall in error, white box minus black box",
            lambda found: (error_falls(found, box="white") - error_falls(found, box="black")).mean(
                0
            ),
            above=SOME_RATE,
        ),
        Part(
            "accuracy drops by about 3 points",
            "accuracy does not drop by about 3 points",
            "Accuracy without the detector minus with it, over the data sets",
            lambda found: found.mean("accuracy_without_detector") - found.mean("accuracy"),
            above=0.01,
            below=0.05,
        ),
        Part(
            "FAB is missed",
            "FAB is caught",
            "The largest share of FAB's images caught",
            lambda found: found.each("detection_rate", CASE, attack=FAB).max(0),
            below=0.5,
        ),
    ),
    charts=(
        Chart(
            "AUC at K, paper recipe, both boxes",
            "attack",
            "auc_at_k",
            "data",
            {"recipe": "paper", "attack": [*CLAIMED, FAB]},
            joined=False,
        ),
        Chart(
            "Caught as ε shrinks, all data sets",
            "attack",
            "detection_rate",
            "recipe",
            {"attack": list(SWEEP)},
        ),
        Chart(
            "Error with no detector",
            "attack",
            "error_without_detector",
            "box",
            PAPER_CLAIMED,
            joined=False,
        ),
        Chart(
            "Error with the detector",
            "attack",
            "error",
            "box",
            PAPER_CLAIMED,
            joined=False,
            note="Error stays high where an attack leaves images unchanged because the classifier "
            "had them wrong already. Those are accepted, and are not counted as attacks to catch.",
        ),
        Chart(
            "Accuracy with no detector", "data", "accuracy_without_detector", "recipe", joined=False
        ),
        Chart("Accuracy with the detector", "data", "accuracy", "recipe", joined=False),
        Chart(
            "FAB caught",
            "data",
            "detection_rate",
            "box",
            {"recipe": "paper", "attack": FAB},
            joined=False,
        ),
    ),
    beyond=fainter_attacks,
    data=("cifar100", "cifar10", "tiny-imagenet"),
)
