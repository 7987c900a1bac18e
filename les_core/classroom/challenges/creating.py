"""Drawing a challenge's hidden images and attacking them, once for all hand-ins."""

import secrets
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock

from les_core.attacks.catalogue import Attack
from les_core.attacks.run import run_attack
from les_core.base.errors import LesError
from les_core.base.progress import Progress, portion, silent
from les_core.base.storage import pack_arrays, write_atomically
from les_core.base.workspace import Workspace
from les_core.classifiers.classifier import Classifier
from les_core.classifiers.library import default_roles, find_classifier
from les_core.classifiers.loading import load_classifier
from les_core.classroom.challenges.challenge import (
    CLASSIFIER_FILE,
    DETECTOR_FILE,
    HALVES,
    LIMITS,
    Challenge,
    ChallengeHeader,
    ImagesHeader,
    Rules,
    challenges_folder,
    now,
)
from les_core.classroom.challenges.marking import distances, teacher_flags
from les_core.classroom.roster import keep_private
from les_core.data.dataset import ImageSet, Split, image_ids
from les_core.data.everyday import EverydayChange
from les_core.data.origin import Origin
from les_core.data.sources import DATA_NAMES, check_data, native_size, origin_of, read_split
from les_core.detectors.les.detector import LesDetector
from les_core.detectors.library import DEFAULT_DETECTOR, load_les_detector
from les_core.detectors.scored import ScoredSet

FEWEST_IMAGES, MOST_IMAGES = LIMITS["images"]
MAX_PIXELS = MOST_IMAGES * 32 * 32
CANDIDATES_A_TARGET = 3
SHIFT = 2


def create_challenge(
    workspace: Workspace,
    rules: Rules,
    data: str,
    *,
    detector: str = DEFAULT_DETECTOR,
    attacker: str | None = None,
    classifier: str | None = None,
    progress: Progress = silent,
) -> Challenge:
    """With few or large images, it uses fewer than the rules ask for, and records how many."""
    rules, data = rules.within_limits(), check_data(workspace, data)
    if rules.deadline <= now():
        raise LesError("That deadline has passed. Give a later one.")
    _check_name_free(workspace, rules.name)
    guard = load_les_detector(detector, workspace)
    classifier = classifier or default_roles(data, native_size(data)).classifier
    protected = load_classifier(classifier, progress, workspace)
    size = protected.size
    black_box = load_classifier(attacker or default_roles(data, size).attacker, progress, workspace)
    if black_box.size != size:
        raise LesError(f"{black_box.name} and {protected.name} take images of different sizes.")

    # From the system's entropy, and never stored: no student can make these images again.
    chance = np.random.default_rng()
    pool = _pool(workspace, data, size, chance, progress)
    reserved = CANDIDATES_A_TARGET * rules.targets * ("attack" in rules.parts)
    reserved, sets = min(reserved, len(pool) // 4), 1 + len(HALVES) * ("defence" in rules.parts)
    count = min(rules.images, MAX_PIXELS // size**2, (len(pool) - reserved) // sets)
    if count < FEWEST_IMAGES:
        raise LesError(
            f"{origin_of(data)} gives {count} images for each of a challenge's {sets} hidden sets; "
            f"at least {FEWEST_IMAGES} are needed. Add more images."
        )
    calibration, *halves = np.split(pool.images[reserved : reserved + sets * count], sets)
    arrays = {"calibration": _harmless(calibration, rules.changes, chance)}
    rules, files = rules.changed(images=count), {}
    if "attack" in rules.parts:
        # These have had their harmless changes already, which are the challenge's own.
        guard = ScoredSet(guard).add_pixels(arrays["calibration"]).calibrated(Origin(kind="images"))
        arrays |= _targets(pool[:reserved], protected, guard, rules)
        rules = rules.changed(targets=len(arrays["targets"]))
        files[DETECTOR_FILE] = guard.to_bytes()
        if isinstance(source := find_classifier(workspace, classifier), Path):
            files[CLASSIFIER_FILE] = source.read_bytes()
    for index, (half, images) in enumerate(zip(HALVES, halves, strict=False)):
        report = portion(progress, "Attacking the hidden images", index, len(halves))
        arrays[f"{half}.clean"] = _harmless(images, rules.changes, chance)
        arrays[f"{half}.attacked"] = _attacked(images, rules.attacks, black_box, chance, report)

    header = ChallengeHeader(
        rules=rules,
        created=now(),
        data=origin_of(data),
        size=size,
        attacker=black_box.name,
        classifier=protected.name,
        detector=guard.name,
    )
    challenge = Challenge(challenges_folder(workspace) / secrets.token_hex(4), header)
    files[challenge.images_path.name] = pack_arrays(ImagesHeader(), arrays)
    _store(workspace, challenge, files)
    return challenge


def _check_name_free(workspace: Workspace, name: str) -> None:
    if any(each.is_named(name) for each in Challenge.all(workspace)):
        raise LesError(f"There is a challenge named {name!r} already. Choose another name.")


def _pool(
    workspace: Workspace, data: str, size: int, chance: np.random.Generator, progress: Progress
) -> ImageSet:
    """Distinct images, in a secret order. Students train on a built-in set's training part."""
    splits: list[Split] = ["test", "calibration"]
    if data not in DATA_NAMES:
        splits.append("train")
    most = 4 * MAX_PIXELS // size**2
    parts = [read_split(workspace, data, split, size, most, progress) for split in splits]
    images = np.concatenate([part.images for part in parts])
    known = [part.labels for part in parts if part.labels is not None]
    labels = np.concatenate(known) if len(known) == len(parts) else None
    order = chance.permutation(np.unique(image_ids(images), return_index=True)[1])
    pool = ImageSet(images, labels, parts[0].classes)[order]
    if data in DATA_NAMES:
        _disguise(pool.images, chance)
    return pool


def _disguise(images: np.ndarray, chance: np.random.Generator) -> None:
    """Students have the built-in sets too. Mirrored and shifted, an image is none of theirs."""
    size = images.shape[-1]
    corners = chance.integers(2 * SHIFT + 1, size=(len(images), 2))
    for image, (top, left) in zip(images, corners, strict=True):
        padded = np.pad(image[..., ::-1], ((0, 0), (SHIFT, SHIFT), (SHIFT, SHIFT)), "reflect")
        image[:] = padded[:, top : top + size, left : left + size]


def _seed(chance: np.random.Generator) -> int:
    return int(chance.integers(2**63))


def _harmless(
    images: np.ndarray, changes: Sequence[EverydayChange], chance: np.random.Generator
) -> np.ndarray:
    """Each image is used once, so that it is one independent trial, as the intervals assume."""
    clean, turns = images.copy(), len(changes) + 1
    for turn, change in enumerate(changes, 1):
        clean[turn::turns] = change(images[turn::turns], _seed(chance))
    return clean


def _attacked(
    images: np.ndarray,
    attacks: Sequence[Attack],
    model: Classifier,
    chance: np.random.Generator,
    progress: Progress,
) -> np.ndarray:
    """An image that its attack gave up on is left out: no detector should flag it."""
    results = []
    for turn, attack in enumerate(attacks):
        own, report = images[turn :: len(attacks)].copy(), portion(progress, "", turn, len(attacks))
        made = run_attack(
            attack, model, own, model.predict(own), seed=_seed(chance), progress=report
        )
        results.append(made[(made != own).any((1, 2, 3))])
    if not sum(map(len, results)):
        raise LesError("These attacks changed no image. Choose stronger ones.")
    return np.concatenate(results)


def _targets(
    candidates: ImageSet, classifier: Classifier, guard: LesDetector, rules: Rules
) -> dict[str, np.ndarray]:
    """Rightly classified and not flagged, and too far apart for one image to stand for two."""
    images, labels = candidates.images, classifier.labels_for(candidates)
    usable = (classifier.predict(images) == labels) & ~teacher_flags(guard, images, rules)
    rows: list[int] = []
    for row in np.flatnonzero(usable).tolist():
        if (
            len(rows) < rules.targets
            and (distances(images[row], images[rows]) > 2 * rules.eps).all()
        ):
            rows.append(row)
    if not rows:
        raise LesError(
            f"No image was both rightly classified by {classifier.name} and passed by "
            f"{guard.name}. Choose other models."
        )
    return {"targets": images[rows], "labels": labels[rows].astype(np.int64)}


def _store(workspace: Workspace, challenge: Challenge, files: dict[str, bytes]) -> None:
    """The rules come last: until they are there, nobody sees the challenge."""
    root = challenges_folder(workspace)
    keep_private(root.parent)
    try:
        for name, content in files.items():
            write_atomically(challenge.folder / name, content)
        with FileLock(root / "lock"):
            _check_name_free(workspace, challenge.rules.name)
            challenge.save()
    except BaseException:
        challenge.delete()
        raise
