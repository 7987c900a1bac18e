"""Working out one cell. It runs on one thread, so that any worker gets the same numbers."""

import timeit
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import nn

from les_core.attacks.cache import Attacker
from les_core.cache import cache_folder, cached_file
from les_core.classifiers.classifier import load_classifier
from les_core.data.dataset import Part, PartName
from les_core.data.sources import data_label, data_stamp, native_size, read_part
from les_core.detector.detector import Detector
from les_core.detector.network import EnergyNetwork
from les_core.detector.pipeline import Training
from les_core.evaluation import rivals
from les_core.evaluation.evaluate import Bench
from les_core.evaluation.metrics import percentile_threshold
from les_core.evaluation.spectra import operator_norm
from les_core.randomness import isolated
from les_core.storage import fingerprint, versions
from les_core.studies.cell import Cell

Row = dict[str, Any]
Scorer = Callable[[np.ndarray], np.ndarray]  # images to scores, images × layers

NORM_SIZE = 16
MIN_TRAINING_IMAGES = 20
# PCA needs more natural images than an image has values, and they cost no attack.
PCA_TILES = 8000


def measure(cell: Cell) -> list[Row]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            return list(_rows(cell))
    finally:
        torch.set_num_threads(threads)


def _rows(cell: Cell) -> Iterator[Row]:
    training = _training(cell)
    bench = Bench(
        cell.data,
        _part(cell.data, "test", cell.test_images),
        load_classifier(cell.attacker),
        load_classifier(cell.classifier),
        training.attacker,
    )
    settings = _settings(cell, training, bench)
    if cell.subject == "classifier":
        convolutions = (m for m in bench.classifier.network.modules() if isinstance(m, nn.Conv2d))
        yield from (
            settings | row for row in _norms([c.weight.cpu().numpy() for c in convolutions])
        )
        return
    score, kernels, cost = _fit(cell, training, bench.test.images)
    # Each seed takes its own calibration images, where there are enough.
    pool = _part(cell.data, "calibration", None).images
    clean = np.roll(pool, -cell.recipe.seed * cell.calibration_images, 0)[: cell.calibration_images]
    settings |= {"calibration_images": len(clean)} | cost
    calibration = score(clean)[:, -1]
    norms = _norms(kernels) if cell.extra == "layers" else []
    measured = bench.measure(score, cell.conditions)
    for index, condition in enumerate(cell.conditions):
        trial = measured.trial(index)
        row = settings | {"attack": condition.title, "box": condition.box or "none"}
        for layer, norm in enumerate(norms):
            yield (
                row
                | norm
                | {"roc_auc": trial.roc_auc(layer), "separation": trial.separation(layer)}
            )
        for k in () if norms else cell.ks:
            yield row | {"k": k} | trial.figures(float(percentile_threshold(calibration, k)))


def _training(cell: Cell) -> Training:
    recipe = cell.recipe
    train = _part(cell.trained_on, "train", recipe.images)
    if cell.train_share:
        train = train[: max(MIN_TRAINING_IMAGES, round(cell.train_share * len(train)))]
        recipe = recipe.changed(images=len(train))
    parts: dict[PartName, Part] = {
        "train": train,
        "calibration": _part(cell.trained_on, "calibration", None)[:50],
    }
    attacker = Attacker(cache_folder())
    return Training(
        cell.trained_on,
        recipe,
        load_classifier(cell.substitute),
        attacker,
        parts=parts,
        snapshots=2,
    )


def _fit(cell: Cell, training: Training, test: np.ndarray) -> tuple[Scorer, list[np.ndarray], Row]:
    """How the cell's subject scores images, its kernels if it is LES, and what it costs."""
    if cell.subject in ("les", "untrained"):
        network = _detector(training).network if cell.subject == "les" else _untrained(cell)
        kernels = [kernel.cpu().numpy() for kernel, _ in network.layers]
        parameters, uncounted = sum(array.numel() for layer in network.layers for array in layer), 0

        def score(images: np.ndarray) -> np.ndarray:
            scores = network.score(images, every_layer=cell.extra == "layers")
            return scores.numpy().reshape(len(images), -1)
    else:
        rival = _rival(cell, training)
        kernels, parameters, uncounted = [], rival.parameters, rival.uncounted_operations

        def score(images: np.ndarray) -> np.ndarray:
            return rival.score(images)[:, None]

    if cell.extra != "cost":
        return score, kernels, {}
    seconds = min(timeit.repeat(lambda: score(test), number=1, repeat=5))
    operations = rivals.count_operations(score, test.shape[-1]) + uncounted
    speed = round(len(test) / seconds)
    return (
        score,
        kernels,
        {"parameters": parameters, "operations": operations, "images_per_second": speed},
    )


def _detector(training: Training) -> Detector:
    key = (
        training.recipe.model_dump_json(),
        training.substitute.fingerprint,
        fingerprint([training.parts["train"].images]),
        str(versions()),
    )
    return cached_file(cache_folder(), key, lambda: training.finish().to_bytes(), Detector.read)


def _untrained(cell: Cell) -> EnergyNetwork:
    with isolated(cell.recipe.seed):
        layers = [
            nn.Conv2d(inputs, outputs, 3).state_dict()
            for outputs, inputs, _, _ in cell.recipe.shapes
        ]
    return EnergyNetwork(
        tuple((layer["weight"].numpy(), layer["bias"].numpy()) for layer in layers), cell.recipe
    )


def _rival(cell: Cell, training: Training) -> rivals.Rival:
    recipe = training.recipe
    if cell.subject == "fourier":
        return rivals.fit_fourier(training.pairs)
    if cell.subject == "cnn":
        steps = sum(stage.steps for stage in recipe.stages)
        return rivals.fit_cnn(training.pairs, steps, recipe.batch, recipe.seed)
    tiles_an_image = (training.pairs.size // rivals.PCA_TILE) ** 2
    natural = _part(cell.trained_on, "train", PCA_TILES // tiles_an_image).images
    # The held-out pairs come from the first images.
    return rivals.fit_pca(natural[training.pairs.probe.shape[1] :], training.pairs)


def _norms(kernels: list[np.ndarray]) -> list[Row]:
    norms = [operator_norm(kernel, NORM_SIZE) for kernel in kernels]
    return [
        {"layer": layer, "operator_norm": norm, "lipschitz": float(product)}
        for layer, (norm, product) in enumerate(zip(norms, np.cumprod(norms), strict=True), 1)
    ]


def _settings(cell: Cell, training: Training, bench: Bench) -> Row:
    recipe = training.recipe
    return {
        "variant": cell.variant,
        "data": data_label(cell.data),
        "labelled": bench.classifier.knows(bench.test),
        "trained_on": data_label(cell.trained_on),
        "recipe": recipe.name,
        "seed": recipe.seed,
        "widths": "/".join(map(str, recipe.widths)),
        "targets": "/".join(f"{stage.target:g}" for stage in recipe.stages),
        "steps": "/".join(str(stage.steps) for stage in recipe.stages),
        "batch_norm": recipe.batch_norm,
        "padding": recipe.padding,
        "substitute": cell.substitute,
        "attacker": cell.attacker,
        "classifier": cell.classifier,
        "train_images": len(training.parts["train"]),
        "test_images": len(bench.test),
        "versions": " ".join(f"{name} {number}" for name, number in versions().items()),
    }


def _part(data: str, part: PartName, limit: int | None) -> Part:
    return _read(data, part, limit, data_stamp(data))


@lru_cache(maxsize=12)
def _read(data: str, part: PartName, limit: int | None, stamp: str) -> Part:
    return read_part(data, part, native_size(data), limit)
