"""Working out one cell. It runs on one thread, so that any worker gets the same numbers."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from torch import nn

from les_core.attacks.cache import AttackCache
from les_core.base.cache import cached_file
from les_core.base.device import torch_threads
from les_core.base.randomness import isolated
from les_core.base.storage import fingerprint, versions
from les_core.base.workspace import Workspace
from les_core.classifiers.loading import load_classifier
from les_core.data.dataset import ImageSet, Split
from les_core.data.sources import data_stamp, native_size, origin_of, read_split
from les_core.detectors.detector import Detector
from les_core.detectors.examples import Examples
from les_core.detectors.les import fitting
from les_core.detectors.les.detector import LesDetector
from les_core.detectors.registry import KINDS, fit_detector
from les_core.evaluation.intervals import roc_auc_interval, with_bounds
from les_core.evaluation.spectra import operator_norm
from les_core.evaluation.trial import Trial
from les_core.studies.cell import Cell
from les_core.workflows.evaluation import Bench, measure_cost

Row = dict[str, Any]

NORM_SIZE = 16
MIN_TRAINING_IMAGES = 20


def measure(workspace: Workspace, cell: Cell) -> list[Row]:
    with torch_threads(1), threadpool_limits(1):
        return list(_rows(workspace, cell))


def _rows(workspace: Workspace, cell: Cell) -> Iterator[Row]:
    examples = _examples(workspace, cell)
    bench = Bench(
        origin_of(cell.data),
        _images(workspace, cell.data, "test", cell.test_images),
        load_classifier(cell.attacker, workspace=workspace),
        load_classifier(cell.classifier, workspace=workspace),
        examples.attacks_made,
    )
    settings = _settings(cell, examples, bench)
    if cell.kind == "classifier":
        convolutions = (m for m in bench.classifier.network.modules() if isinstance(m, nn.Conv2d))
        yield from (
            settings | row | _drawn([])
            for row in _norms(c.weight.cpu().numpy() for c in convolutions)
        )
        return
    # Each seed takes its own calibration images, where there are enough.
    pool = _images(workspace, cell.data, "calibration", None).images
    clean = np.roll(pool, -cell.recipe.seed * cell.calibration_images, 0)[: cell.calibration_images]
    detector = _fitted(cell.kind, examples).recalibrated(clean)
    settings["calibration_images"] = len(detector.calibration)
    if cell.extra == "cost":
        settings |= dict(measure_cost(detector, bench.test.images))
    norms = []
    if cell.extra == "layers" and isinstance(detector, LesDetector):
        norms = _norms(kernel for kernel, _ in detector.layers)
    evaluation = bench.evaluate(detector, cell.conditions)
    for index, condition in enumerate(cell.conditions):
        trial = evaluation.trial(index)
        row = settings | {"attack": condition.title, "box": condition.box or "none"}
        # The same for every cell, so that a difference between two is resampled in pairs.
        count = len(bench.test)
        picks = np.random.default_rng(0).integers(count, size=(cell.draws, count))
        draws = [trial.resampled(rows) for rows in picks]
        for layer, norm in enumerate(norms):
            bounds = {"roc_auc": roc_auc_interval(*trial.energies(layer))}
            figures = with_bounds(_of_layer(trial, layer), bounds)
            yield row | norm | figures | _drawn([_of_layer(each, layer) for each in draws])
        for k in () if norms else cell.ks:
            threshold = detector.threshold(k)
            drawn = _drawn([each.figures(threshold) for each in draws])
            yield row | {"k": k} | trial.row(threshold) | drawn


def _of_layer(trial: Trial, layer: int) -> Row:
    return {"roc_auc": trial.roc_auc(layer), "separation": trial.separation(layer)}


def _drawn(figures: list[Row]) -> Row:
    return {"draws": pd.DataFrame(figures).round(6).to_dict("list")}


def _examples(workspace: Workspace, cell: Cell) -> Examples:
    recipe, data = cell.recipe, cell.trained_on
    train = _images(workspace, data, "train", recipe.images)
    if cell.train_share:
        train = train[: max(MIN_TRAINING_IMAGES, round(cell.train_share * len(train)))]
        recipe = recipe.changed(images=len(train))
    splits: dict[Split, ImageSet] = {
        "train": train,
        "calibration": _images(workspace, data, "calibration", None)[:50],
    }
    substitute = load_classifier(cell.substitute, workspace=workspace)
    if cell.kind in KINDS and KINDS[cell.kind].reads_classifier:
        own = KINDS[cell.kind].recipe
        recipe = own.changed(name=recipe.name, seed=recipe.seed, images=min(own.images, len(train)))
    return Examples(
        workspace, data, recipe, substitute, AttackCache(workspace.cache), splits=splits
    )


def _fitted(kind: str, examples: Examples) -> Detector:
    if kind not in ("les", "untrained"):
        return fit_detector(kind, examples)
    # Many studies measure the same LES detector.
    recipe, images = examples.recipe, fingerprint([examples.splits["train"].images])
    detector = cached_file(
        examples.workspace.cache,
        (recipe.model_dump_json(), examples.substitute.fingerprint, images),
        lambda: fitting.fit(examples, snapshots=2).to_bytes(),
        LesDetector.read,
    )
    if kind == "les":
        return detector
    with isolated(recipe.seed):
        fresh = [nn.Conv2d(n, m, side).state_dict() for m, n, side, _ in recipe.shapes]
    return replace(detector, layers=tuple((f["weight"].numpy(), f["bias"].numpy()) for f in fresh))


def _norms(kernels: Iterable[np.ndarray]) -> list[Row]:
    norms = [operator_norm(kernel, NORM_SIZE) for kernel in kernels]
    return [
        {"layer": layer, "operator_norm": norm, "lipschitz": float(product)}
        for layer, (norm, product) in enumerate(zip(norms, np.cumprod(norms), strict=True), 1)
    ]


def _settings(cell: Cell, examples: Examples, bench: Bench) -> Row:
    recipe = examples.recipe
    return {
        "variant": cell.variant,
        "data": str(origin_of(cell.data)),
        "labelled": bench.classifier.knows(bench.test),
        "trained_on": str(origin_of(cell.trained_on)),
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
        "train_images": len(examples.splits["train"]),
        "test_images": len(bench.test),
        "versions": " ".join(f"{name} {number}" for name, number in versions().items()),
    }


def _images(workspace: Workspace, data: str, part: Split, limit: int | None) -> ImageSet:
    return _read(workspace, data, part, limit, data_stamp(workspace, data))


@lru_cache(maxsize=12)
def _read(workspace: Workspace, data: str, part: Split, limit: int | None, stamp: str) -> ImageSet:
    return read_split(workspace, data, part, native_size(data), limit)
