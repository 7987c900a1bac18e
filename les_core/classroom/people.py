"""A person on a shared server: their id, their name, and where their files are."""

import unicodedata
from pathlib import Path

from pydantic import Field

from les_core.base.errors import LesError
from les_core.base.storage import Header
from les_core.base.wording import printable
from les_core.base.workspace import Workspace

TEACHER = "teacher"  # the owner's id
MAX_NAME = 40


class Member(Header):
    """Someone who has given a name."""

    FORMAT = "class member"

    id: str = Field(pattern="^[0-9a-f]{20}$")
    name: str
    recovery_code: str
    browsers: tuple[str, ...]  # the marks of the tokens that point at them
    guest: bool  # came in without a join code, so their files are not kept for long


def person_of(workspace: Workspace) -> str:
    """The same from each of a person's browsers, and no secret."""
    return TEACHER if workspace.is_owner else workspace.home.name


def students_folder(workspace: Workspace) -> Path:
    return workspace.owner_home / "classroom" / "students"


def guests_folder(workspace: Workspace) -> Path:
    return workspace.owner_home / "classroom" / "visitors"


def tidy_name(typed: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not (as_read(name) and len(name) <= MAX_NAME and printable(name) == name):
        raise LesError(f"Give a name of 1 to {MAX_NAME} characters that can be printed.")
    return name


def as_read(name: str) -> str:
    """Equal for names that differ only in case, spaces or unseen characters."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(each for each in folded if unicodedata.category(each)[0] not in "CZ")
