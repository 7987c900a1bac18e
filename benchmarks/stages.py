"""The default recipe's figures in docs/results.md: trained on tiles, tested on CIFAR-10."""

from les_core import Attack, Workspace, preset, train_detector
from les_core.attacks.catalogue import PGD
from les_core.data.everyday import EverydayChange
from les_core.evaluation.results import Condition
from les_core.workflows.evaluation import Bench, evaluate_on_data

ATTACKS = (PGD[4], PGD[2], Attack.of("grey-pgd"))
CONDITIONS = [
    *(Condition(attack=attack, box="black") for attack in ATTACKS),
    Condition(change=EverydayChange(name="jpeg", amount=95)),
]
workspace = Workspace.from_environment()
tiles = Bench.load(workspace, "photo-tiles", 32, 1000, cache=workspace.cache)
for name, recipe in {
    "`fast`": preset("fast"),
    "`fast`, then tuned": preset("fast").tuned(),
}.items():
    for seed in (3, 4, 5):
        detector = train_detector(recipe=recipe.changed(seed=seed), cache=workspace.cache)
        evaluation = evaluate_on_data(
            workspace,
            detector,
            "cifar10",
            1000,
            CONDITIONS,
            recalibrate=True,
            cache=workspace.cache,
        )
        gaps = ", ".join(f"{evaluation.trial(0).separation(layer):.2f}" for layer in range(3))
        own = tiles.evaluate(detector, CONDITIONS[:3]).table()
        rates = [*evaluation.table()["detection_rate"][1:], own["false_alarm_rate"][0]]
        rates += own["detection_rate"].tolist()
        print("|", " | ".join([name, str(seed), gaps, *(f"{rate:.0%}" for rate in rates)]), "|")
