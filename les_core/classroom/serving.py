"""Whom a server is for, and at which address. `les app` says it through the environment."""

import math
import os
import socket
from dataclasses import dataclass
from typing import Self

import psutil

from les_core.base.errors import LesError

MODES = ("private", "classroom", "public")
IDLE_HOURS = 24.0
# "JOIN TEACHER": a class's first codes, for a host whose disk does not outlast a restart.
CODES_VARIABLE = "LES_CLASS_CODES"
EVERY_INTERFACE = ("0.0.0.0", "::")


@dataclass(frozen=True)
class Serving:
    mode: str = "private"
    url: str = ""  # what visitors type, where a proxy stands before the server
    idle_hours: float = IDLE_HOURS

    @classmethod
    def from_environment(cls) -> Self:
        unless_said = "classroom" if os.environ.get(CODES_VARIABLE) else "private"
        mode = os.environ.get("LES_MODE") or unless_said
        if mode not in MODES:
            raise LesError(f"LES_MODE must be one of {', '.join(MODES)}.")
        try:
            hours = float(os.environ.get("LES_IDLE_HOURS") or IDLE_HOURS)
        except ValueError:
            hours = math.nan
        if not 0 < hours < math.inf:
            raise LesError("The idle time is a number of hours, above 0.")
        return cls(mode, os.environ.get("LES_URL", "").rstrip("/"), hours)

    @property
    def shared(self) -> bool:
        """Whether others are expected, so that the owner too waits in the queues."""
        return self.mode != "private"

    @property
    def host(self) -> str:
        """What its pages call the owner."""
        return "the teacher" if self.mode == "classroom" else "the server's owner"

    @property
    def idle_rule(self) -> str:
        hours = f"{self.idle_hours:g} hour{'s' * (self.idle_hours != 1)}"
        return f"A visitor's files are removed after {hours} without a visit."

    def addresses(self, host: str, port: int, prefix: str = "") -> list[str]:
        """Where others reach a server that listens on this host."""
        if self.url:
            return [self.url]
        hosts = (_network_hosts() or ["127.0.0.1"]) if host in EVERY_INTERFACE else [host]
        return [_address(each, port, prefix) for each in hosts]

    def own_address(self, host: str, port: int, prefix: str = "") -> str:
        return self.url or _address("127.0.0.1" if host in EVERY_INTERFACE else host, port, prefix)


def _network_hosts() -> list[str]:
    entries = (entry for entries in psutil.net_if_addrs().values() for entry in entries)
    hosts = (entry.address for entry in entries if entry.family == socket.AF_INET)
    return [host for host in hosts if not host.startswith("127.")]


def _address(host: str, port: int, prefix: str) -> str:
    name = f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}/{prefix.strip('/')}".rstrip("/")
