"""les app"""

import os
import re
import socket
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

from les_core.base.errors import LesError
from les_core.cli.console import workspace

if TYPE_CHECKING:
    from les_core.classroom.serving import Serving

DEFAULT_PORTS = range(8501, 8601)
URL = r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?(/[\w.~-]+)*"


def app(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default 8501.")] = None,
    host: Annotated[
        str | None,
        typer.Option(
            help="The address to listen on. By default this machine only, and every interface "
            "for a class or the public without --url."
        ),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the app in a browser.")] = True,
    classroom: Annotated[
        bool, typer.Option("--classroom", help="Serve a class, behind a join code.")
    ] = False,
    public: Annotated[
        bool, typer.Option("--public", help="Serve anyone, with no join code.")
    ] = False,
    idle_hours: Annotated[
        float | None,
        typer.Option(help="With --public, an idle visitor's files last so long; 24 by default."),
    ] = None,
    url: Annotated[
        str | None, typer.Option(help="The address behind a proxy: https://example.org/les.")
    ] = None,
    renew_codes: Annotated[
        bool, typer.Option("--renew-codes", help="Make new codes and a new owner's link.")
    ] = False,
) -> None:
    """Open the app."""
    serving = _serving(classroom, public, idle_hours, url)
    every_name = bool(host) or serving.shared
    host = host or ("0.0.0.0" if serving.shared and not serving.url else "127.0.0.1")
    port = _free_port(host, port)

    from les_core.base.workspace import ROOT
    from les_core.classroom.claim import claim_home
    from les_core.classroom.roster import roster_of

    prefix = urlsplit(serving.url).path or os.environ.get("STREAMLIT_SERVER_BASE_URL_PATH", "")
    claim_home(workspace(), serving.own_address(host, port, prefix))
    roster = roster_of(workspace())
    if renew_codes:
        roster.renew("join")
        roster.renew("teacher")

    from streamlit.web import cli

    # Streamlit reads every other setting from .streamlit/config.toml beside app.py.
    settings = {
        "server.port": port,
        "server.address": host,
        "server.headless": not browser,
        "server.baseUrlPath": prefix.strip("/"),
        "logger.hideWelcomeMessage": True,
        # The settings file admits only this machine's own names.
        "server.allowedHosts": "*" if every_name or serving.url else None,
        # For a proxy that does not pass on the name that the browser asked for.
        "server.corsAllowedOrigins": serving.url.removesuffix(prefix),
    }
    flags = [f"--{key}={value}" for key, value in settings.items() if value]
    cli.main(["run", str(ROOT / "app.py"), *flags], prog_name="streamlit")


def _serving(classroom: bool, public: bool, idle_hours: float | None, url: str | None) -> Serving:
    """The options go into the environment, where the pages look."""
    from les_core.classroom.serving import Serving

    if classroom and public:
        raise LesError("Give --classroom or --public, not both.")
    mode = "classroom" if classroom else "public" if public else None
    given = {"LES_MODE": mode, "LES_IDLE_HOURS": idle_hours, "LES_URL": url}
    os.environ.update({name: str(value) for name, value in given.items() if value is not None})
    serving = Serving.from_environment()
    if idle_hours is not None and serving.mode != "public":
        raise LesError("--idle-hours goes with --public.")
    if serving.url and not re.fullmatch(URL, serving.url, re.ASCII):
        raise LesError(f"Give an address such as https://example.org/les, not {serving.url!r}.")
    if serving.shared:
        # Nobody's click starts a download, and each attack or job keeps to one core.
        os.environ.update(HF_HUB_OFFLINE="1", OMP_NUM_THREADS="1")
    return serving


def _free_port(host: str, wanted: int | None) -> int:
    """Known before the start, or the owner's link might lead to another program."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    cause = ""
    for port in [wanted] if wanted else DEFAULT_PORTS:
        try:
            socket.create_server((host, port), family=family).close()
            return port
        except OSError as error:
            cause = error.strerror or cause
    raise LesError(f"Cannot listen on {host}: {cause}. Give another --host or --port.")
