from pandas import DataFrame, Series

from les_core.attacks.catalogue import PGD, RANDOM_SIGNS, Attack
from les_core.detectors.les.presets import MIXED, preset
from les_core.evaluation.suites import conditions_for
from les_core.studies.cell import Budget, Cell
from les_core.studies.study import Chart, Study, means, on_each, rows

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
CLAIMED = [attack for attack in (*AUTHORS, *SWEEP[2:]) if attack != FAB]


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


def error_falls(table: DataFrame) -> Series:
    claimed = rows(table, attack=CLAIMED).set_index(["data", "box"])
    return claimed["error_without_detector"] - claimed["error"]


def most_in_white_box(table: DataFrame) -> bool:
    falls = error_falls(table).groupby(["data", "box"]).mean().unstack()
    return bool((falls["white"] > falls["black"]).all())


def accuracy_drops_a_little(table: DataFrame) -> bool:
    drops = means(table, "accuracy_without_detector", "data") - means(table, "accuracy", "data")
    return bool(drops.between(0.01, 0.05).all())


STUDY = Study(
    name="attacks",
    source="Table 2",
    claim=(
        "LES catches every attack but FAB and cuts the error, most in white box, for about 3 "
        "points of accuracy."
    ),
    differences=(
        "Attacked images are rounded to 8 bits; FAB and C&W are then stretched until they fool "
        "again. FAB searches the four likeliest classes, and AutoAttack's members take 10 steps. "
        "The checks cover the authors' settings and PGD4 to PGD16, on every data set; the weaker "
        "PGD1 and PGD2 are drawn but not judged."
    ),
    cells=on_each(cells),
    rules={
        "AUC at K is above 0.9 for every attack but FAB.": lambda table: (
            rows(table, attack=CLAIMED)["auc_at_k"] > 0.9
        ).all(),
        "The error falls under each of them.": lambda table: (error_falls(table) > 0).all(),
        "On average, it falls more in white box.": most_in_white_box,
        "Accuracy drops by 1 to 5 points.": accuracy_drops_a_little,
        "Under half of FAB's images are caught.": lambda table: (
            rows(table, attack=FAB)["detection_rate"] < 0.5
        ).all(),
    },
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
    ),
    data=("cifar100", "cifar10", "tiny-imagenet"),
)
