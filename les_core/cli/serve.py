"""les app"""

from typing import Annotated

import typer


def app(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default 8501.")] = None,
    host: Annotated[str | None, typer.Option(help="By default this machine only.")] = None,
    browser: Annotated[bool, typer.Option(help="Open the app in a browser.")] = True,
) -> None:
    """Open the app."""
    from streamlit.web import cli

    from les_core.paths import ROOT

    # Streamlit reads every other setting from .streamlit/config.toml beside app.py.
    settings = {"port": port, "address": host, "headless": None if browser else "true"}
    flags = [f"--server.{key}={value}" for key, value in settings.items() if value]
    cli.main(["run", str(ROOT / "app.py"), *flags], prog_name="streamlit")
