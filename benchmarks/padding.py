"""Whether the `paper` recipe should pad. It chooses a default, so it uses no test images."""

import time

import numpy as np

from les_core import Attack, load_classifier, preset, train_detector
from les_core.attacks.run import run_attack
from les_core.base.ranking import roc_auc
from les_core.data.sources import read_split
from tests.support import workspace

clean = read_split(workspace(), "cifar10", "calibration", 32, 1000)
attacker = load_classifier("cifar10-mobilenet")
attacked = {
    eps: run_attack(Attack.of("pgd", eps=eps), attacker, clean.images, clean.labels)
    for eps in (2, 4)
}
for padding in (False, True):
    began = time.process_time()
    recipes = [preset("paper").changed(padding=padding, seed=seed) for seed in range(3)]
    detectors = [train_detector("cifar10", recipe) for recipe in recipes]
    print(f"padding {padding}: {(time.process_time() - began) / 3:.0f} processor seconds a run")
    for eps, images in attacked.items():
        aucs = [
            roc_auc(d.energy(clean.images).numpy(), d.energy(images).numpy()) for d in detectors
        ]
        print(f"  PGD{eps} ROC-AUC {np.mean(aucs):.4f} ({min(aucs):.4f} to {max(aucs):.4f})")
