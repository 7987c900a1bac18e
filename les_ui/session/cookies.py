"""How a browser shows its token: in a cookie, or, where none is kept, by a pass for one visit."""

import secrets
import threading
from collections.abc import Mapping

from cachetools import TTLCache
from starlette.requests import Request
from starlette.responses import Response

from les_core.classroom.codes import matches
from les_core.classroom.roster import Admission, Roster
from les_core.classroom.tokens import is_token, mark_of

PASS = "pass"
COOKIE_SECONDS = 180 * 86400
# Scripts set these two before the server did.
EARLIER_VISITOR, EARLIER_OWNER = "les_visitor", "les_owner_{}"

_passes: TTLCache[str, Admission] = TTLCache(10_000, ttl=600)
_lock = threading.Lock()


def cookie_name(roster: Roster) -> str:
    return f"les_{roster.browsers.server}"


def held_token(roster: Roster, cookies: Mapping[str, str]) -> str | None:
    held = str(cookies.get(cookie_name(roster)) or cookies.get(EARLIER_VISITOR))
    return held if is_token(held) else None


def brings_owner_key(roster: Roster, cookies: Mapping[str, str]) -> bool:
    return matches(cookies.get(_earlier_owner(roster), ""), roster.codes.owner)


def _earlier_owner(roster: Roster) -> str:
    return EARLIER_OWNER.format(mark_of(roster.codes.owner)[:8])


def to_set(roster: Roster, token: str, request: Request, path: str) -> list[tuple[bytes, bytes]]:
    """Header lines. Under Strict, a link from a course page would arrive as a stranger's."""
    response, brought = Response(), request.cookies
    values = {cookie_name(roster): token}
    if EARLIER_VISITOR in brought and cookie_name(roster) not in brought:
        # Another server on this host may still need it, but no script does.
        values[EARLIER_VISITOR] = brought[EARLIER_VISITOR]
    secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    for name, value in values.items():
        response.set_cookie(
            name, value, COOKIE_SECONDS, path=path, secure=secure, httponly=True, samesite="lax"
        )
    if _earlier_owner(roster) in brought:
        response.delete_cookie(_earlier_owner(roster), path)
    return [line for line in response.raw_headers if line[0] == b"set-cookie"]


def new_pass(admission: Admission) -> str:
    with _lock:
        _passes[key := secrets.token_urlsafe(16)] = admission
    return key


def passed(key: str | None, *, use_up: bool = False) -> Admission | None:
    with _lock:
        return (_passes.pop if use_up else _passes.get)(key or "", None)
