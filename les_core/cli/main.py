"""The `les` command. Each command imports what it needs itself, so that --help is instant."""

import atexit
import gc
import io
import logging
import sys

import typer

from les_core.base.errors import LesError
from les_core.cli import attack, challenge, data, detect, evaluate, export, serve, study, train
from les_core.cli.console import LogAsNotes, PlainCommand, note

app = typer.Typer(
    help="LES Lab: train, probe and break a tiny detector of adversarial images.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    serve.app,
    train.train,
    detect.detect,
    detect.calibrate,
    attack.attack,
    evaluate.evaluate,
    train.train_classifier,
    export.export,
    data.download,
    data.prefetch,
):
    app.command(cls=PlainCommand)(command)
app.add_typer(study.app, name="study")
app.add_typer(challenge.app, name="challenge")


def main() -> None:
    # Collecting torch's million objects takes a quarter of its import, and as long again at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Nothing is compiled here, and torch's compiler would list its frozen objects as leaks.
    sys.modules.setdefault("triton", None)  # type: ignore[arg-type]
    logging.getLogger("torch.utils.flop_counter").setLevel(logging.ERROR)  # It would miss it.
    own_log = logging.getLogger("les_core")
    own_log.handlers = [LogAsNotes()]
    own_log.setLevel(logging.INFO)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A Windows pipe cannot take ε, nor any pipe a file name that is not valid text.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except LesError as error:
        note(f"Error: {error}")
        sys.exit(2)
    except OSError as error:
        note(f"Error: {error.filename or 'a file'}: {error.strerror}.")
        sys.exit(2)
