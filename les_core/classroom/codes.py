"""The secrets that open a server, and the brake on guessing them."""

import math
import os
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from pydantic import Field

from les_core.base.errors import LesError
from les_core.base.storage import Header
from les_core.classroom.serving import CODES_VARIABLE

# No 0, O, 1, I or L, which are misread from a projector.
ALPHABET = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
OWNER_PARAMETER = "owner"
# A new cookie costs nothing, and a whole class may share one address.
WRONG_CODES_A_MINUTE = {"browser": 5, "address": 30, "server": 600}


def new_code(length: int) -> str:
    return "".join(secrets.choice(ALPHABET) for _ in range(length))


def grouped(code: str) -> str:
    return "-".join(code[start : start + 4] for start in range(0, len(code), 4))


def _plain(typed: str) -> str:
    return "".join(typed.split()).replace("-", "").upper()


def matches(typed: str, code: str) -> bool:
    return secrets.compare_digest(
        *(_plain(each).encode(errors="replace") for each in (typed, code))
    )


class Codes(Header):
    FORMAT = "class codes"

    join: str = Field(default_factory=lambda: new_code(8))
    teacher: str = Field(default_factory=lambda: new_code(12))
    # What the owner's link holds. It is too long to guess, so no brake applies to it.
    owner: str = Field(default_factory=lambda: new_code(26))

    @classmethod
    def first(cls) -> Self:
        if not (given := os.environ.get(CODES_VARIABLE)):
            return cls()
        codes = [_plain(code) for code in given.split()]
        if not (len(codes) == len(set(codes)) == 2 and all(map(str.isalnum, codes))):
            raise LesError(f"{CODES_VARIABLE} takes a join code, a space and a teacher code.")
        return cls(join=codes[0], teacher=codes[1])

    def owner_link(self, address: str) -> str:
        return f"{address}/?{OWNER_PARAMETER}={self.owner}"


class WrongCode(LesError):
    pass


class Brake:
    """While it holds, right codes are refused too: otherwise guessing could go on."""

    def __init__(self) -> None:
        from limits import RateLimitItemPerMinute, storage, strategies

        self._limiter = strategies.MovingWindowRateLimiter(storage.MemoryStorage())
        self._limits = [RateLimitItemPerMinute(most) for most in WRONG_CODES_A_MINUTE.values()]
        self._lock = threading.Lock()

    @contextmanager
    def attempt(self, browser: str, address: str) -> Iterator[None]:
        counters = list(zip(self._limits, (browser, address, ""), strict=True))
        with self._lock:
            if spent := [each for each in counters if not self._limiter.test(*each)]:
                free = max(self._limiter.get_window_stats(*each).reset_time for each in spent)
                seconds = max(1, math.ceil(free - time.time()))
                raise LesError(f"Too many wrong codes. Try again in {seconds} s.")
            try:
                yield
            except WrongCode:
                for counter in counters:
                    self._limiter.hit(*counter)
                raise
