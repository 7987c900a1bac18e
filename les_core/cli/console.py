"""What the commands share: options, progress bars and output."""

import json
import logging
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer
from typer.core import TyperCommand

from les_core.base.errors import LesError
from les_core.base.progress import Progress, silent
from les_core.base.wording import printable

if TYPE_CHECKING:
    from les_core.attacks.catalogue import Attack
    from les_core.base.workspace import Workspace
    from les_core.detectors.detector import Detector

Paths = Annotated[list[Path], typer.Argument(help="Image files or folders.", readable=False)]
Data = Annotated[
    str, typer.Option(help="photo-tiles, cifar10, cifar100, tiny-imagenet or a folder of images.")
]
DetectorName = Annotated[str, typer.Option(help="A name or a file.")]
BaselineModel = Annotated[
    str | None, typer.Option(help="The classifier that a baseline looks into, if it is a file.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace the file that --out names.")]
K = Annotated[float, typer.Option("-k", help="The threshold's percentile of natural energies.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print a JSON array.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The same seed, the same result.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=NUMBER", help="A control of the attack, such as steps=20."),
]
PLAIN_WORDS = {
    "Input should be a valid integer.*": "it takes a whole number.",
    "Input should be a (valid|finite) number.*": "it takes a number.",
    "Input should be greater than or equal to": "it must be at least",
    "Input should be less than or equal to": "it must be at most",
}


def say(text: str) -> None:
    """A line of results."""
    _write(text, sys.stdout)


def note(text: str) -> None:
    """Standard output is kept for results."""
    _write(text, sys.stderr)


def warn_at_chance(detector: Detector) -> None:
    if detector.warning:
        note(f"Warning: {detector.warning}")


def workspace() -> Workspace:
    """A command always works in the folders that the environment names."""
    from les_core.base.workspace import Workspace

    return Workspace.from_environment()


def check_out(
    out: Path,
    suffixes: list[str],
    force: bool,
    *,
    data: Sequence[str | Path | None] = (),
    detectors: Sequence[str] = (),
    models: Sequence[str | None] = (),
) -> None:
    """The inputs are as they were typed: paths, or names."""
    from les_core.base.storage import check_output
    from les_core.base.workspace import typed_path
    from les_core.detectors.library import all_detectors

    known, classifiers = all_detectors(workspace()), workspace().files("classifiers")
    inputs = [*data, *(known.get(name, name) for name in detectors)]
    inputs += [classifiers.get(name, name) for name in models if name]
    check_output(out, suffixes, [typed_path(each) for each in inputs if each], force=force)


def _write(line: str, stream: TextIO) -> None:
    from tqdm import tqdm

    tqdm.write(printable(line), stream)


class PlainCommand(TyperCommand):
    """Typer passes on pydantic's wording for a bad option."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except typer.BadParameter as error:
            for theirs, ours in PLAIN_WORDS.items():
                error.message = re.sub(theirs, ours, error.message)
            raise


class LogAsNotes(logging.Handler):
    """Once each: a command may list a folder, or ask for its labels, several times."""

    def __init__(self) -> None:
        super().__init__()
        self._note_once = lru_cache(maxsize=1000)(note)

    def emit(self, record: logging.LogRecord) -> None:
        self._note_once(record.getMessage())


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """One bar a task, drawn only on a terminal and only if the task lasts."""
    from tqdm import tqdm

    if not sys.stderr.isatty():
        yield silent
        return
    bars: dict[str, Any] = {}

    def close() -> None:
        while bars:
            bars.popitem()[1].close()

    def report(task: str, done: int, total: int) -> None:
        if task not in bars:
            close()
            layout = "{desc:<34} {percentage:3.0f}%|{bar:30}| {elapsed}, {remaining} left"
            bars[task] = tqdm(desc=task, total=total, delay=0.3, bar_format=layout)
        bars[task].total = total
        bars[task].update(done - bars[task].n)

    try:
        yield report
    finally:
        close()


def print_reports(
    reports: Iterator[dict[str, Any]], describe: Callable[[dict[str, Any]], str], *, as_json: bool
) -> int:
    """One by one, so that memory does not grow. Returns the exit status."""
    printed = status = 0
    try:
        for row in reports:
            status |= "error" in row
            if as_json:
                print("," if printed else "[", json.dumps(row), sep="\n  ", end="")
            elif "error" in row:
                say(f"{'error':<12} {row['error']}")
            else:
                verdict = "flagged" if row["adversarial"] else "not flagged"
                figures = f"energy {row['energy']:.4f}  threshold {row['threshold']:.4f}"
                remark = f"  ({row['note']})" if row.get("note") else ""
                say(f"{verdict:<12} {figures}  {describe(row)}{remark}")
            printed += 1
    finally:
        if as_json and printed:
            print("\n]")
    return status


def numbers(text: str, option: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise LesError(f"{option} takes numbers separated by commas, not {text!r}.") from None


def attack_settings(pairs: list[str] | None, eps: float | None = None) -> dict[str, Any]:
    parts = (pair.partition("=") for pair in pairs or ())
    settings = {key: numbers(value, f"--set {key}")[0] for key, _, value in parts}
    if "eps" in settings:
        raise LesError("Give ε with --eps.")
    return settings if eps is None else settings | {"eps": eps}


def named_attack(text: str) -> Attack:
    """NAME or NAME:EPS."""
    from les_core.attacks.catalogue import Attack

    name, _, eps = text.partition(":")
    return Attack.of(name, **attack_settings(None, amount(eps, "--attack NAME:")))


def amount(text: str, option: str) -> float | None:
    if "," in text:
        raise LesError(f"{option} takes one number, such as 2 or 0.5. For several, repeat it.")
    return numbers(text, option)[0] if text else None
