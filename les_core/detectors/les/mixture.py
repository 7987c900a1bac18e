"""What a detector for any picture learns from: many kinds of picture, under many attacks.

Attacking is dear and adding is cheap, so a few real perturbations are reused on all pictures.
"""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image

from les_core.attacks.cache import AttackCache
from les_core.attacks.catalogue import Attack
from les_core.base.progress import Progress, portion, silent
from les_core.classifiers.loading import load_classifier
from les_core.data.decode import fit, to_pixels
from les_core.data.origin import Origin
from les_core.detectors.calibration import Calibration, side_of
from les_core.detectors.les import harmless
from les_core.detectors.les.harmless import between, noisily_edited, pick, quietly_edited
from les_core.detectors.les.pairs import ATTACK_SEED, MAX_PROBE_IMAGES, Pairs
from les_core.detectors.les.photo_pool import PhotoPool
from les_core.detectors.les.recipe import Recipe
from les_core.detectors.les.scoring import Scorer
from les_core.detectors.verdict import SMALLEST_SIDE

SIDE = 64
# Each model, how often its perturbations are drawn, and its images an attack for 10,000 pairs.
# No MobileNet is here: they make the test attacks.
MODELS = {
    "resnet18": (0.45, 1.5),
    "resnet50": (0.3, 0.5),
    "cifar10-resnet": (0.125, 24),
    "cifar10-vgg": (0.125, 24),
}
GREY = Attack.of("grey-pgd")
ATTACKS = (
    (Attack.of("pgd"), 4),
    (Attack.of("fgsm"), 2),
    (Attack.of("bim", stride=0.125), 1.5),
    (Attack.of("mifgsm"), 1),
    (Attack.of("difgsm"), 1.5),
    (Attack.of("pgd-l2", radius=1), 0.7),
    (Attack.of("noise"), 0.7),
    (GREY, 3),
)
UNIT_STRENGTH = 0.8  # the root mean square of PGD at ε = 1
# The least ε that is heard if it is grey, lies under noise, or is saved or resized afterwards.
# Pairs that nothing could tell apart would only teach the network to doubt.
STRONG = 6
PROBE_SHARE = 8
CALIBRATION_SIDES = (24, 32, 48, 64, 96, 144, 224, 320)
CALIBRATION_VIEWS = 8


def make_mixture(
    pool: PhotoPool,
    recipe: Recipe,
    attacks_made: AttackCache,
    progress: Progress = silent,
) -> Pairs:
    random, photos = np.random.default_rng(ATTACK_SEED), pool.training
    bank, chances = perturbations(photos, recipe.images, attacks_made, progress)
    probes = min(MAX_PROBE_IMAGES, recipe.images // PROBE_SHARE)
    held_out = np.arange(len(photos)) % (2 * PROBE_SHARE) == 0
    sources = [
        random.choice(len(photos), count, p=(share := pool.weights * among) / share.sum())
        for count, among in ((probes, held_out), (recipe.images - probes, ~held_out))
    ]
    pairs = np.empty((2, recipe.images, 3, SIDE, SIDE), np.uint8)
    for row, source in enumerate(np.concatenate(sources)):
        attack, changes = bank[random.choice(len(bank), p=chances)]
        eps = pick(random, recipe.epsilons)
        if is_grey := attack == GREY:
            eps = max(eps, pick(random, (STRONG, 8, 8, 12)))
        pair = _pair(
            photos[source],
            eps * _piece(changes, random),
            may_pass_on=eps >= STRONG and not is_grey and changes.shape[1] > SIDE,
            random=random,
        )
        pairs[:, row] = [to_pixels(image) for image in pair]
        progress("Mixing pictures and attacks", row + 1, recipe.images)
    both = torch.from_numpy(pairs)
    return Pairs(both[:, probes:], both[:, :probes], torch.ones(recipe.images - probes))


def perturbations(
    photos: Sequence[Image.Image], pairs: int, attacks_made: AttackCache, progress: Progress
) -> tuple[list[tuple[Attack, np.ndarray]], np.ndarray]:
    """Sets of N×H×W×3 changes, one for each model and attack, and the chance of each."""
    random, bank, chances = np.random.default_rng(ATTACK_SEED), [], []
    cases = list(product(MODELS.items(), ATTACKS))
    for index, ((name, (often, count)), (attack, weight)) in enumerate(cases):
        model = load_classifier(name, progress)
        rows = random.integers(len(photos), size=max(1, round(count * pairs / 10_000)))
        images = np.stack([fit(photos[row], model.size).pixels for row in rows.tolist()])
        report = portion(progress, "Attacking the training images", index, len(cases))
        attacked = attacks_made(attack, model, images, model.predict(images), ATTACK_SEED, report)
        bank.append((attack, (attacked.astype(np.float32) - images).transpose(0, 2, 3, 1)))
        chances.append(often * weight)
    return bank, np.array(chances) / sum(chances)


def calibrate_by_size(
    scorer: Scorer, pool: PhotoPool, origin: Origin, progress: Progress
) -> Calibration:
    rows: dict[float, np.ndarray] = {}
    for side in (*CALIBRATION_SIDES, None):
        progress("Calibrating at each size", len(rows), len(CALIBRATION_SIDES) + 1)
        views = calibration_views(pool.calibration, side)
        sizes, energies = np.transpose(
            [(side_of(*view.size), scorer.score(to_pixels(view)[None]).item()) for view in views]
        )
        rows[side or float(np.median(sizes))] = energies.astype(np.float32)
    return Calibration.by_size(list(rows), list(rows.values()), origin)


def calibration_views(photos: Sequence[Image.Image], side: int | None) -> Iterator[Image.Image]:
    """Pictures of about side² pixels in usual shapes, or of the photos' own; some are edited."""
    random = np.random.default_rng(side or 0)
    for photo in list(photos) * CALIBRATION_VIEWS:
        width, height = (max(SMALLEST_SIDE, length) for length in photo.size)
        if side:
            height = max(SMALLEST_SIDE, round(side * between(random, 0.7, 1.4)))
            width = max(SMALLEST_SIDE, round(side**2 / height))
        # Small pictures are mostly reduced ones, in which little of any edit is left.
        quiet, noisy = (min(1, side_of(width, height) / limit) for limit in (128, 224))
        image = quietly_edited(harmless.view(photo, width, height, random), 0.25 * quiet, random)
        yield noisily_edited(image, photo, 0.15 * noisy, random)


def _piece(changes: np.ndarray, random: Generator) -> np.ndarray:
    side = changes.shape[1]
    if side < SIDE:
        across = SIDE // side
        chosen = changes[random.integers(len(changes), size=(across, across))]
        piece = chosen.swapaxes(1, 2).reshape(SIDE, SIDE, 3)
    else:
        top, left = random.integers(side - SIDE + 1, size=2)
        piece = changes[random.integers(len(changes)), top : top + SIDE, left : left + SIDE]
    piece = piece * UNIT_STRENGTH / max(1e-3, np.sqrt(np.square(piece).mean()))
    # Turned, and with its colours swapped, it stands in for another model's.
    return (
        pick(random, (1, -1))
        * np.rot90(piece, pick(random, range(4)))[..., :: pick(random, (1, -1))]
    )


def _pair(
    photo: Image.Image, change: np.ndarray, may_pass_on: bool, random: Generator
) -> tuple[Image.Image, Image.Image]:
    plain = harmless.view(photo, SIDE, SIDE, random)
    is_passed_on = may_pass_on and random.random() < 0.85
    quiet = quietly_edited(plain, 0.15 if is_passed_on else 0.5, random)
    natural = quiet if is_passed_on else noisily_edited(quiet, photo, 0.5, random)
    # Most attacks are made on unedited pictures, and only a strong one is heard through noise.
    is_strong = np.sqrt(np.square(change).mean()) > UNIT_STRENGTH * STRONG
    base = pick(random, (plain, plain, plain, quiet, natural if is_strong else quiet))
    attacked = harmless.with_noise(base, change * between(random, 0.85, 1.25))
    if not is_passed_on:
        return natural, attacked
    seed, is_saved = random.integers(2**31), random.random() < 0.8

    def passed_on(image: Image.Image) -> Image.Image:
        same = np.random.default_rng(seed)
        return harmless.saved(image, same, 82) if is_saved else harmless.rescaled(image, same)

    return passed_on(natural), passed_on(attacked)
