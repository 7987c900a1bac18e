"""A browser's secret. It only points at a person, and the server keeps only its hash."""

import hashlib
import re
import secrets
from typing import Self

from les_core.base.storage import Header

MAX_OWNER_BROWSERS = 50
# A token that drops off this list is in nobody's own list either, so it opens nothing.
MAX_RETIRED = 10_000


def new_token() -> str:
    return secrets.token_hex(16)


def is_token(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{32}", text))


def mark_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()[:20]


class Browsers(Header):
    """The marks of the tokens that belong to no member."""

    FORMAT = "class browsers"

    server: str  # Browsers share cookies between ports, so each server's has a name of its own.
    owner: tuple[str, ...] = ()
    retired: tuple[str, ...] = ()

    def retiring(self, marks: tuple[str, ...]) -> Self:
        owner = tuple(mark for mark in self.owner if mark not in marks)
        retired = tuple(dict.fromkeys((*self.retired, *marks)))[-MAX_RETIRED:]
        return self.model_copy(update={"owner": owner, "retired": retired})

    def adding_owner(self, mark: str) -> Self:
        more = self.model_copy(update={"owner": (*self.owner, mark)})
        return more.retiring(more.owner[:-MAX_OWNER_BROWSERS])
