"""In front of every page: the cookie, the owner's link, and who gets a page or a file."""

import re
import secrets
import threading
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from cachetools import TTLCache
from jinja2 import Template
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from les_core.base.errors import LesError
from les_core.classroom.codes import OWNER_PARAMETER, matches
from les_core.classroom.people import MAX_NAME
from les_core.classroom.roster import Admission
from les_core.classroom.tokens import new_token
from les_ui.session import cookies, downloads, visitor, visits
from les_ui.session.cookies import PASS

PAGE = r"[\w-]*"
MAX_FORM_BYTES = 10_000
NOT_KEPT = {"Cache-Control": "no-store"}
FORM = Template(Path(__file__).with_name("door.html").read_text("utf-8"), autoescape=True)

# A double click sends a form twice, and the browser drops the first answer.
_answered: TTLCache[tuple[str, ...], Admission] = TTLCache(1000, ttl=120)
_answering = threading.Lock()


class Door:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        page = re.fullmatch(f"{re.escape(_root())}({PAGE})", scope.get("path", ""), re.ASCII)
        if scope["type"] != "http" or not page:
            return await self.app(scope, receive, send)
        request = Request(scope, receive)
        if page[1] == "signed-in":
            mark = request.query_params.get("mark", "")
            is_signed_in = visitor.classroom().person_marked(mark) is not None
            return await JSONResponse(is_signed_in, headers=NOT_KEPT)(scope, receive, send)
        if page[1] == downloads.PAGE:
            return await (await run_in_threadpool(_download, request))(scope, receive, send)
        if request.method == "POST" and _is_foreign(request):
            return await Response("That form is not this server's.", 403)(scope, receive, send)
        form = await _read_form(request) if request.method == "POST" else None
        token, response = await run_in_threadpool(_answer, request, page[1], form)
        lines = cookies.to_set(visitor.classroom(), token, request, _root().rstrip("/") or "/")

        async def with_cookies(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *lines]
            await send(message)

        return await (response or self.app)(scope, receive, with_cookies)


def _root() -> str:
    return f"/{visitor.listening()[2].strip('/')}/".replace("//", "/")


def _download(request: Request) -> Response:
    if not (offer := downloads.offered(request.query_params, request.cookies)):
        return Response("That link was for one visit, in one browser.", 404, NOT_KEPT)
    saved_as = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(offer.filename, '')}"}
    return Response(offer.content(), 200, NOT_KEPT | saved_as, "application/octet-stream")


def _is_foreign(request: Request) -> bool:
    """Another site's form could otherwise sign this browser in as someone else."""
    origin = request.headers.get("origin")
    own = (request.headers.get("host"), urlsplit(visitor.serving().url).netloc or None)
    is_vouched_for = request.headers.get("sec-fetch-site") == "same-origin"
    return not (is_vouched_for or origin is None or urlsplit(origin).netloc in own)


async def _read_form(request: Request) -> dict[str, str]:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > MAX_FORM_BYTES:
            return {}
    return dict(parse_qsl(body.decode(errors="replace")))


def _answer(
    request: Request, page: str, form: dict[str, str] | None
) -> tuple[str, Response | None]:
    """The token that the browser is to hold, and the response unless the page itself gives it."""
    roster, query = visitor.classroom(), dict(request.query_params)
    held = cookies.held_token(roster, request.cookies)
    passed = cookies.passed(query.get(PASS)) if held is None else None
    token = held if held and roster.person(held) else new_token()
    if (key := query.pop(OWNER_PARAMETER, None)) is not None:
        if not matches(key, roster.codes.owner):
            stale = "That owner's link is not valid here. The server prints the present one."
            onward = _address(page, query)
            return token, _form(token, onward, stale, action=_address("door", {"next": onward}))
        return _let_in(roster.admit_owner(token), _address(page, query))
    if page == "door":
        return _at_door(request, passed.token if passed else token, token, form)
    if cookies.brings_owner_key(roster, request.cookies):
        return roster.admit_owner(token).token, None
    if visitor.may_come_in(roster.person(passed.token if passed else token)):
        return token, None
    return token, _redirect(_address("door", {"next": _address(page, query)}))


def _at_door(
    request: Request, token: str, cookie: str, form: dict[str, str] | None
) -> tuple[str, Response]:
    """`token` is not the cookie's where the visit came with a pass."""
    onward = request.query_params.get("next", "")
    onward = onward if re.fullmatch(rf"\./{PAGE}(\?[!-~]*)?", onward, re.ASCII) else "./"
    if form is None:
        return cookie, _form(token, onward)
    once, code, name = sent = tuple(form.get(key, "") for key in ("once", "code", "name"))
    roster, address = visitor.classroom(), request.client.host if request.client else ""
    try:
        with _answering:
            admission = _answered.get(sent) if once else None
            if not (admission and roster.person(admission.token)):
                admission = roster.admit(token, code, name, address, visits.lost_people())
                _answered[sent] = admission
    except LesError as error:
        return cookie, _form(token, onward, str(error), name)
    return _let_in(admission, onward)


def _let_in(admission: Admission, onward: str) -> tuple[str, Response]:
    page, _, query = onward.removeprefix("./").partition("?")
    with_pass = dict(parse_qsl(query)) | {PASS: cookies.new_pass(admission)}
    return admission.token, _redirect(_address(page, with_pass))


def _address(page: str, query: dict[str, str]) -> str:
    """Relative, so that it holds under any proxy's prefix."""
    return f"./{page}?{urlencode(query)}".removesuffix("?")


def _redirect(address: str) -> Response:
    return RedirectResponse(address, 303, NOT_KEPT)


def _form(token: str, onward: str, error: str = "", name: str = "", action: str = "") -> Response:
    roster = visitor.classroom()
    person = roster.person(token)
    page = FORM.render(
        is_class=visitor.serving().mode == "classroom",
        is_inside=visitor.may_come_in(person),
        member=roster.members.get(person or ""),
        action=action,
        once=secrets.token_hex(16),
        max_name=MAX_NAME,
        onward=onward,
        error=error,
        name=name,
    )
    return HTMLResponse(page, headers=NOT_KEPT)
