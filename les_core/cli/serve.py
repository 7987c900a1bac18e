"""les app"""

import os
import threading
from typing import Annotated

import typer

from les_core.base.errors import LesError
from les_core.cli.console import note, workspace

DEFAULT_PORT = 8501


def app(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default 8501.")] = None,
    host: Annotated[
        str | None, typer.Option(help="The address to listen on. By default this machine only.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the app in a browser.")] = True,
    classroom: Annotated[
        bool, typer.Option("--classroom", help="Serve the local network, behind a join code.")
    ] = False,
) -> None:
    """Open the app."""
    if classroom:
        host, port = host or "0.0.0.0", port or DEFAULT_PORT
        _open_classroom(host, port)

    from streamlit import net_util
    from streamlit.web import cli

    from les_core.base.workspace import ROOT

    # Streamlit reads every other setting from .streamlit/config.toml beside app.py.
    settings = {"server.port": port, "server.address": host, "server.headless": not browser}
    # To greet, and to judge a foreign origin, Streamlit would ask the internet for our address.
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]
    settings["logger.hideWelcomeMessage"] = classroom
    if host and not classroom:
        print(
            f"Serving on {host} with no code: whoever reaches it can read this machine's image "
            "folders."
        )
    flags = [f"--{key}={value}" for key, value in settings.items() if value]
    if classroom:
        threading.Thread(target=_load_models, daemon=True).start()
    if host:
        # The settings file admits only this machine's own names.
        flags.append("--server.allowedHosts=*")
    cli.main(["run", str(ROOT / "app.py"), *flags], prog_name="streamlit")


def _open_classroom(host: str, port: int) -> None:
    # Nobody's click starts a download, and each attack or job keeps to one core.
    os.environ.update(HF_HUB_OFFLINE="1", OMP_NUM_THREADS="1")

    from les_core.classroom import room

    codes = room.Room(workspace())
    os.environ[room.CODES_VARIABLE] = f"{codes.join_code} {codes.teacher_code}"
    for address in room.addresses(host, port):
        print(f"Students open: {address}")
    print(f"Join code:     {codes.join_code}")
    print(f"Teacher code:  {codes.teacher_code}  (keep it to yourself)", flush=True)


def _load_models() -> None:
    """While the students are still typing the code."""
    from les_core.classifiers.classifier import load_classifier

    try:
        load_classifier("resnet18")
    except LesError:
        note("ResNet-18 is not here, so the CIFAR-10 models will serve. `les prefetch` fetches it.")
