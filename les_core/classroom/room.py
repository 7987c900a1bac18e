"""What a visitor may ask for and keep, and what the teacher hands to everyone."""

import shutil
from pathlib import Path

from les_core.base.errors import LesError
from les_core.base.storage import write_atomically
from les_core.base.workspace import Workspace
from les_core.classroom.people import guests_folder, students_folder
from les_core.detectors.les.detector import LesDetector
from les_core.detectors.les.recipe import MAX_STAGES, STAGE_LIMITS, Recipe
from les_core.detectors.library import PUBLISHED_PREFIX, find_detector, free_name, saved_path
from les_core.evaluation.results import SUITES, evaluation_path

MAX_OWN_DETECTORS = 10
MAX_PARAMETERS = 200_000
MAX_DISK_BYTES = 1_000_000_000
MIN_FREE_BYTES = 200_000_000
JOB_SECONDS = 120
ATTACK_SECONDS = 30
RECIPE_LIMITS = {"stages": 6, "channels a layer": 64, "training pairs": 8000, "pairs a batch": 200}


def check_recipe(recipe: Recipe) -> None:
    asked = (len(recipe.stages), max(recipe.widths), recipe.images, recipe.batch)
    for (what, limit), value in zip(RECIPE_LIMITS.items(), asked, strict=True):
        if value > limit:
            raise LesError(f"On this server, training takes at most {limit:,} {what}.")


def check_finished(detector: LesDetector) -> None:
    """How it was trained costs this server nothing, but scoring with it does."""
    check_shape(detector)
    if detector.parameters > MAX_PARAMETERS:
        raise LesError(f"On this server, a detector has at most {MAX_PARAMETERS:,} parameters.")


def check_shape(detector: LesDetector) -> None:
    widths, widest = detector.recipe.widths, STAGE_LIMITS["width"][1]
    if len(widths) > MAX_STAGES or max(widths) > widest:
        raise LesError(f"A detector has at most {MAX_STAGES} layers, of {widest} channels each.")


def check_space(workspace: Workspace, *, adding_detector: bool) -> None:
    students = students_folder(workspace)
    if adding_detector and len(_kept_names(workspace)) >= MAX_OWN_DETECTORS:
        raise LesError(f"You can keep {MAX_OWN_DETECTORS} detectors. Delete one on the Train page.")
    students.mkdir(parents=True, exist_ok=True)
    used = sum(
        _size(path) for root in (students, guests_folder(workspace)) for path in root.rglob("*")
    )
    if used > MAX_DISK_BYTES or shutil.disk_usage(students).free < MIN_FREE_BYTES:
        raise LesError("The server has used up its disk space. Tell whoever runs it.")


def bring_along(visitor: Workspace, person: Workspace) -> tuple[str, ...]:
    """Move runs and detectors to someone's own folder. Gives the names that they have there."""
    brought = []
    for name in sorted(_kept_names(visitor)):
        brought.append(free := free_name(person, name))
        detector = saved_path(visitor, name)
        evaluations = (evaluation_path(detector, suite) for suite in SUITES)
        for source in filter(Path.exists, (visitor.home / "runs" / name, detector, *evaluations)):
            (folder := person.home / source.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.move(source, folder / (free + source.name.removeprefix(name)))
    shutil.rmtree(visitor.home, ignore_errors=True)
    return tuple(brought)


def _kept_names(workspace: Workspace) -> set[str]:
    patterns = ("runs/*", "detectors/*.safetensors", "baselines/*.safetensors")
    return {path.stem for pattern in patterns for path in workspace.home.glob(pattern)}


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:  # A worker's draft, renamed meanwhile.
        return 0


def published_name(name: str) -> str:
    return PUBLISHED_PREFIX + name


def published_names(workspace: Workspace) -> list[str]:
    return sorted(path.stem for path in workspace.published.glob("detectors/*.safetensors"))


def publish(workspace: Workspace, name: str) -> None:
    """Copy one of the teacher's detectors, with its evaluations, to where everyone sees it."""
    own, public = find_detector(workspace, name), _published_path(workspace, published_name(name))
    for suite in SUITES:
        if (source := evaluation_path(own, suite)).exists():
            write_atomically(evaluation_path(public, suite), source.read_bytes())
    write_atomically(public, own.read_bytes())


def withdraw(workspace: Workspace, public: str) -> None:
    path = _published_path(workspace, public)
    for file in (path, *(evaluation_path(path, suite) for suite in SUITES)):
        file.unlink(missing_ok=True)


def _published_path(workspace: Workspace, public: str) -> Path:
    return workspace.published / "detectors" / f"{public}.safetensors"
