"""A visit is one person in one tab. It holds their uploads, and all that is made from those."""

import threading
import time
from dataclasses import dataclass, field
from typing import Any

from les_core.base.errors import LesError
from les_core.classroom.roster import MAX_VISITORS, Roster
from les_core.classroom.tokens import new_token
from les_ui.session import internals

# Long enough for a browser to reconnect after a hiccup.
GRACE_SECONDS = 25
SWEEP_SECONDS = 2


@dataclass(eq=False)
class Visit:
    token: str
    person: str  # for good: the next person gets a new page, and with it a new visit
    has_cookie: bool
    memory: dict[str, Any] = field(default_factory=dict)
    gone_since: float | None = None
    secret: str = field(default_factory=new_token)  # in the addresses of its downloads

    def goes_on(self, roster: Roster, held_token: str | None) -> bool:
        """A tab that reconnects may bring another cookie."""
        is_same_browser = not self.has_cookie or held_token == self.token
        return is_same_browser and roster.person(self.token) == self.person


_visits: dict[str, Visit] = {}  # by Streamlit's session
_cookieless: set[str] = set()  # people whose last visit had no cookie
_counting = threading.Lock()


def begin(visit: Visit, roster: Roster) -> None:
    """Those who came in with a code are never turned away."""
    with _counting:
        present = {each for each in {*_present(), visit.person} if not roster.is_enrolled(each)}
        if visit.person in present and len(present) > MAX_VISITORS:
            raise LesError(f"The server is full, at {MAX_VISITORS} visitors. Try again later.")
        _visits[internals.session_id()] = visit
        if visit.has_cookie:
            _cookieless.discard(visit.person)
        elif visit.person in roster.members:
            _cookieless.add(visit.person)


def with_secret(secret: str) -> Visit | None:
    return {visit.secret: visit for visit in dict(_visits).values()}.get(secret)


def lost_people() -> set[str]:
    """They have closed or reloaded the only tab that knew them."""
    return _cookieless - _present()


def _present() -> set[str]:
    return {each.person for key, each in dict(_visits).items() if internals.is_connected(key)}


def sweep(roster: Roster, now: float) -> None:
    for session, visit in dict(_visits).items():
        if internals.is_connected(session):
            visit.gone_since = None
        elif visit.gone_since is None:
            visit.gone_since = now
        is_closed = visit.gone_since is not None and now - visit.gone_since >= GRACE_SECONDS
        if is_closed or roster.person(visit.token) != visit.person:
            del _visits[session]
            visit.memory.clear()
            internals.close_session(session)


def keep_sweeping(roster: Roster) -> None:
    def loop() -> None:
        while True:
            time.sleep(SWEEP_SECONDS)
            sweep(roster, time.monotonic())

    threading.Thread(target=loop, daemon=True).start()
