"""`les train`: time, memory and quality, for three seeds."""

import tempfile
from pathlib import Path

from benchmarks.timing import command
from les_core import Attack, load_detector
from les_core.data.sources import read_split
from les_core.evaluation.suites import conditions_for
from les_core.workflows.evaluation import Bench
from tests.support import workspace

with tempfile.TemporaryDirectory() as folder:
    bench = Bench.load(workspace(), "cifar10", 32, 2000, cache=Path(folder))
    conditions = conditions_for([Attack.of("pgd", eps=eps) for eps in (2, 4, 8)])
    conditions += conditions_for([Attack.of("grey-pgd")], ["black"])
    tiles = Bench.load(workspace(), "photo-tiles", 32, 1000, cache=Path(folder))
    clean, files = read_split(workspace(), "cifar10", "calibration", 32).images, []
    for data, seed in [
        ("photo-tiles", 0),
        *((d, s) for d in ("photo-tiles", "cifar10") for s in range(3)),
    ]:
        out = Path(folder, "detector.safetensors")
        seconds, memory = command("train", "--data", data, "--seed", seed, "--out", out, "--force")
        files.append(out.read_bytes())
        table = bench.evaluate(load_detector(out).recalibrated(clean), conditions).summary()
        aucs = table.groupby("attack")["roc_auc"].min().round(4).to_dict()
        print(
            f"{data}, seed {seed}: {seconds:.1f} s, {memory:.2f} GB, the worse box's ROC-AUC {aucs}"
        )
        print(f"  grey PGD8 caught: {table['detection_rate'].iloc[-1]:.1%}")
        if data == "photo-tiles":
            own = tiles.evaluate(load_detector(out), conditions[::6]).summary()
            caught = own["detection_rate"].round(3).tolist()
            print(f"  on tiles: alarms {own['false_alarm_rate'][0]:.1%}, PGD2 and grey {caught}")
    print("The same seed gives the same file:", files[0] == files[1])

detector, bench = load_detector("cifar10"), Bench.load(workspace(), "cifar100", 32, 1000)
moved = detector.recalibrated(read_split(workspace(), "cifar100", "calibration", 32, 200).images)
aucs = bench.evaluate(moved, conditions[2:4]).summary()["roc_auc"]
print(f"cifar10, moved to CIFAR-100 with 200 images: ROC-AUC {aucs.min():.4f} on PGD4")
