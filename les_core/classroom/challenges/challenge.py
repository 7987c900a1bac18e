"""A challenge's rules, and its folder. Nothing here needs torch."""

import io
import logging
import shutil
import zipfile
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import lru_cache
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import AwareDatetime, Field

from les_core.attacks.catalogue import DETECTOR_AWARE, EPS, PGD, Attack
from les_core.base.errors import ImpossibleSetting, LesError
from les_core.base.storage import Header, Value, check_limits, read_arrays, write_atomically
from les_core.base.workspace import Workspace
from les_core.classroom.people import tidy_name
from les_core.data.decode import to_png
from les_core.data.everyday import EVERYDAY_CHANGES, EverydayChange
from les_core.data.origin import Origin

Part = Literal["defence", "attack"]
PARTS: tuple[Part, ...] = ("defence", "attack")
HALVES = ("leaderboard", "marks")
LIMITS = {
    "budget": (0.1, 50),
    "max_parameters": (1, 1_000_000),
    "per_hour": (1, 60),
    "images": (20, 5000),
    "targets": (1, 100),
}
MAX_CONDITIONS = 10
YEARS = range(2000, 3000)  # Near the calendar's ends, a change of time zone overflows.
DETECTOR_FILE, CLASSIFIER_FILE = "detector.safetensors", "classifier.safetensors"

log = logging.getLogger(__name__)


def now() -> datetime:
    return datetime.now(UTC)


def parse_deadline(text: str) -> datetime:
    """Local time unless it has an offset. A bare date means the end of that day."""
    try:
        try:
            given = datetime.combine(date.fromisoformat(text.strip()), time(23, 59, 59))
        except ValueError:
            given = now() if text == "now" else datetime.fromisoformat(text.strip())
        if given.year not in YEARS:
            raise ValueError(text)
        return given.astimezone(UTC)
    except ValueError, OverflowError, OSError:
        raise LesError(
            f"Give the deadline as 2030-05-31, '2030-05-31 18:00' or 2030-05-31T18:00+02:00, not "
            f"{text!r}."
        ) from None


class Rules(Value):
    name: str
    deadline: AwareDatetime
    parts: tuple[Part, ...] = Field(default=PARTS, min_length=1)
    attacks: tuple[Attack, ...] = (PGD[1], PGD[2], PGD[4], Attack.of("grey-pgd"))
    changes: tuple[EverydayChange, ...] = (
        EverydayChange(name="jpeg", amount=95),
        EverydayChange(name="resize", amount=75),
    )
    budget: float = 5.0  # of false alarms, in percent
    max_parameters: int = 20_000
    per_hour: int = 5  # hand-ins of one student, in each part
    images: int = 500  # for the threshold, and in each half
    targets: int = 20  # images to attack
    eps: int = 2  # how far a student may change those

    def within_limits(self) -> Self:
        for setting, (low, high) in LIMITS.items():
            check_limits(setting, getattr(self, setting), low, high)
        EPS.accept(self.eps)
        if "defence" in self.parts and not self.attacks:
            raise ImpossibleSetting("attacks", "give at least one")
        if max(len(self.attacks), len(self.changes)) > MAX_CONDITIONS:
            raise ImpossibleSetting(
                "", f"give at most {MAX_CONDITIONS} attacks, and as many changes"
            )
        if any(attack.kind.family == DETECTOR_AWARE for attack in self.attacks):
            reason = "every detector meets the same images, so none can be made for one detector"
            raise ImpossibleSetting("attacks", reason)
        for change in self.changes:
            if change.name not in EVERYDAY_CHANGES:
                raise ImpossibleSetting(
                    "change", f"it must be one of {', '.join(EVERYDAY_CHANGES)}"
                )
            EVERYDAY_CHANGES[change.name].control.accept(change.amount)
        tidied = {
            "name": tidy_name(self.name),
            "parts": tuple(part for part in PARTS if part in self.parts),
            "attacks": tuple(dict.fromkeys(attack.within_limits() for attack in self.attacks)),
            "changes": tuple(dict.fromkeys(self.changes)),
        }
        return self.model_copy(update=tidied)

    @property
    def k(self) -> float:
        return 100 - self.budget


class ChallengeHeader(Header):
    FORMAT = "challenge"

    rules: Rules
    created: AwareDatetime
    data: Origin
    size: int
    attacker: str
    classifier: str
    detector: str  # the teacher's, which handed-in images must pass


class ImagesHeader(Header):
    FORMAT = "challenge images"


@dataclass(frozen=True)
class Challenge:
    folder: Path
    header: ChallengeHeader

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / "challenge.json"
        if not path.exists():
            raise LesError("This challenge has been deleted.")
        return cls(folder, ChallengeHeader.unpack(path.read_bytes(), path))

    @classmethod
    def all(cls, workspace: Workspace) -> list[Self]:
        """Newest first. A damaged one must not close the others."""
        found = []
        for path in challenges_folder(workspace).glob("*/challenge.json"):
            try:
                found.append(cls.read(path.parent))
            except LesError as error:
                log.warning("%s", error)
        return sorted(found, key=lambda each: each.header.created, reverse=True)

    @classmethod
    def find(cls, workspace: Workspace, name: str | None) -> Self:
        """Without a name, the only one that there is."""
        every = cls.all(workspace)
        named = [each for each in every if name is None or each.is_named(name)]
        if not every:
            raise LesError("There is no challenge yet. Make one with `les challenge create`.")
        if len(named) != 1:
            names = ", ".join(repr(each.rules.name) for each in every)
            raise LesError(f"Name one of these challenges: {names}.")
        return named[0]

    @property
    def rules(self) -> Rules:
        return self.header.rules

    @property
    def is_over(self) -> bool:
        return not self.is_in_time(now())

    @property
    def is_deleted(self) -> bool:
        return not (self.folder / "challenge.json").exists()

    @property
    def images_path(self) -> Path:
        return self.folder / "images.safetensors"

    @property
    def classifier(self) -> str:
        """The challenge keeps copies of its models, so that retraining one changes no mark."""
        copy = self.folder / CLASSIFIER_FILE
        return str(copy) if copy.exists() else self.header.classifier

    @property
    def attack_command(self) -> str:
        """A first attempt, from inside the unpacked kit."""
        return (
            f"les attack images --eps {self.rules.eps} --classifier {Path(self.classifier).name} "
            f"--detector {DETECTOR_FILE} -k {self.rules.k:g} --out attacked"
        )

    @property
    def detector_path(self) -> Path:
        return self.folder / DETECTOR_FILE

    def is_in_time(self, moment: datetime) -> bool:
        return moment <= self.rules.deadline

    def is_named(self, name: str) -> bool:
        return self.rules.name.casefold() == " ".join(name.split()).casefold()

    def arrays(self) -> dict[str, np.ndarray]:
        return _arrays(self.images_path)

    def check_part(self, part: Part) -> None:
        if part not in self.rules.parts:
            raise LesError(f"This challenge has no {part} part.")

    def kit(self) -> bytes:
        """All that students get: the images to attack, and the two models to get past."""
        self.check_part("attack")
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for number, pixels in enumerate(self.arrays()["targets"], 1):
                archive.writestr(f"images/{number:02}.png", to_png(pixels))
            for name in (DETECTOR_FILE, CLASSIFIER_FILE):
                if (self.folder / name).exists():
                    archive.writestr(name, (self.folder / name).read_bytes())
            archive.writestr("first attempt.txt", self.attack_command + "\n")
        return buffer.getvalue()

    def save(self) -> None:
        write_atomically(self.folder / "challenge.json", self.header.pack().encode())

    def move_deadline(self, deadline: datetime) -> None:
        rules = self.rules.model_copy(update={"deadline": deadline})
        Challenge(self.folder, self.header.model_copy(update={"rules": rules})).save()

    def delete(self) -> None:
        (self.folder / "challenge.json").unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)


@lru_cache(maxsize=4)
def _arrays(path: Path) -> dict[str, np.ndarray]:
    """The file never changes."""
    return read_arrays(path, ImagesHeader)[1]


def challenges_folder(workspace: Workspace) -> Path:
    return workspace.owner_home / "classroom" / "challenges"
