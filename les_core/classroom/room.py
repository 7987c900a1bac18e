"""Who is in the class, where their files are, and what they may ask for."""

import hashlib
import secrets
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from les_core.detector.library import find_detector
from les_core.detector.recipe import Recipe
from les_core.errors import LesError
from les_core.evaluation.results import SUITES, evaluation_path
from les_core.paths import owner_home, published
from les_core.storage import write_atomically

Role = Literal["student", "teacher"]

MAX_VISITORS = 200
MAX_OWN_DETECTORS = 10
MAX_DISK_BYTES = 1_000_000_000
MIN_FREE_BYTES = 200_000_000
JOB_SECONDS = 120
ATTACK_SECONDS = 30
RECIPE_LIMITS = {"stages": 6, "channels a layer": 64, "training pairs": 8000, "pairs a batch": 200}
# No 0, O, 1, I or L, which are misread from a projector.
ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"


def _code(length: int) -> str:
    return "".join(secrets.choice(ALPHABET) for _ in range(length))


@dataclass
class Room:
    join_code: str = field(default_factory=lambda: _code(8))
    teacher_code: str = field(default_factory=lambda: _code(12))
    roles: dict[str, Role] = field(default_factory=dict)  # by each browser's secret token

    def admit(self, token: str, code: str) -> None:
        typed = "".join(code.split()).replace("-", "").upper().encode()
        if secrets.compare_digest(typed, self.teacher_code.encode()):
            self.roles[token] = "teacher"
        elif not secrets.compare_digest(typed, self.join_code.encode()):
            raise LesError("That is not the code. Ask your teacher for it.")
        elif len(self.roles) >= MAX_VISITORS:
            raise LesError(f"The class is full, at {MAX_VISITORS} visitors. Tell your teacher.")
        else:
            self.roles[token] = "student"

    def home(self, token: str) -> Path:
        """The teacher works in the laptop's own data folder."""
        if self.roles[token] == "teacher":
            return owner_home()
        return students_folder() / hashlib.sha256(token.encode()).hexdigest()[:20]


current: Room | None = None
"""Set by `les app --classroom`, in the server's process only."""


def students_folder() -> Path:
    return owner_home() / "classroom" / "students"


def check_recipe(recipe: Recipe) -> None:
    asked = (len(recipe.stages), max(recipe.widths), recipe.images, recipe.batch)
    for (what, limit), value in zip(RECIPE_LIMITS.items(), asked, strict=True):
        if value > limit:
            raise LesError(f"In class, a detector takes at most {limit:,} {what}.")


def check_space(home: Path, *, adding_detector: bool) -> None:
    own = {path.stem for pattern in ("runs/*", "detectors/*") for path in home.glob(pattern)}
    if adding_detector and len(own) >= MAX_OWN_DETECTORS:
        raise LesError(f"You can keep {MAX_OWN_DETECTORS} detectors. Delete one on the Train page.")
    students_folder().mkdir(parents=True, exist_ok=True)
    used = sum(_size(path) for path in students_folder().rglob("*"))
    if used > MAX_DISK_BYTES or shutil.disk_usage(students_folder()).free < MIN_FREE_BYTES:
        raise LesError("The class has used up its disk space. Tell your teacher.")


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:  # A worker's draft, renamed meanwhile.
        return 0


def publish(name: str) -> str:
    """Copy one of the teacher's detectors, with its evaluations, to where everyone sees it."""
    public = f"class - {name}"
    for suite in SUITES:
        if (source := evaluation_path(name, suite)).exists():
            write_atomically(evaluation_path(public, suite, published()), source.read_bytes())
    write_atomically(
        published() / "detectors" / f"{public}.safetensors", find_detector(name).read_bytes()
    )
    return public
