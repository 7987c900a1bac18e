"""Who is in the class, where their files are, and what they may ask for."""

import hashlib
import secrets
import shutil
import socket
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import psutil

from les_core.base.errors import LesError
from les_core.base.storage import write_atomically
from les_core.base.workspace import Workspace
from les_core.detectors.les.recipe import Recipe
from les_core.detectors.library import PUBLISHED_PREFIX, find_detector
from les_core.evaluation.results import SUITES, evaluation_path

Role = Literal["student", "teacher"]

MAX_VISITORS = 200
MAX_OWN_DETECTORS = 10
MAX_DISK_BYTES = 1_000_000_000
MIN_FREE_BYTES = 200_000_000
JOB_SECONDS = 120
ATTACK_SECONDS = 30
RECIPE_LIMITS = {"stages": 6, "channels a layer": 64, "training pairs": 8000, "pairs a batch": 200}
CODES_VARIABLE = "LES_CLASS_CODES"  # how `les app --classroom` hands them to the app
# No 0, O, 1, I or L, which are misread from a projector.
ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"


def _code(length: int) -> str:
    return "".join(secrets.choice(ALPHABET) for _ in range(length))


@dataclass
class Room:
    owner: Workspace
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

    def workspace(self, token: str) -> Workspace:
        """The teacher works in the laptop's own data folder."""
        if self.roles[token] == "teacher":
            return self.owner
        name = hashlib.sha256(token.encode()).hexdigest()[:20]
        return replace(self.owner, home=students_folder(self.owner) / name)


def addresses(host: str, port: int) -> list[str]:
    """Where students can reach a server that listens on this host."""
    interfaces = (entry for entries in psutil.net_if_addrs().values() for entry in entries)
    local = [
        entry.address
        for entry in interfaces
        if entry.family == socket.AF_INET and not entry.address.startswith("127.")
    ]
    hosts = (local or ["127.0.0.1"]) if host == "0.0.0.0" else [host]
    return [f"http://{each}:{port}" for each in hosts]


def students_folder(workspace: Workspace) -> Path:
    return workspace.owner_home / "classroom" / "students"


def check_recipe(recipe: Recipe) -> None:
    asked = (len(recipe.stages), max(recipe.widths), recipe.images, recipe.batch)
    for (what, limit), value in zip(RECIPE_LIMITS.items(), asked, strict=True):
        if value > limit:
            raise LesError(f"In class, a detector takes at most {limit:,} {what}.")


def check_space(workspace: Workspace, *, adding_detector: bool) -> None:
    home, students = workspace.home, students_folder(workspace)
    own = {path.stem for pattern in ("runs/*", "detectors/*") for path in home.glob(pattern)}
    if adding_detector and len(own) >= MAX_OWN_DETECTORS:
        raise LesError(f"You can keep {MAX_OWN_DETECTORS} detectors. Delete one on the Train page.")
    students.mkdir(parents=True, exist_ok=True)
    used = sum(_size(path) for path in students.rglob("*"))
    if used > MAX_DISK_BYTES or shutil.disk_usage(students).free < MIN_FREE_BYTES:
        raise LesError("The class has used up its disk space. Tell your teacher.")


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
