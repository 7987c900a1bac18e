"""`les train`: time, memory and quality, for three seeds."""

import tempfile
from pathlib import Path

import torch

from benchmarks.timing import command, median_seconds, plain_network
from les_core import Attack, load_detector
from les_core.data.sources import read_split
from les_core.evaluation.suites import conditions_for
from les_core.workflows.evaluation import Bench
from tests.support import workspace


def paper_schedule_seconds(timed_steps=30):
    """125,000 steps a stage on batches of 200, in a plain warm loop, from a few of each."""
    network, images, total = (
        plain_network(load_detector("cifar10-paper")),
        torch.rand(200, 3, 32, 32),
        0,
    )
    for depth in (0, 2, 4):
        frozen, layer = network[:depth].requires_grad_(False), network[depth].requires_grad_(True)
        optimiser = torch.optim.SGD(layer.parameters(), 1e-12, momentum=0.6, weight_decay=5e-4)

        def step(frozen=frozen, layer=layer, optimiser=optimiser):
            optimiser.zero_grad()
            (layer(frozen(images)).abs().mean((1, 2, 3)) - 0.1).square().sum().backward()
            optimiser.step()

        total += 125_000 * median_seconds(step, repeats=timed_steps)[0]
    return total


baseline = paper_schedule_seconds()
print(f"The paper's schedule in a plain loop, without its attacks: {baseline:,.0f} s")
with tempfile.TemporaryDirectory() as folder:
    bench = Bench.load(workspace(), "cifar10", 32, 2000, cache=Path(folder))
    conditions = conditions_for([Attack.of("pgd", eps=eps) for eps in (2, 4, 8)])
    conditions += conditions_for([Attack.of("grey-pgd")], ["black"])
    clean, files = read_split(workspace(), "cifar10", "calibration", 32).images, []
    for data, seed in [
        ("photo-tiles", 0),
        *((d, s) for d in ("photo-tiles", "cifar10") for s in range(3)),
    ]:
        out = Path(folder, "detector.safetensors")
        seconds, memory = command("train", "--data", data, "--seed", seed, "--out", out, "--force")
        files.append(out.read_bytes())
        table = bench.evaluate(load_detector(out).recalibrated(clean), conditions).table()
        aucs = table.groupby("attack")["roc_auc"].min().round(4).to_dict()
        print(
            f"{data}, seed {seed}: {seconds:.1f} s ({baseline / seconds:,.0f} times), "
            f"{memory:.2f} GB, the worse box's ROC-AUC {aucs}"
        )
        print(f"  grey PGD8 caught: {table['detection_rate'].iloc[-1]:.1%}")
    print("The same seed gives the same file:", files[0] == files[1])
    for recipe in ("sensitive", "hardened"):
        seconds, memory = command(
            "train", "--data", "cifar10", "--recipe", recipe, "--out", out, "--force"
        )
        print(f"{recipe}: {seconds:.0f} s, {memory:.2f} GB")

detector, bench = load_detector("cifar10"), Bench.load(workspace(), "cifar100", 32, 1000)
moved = detector.recalibrated(read_split(workspace(), "cifar100", "calibration", 32, 200).images)
aucs = bench.evaluate(moved, conditions[2:4]).table()["roc_auc"]
print(f"cifar10, moved to CIFAR-100 with 200 images: ROC-AUC {aucs.min():.4f} on PGD4")
