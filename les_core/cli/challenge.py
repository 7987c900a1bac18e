"""les challenge create, list, deadline, kit, marks, mark and delete"""

import codecs
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from les_core.base.errors import LesError
from les_core.cli.console import (
    Data,
    Force,
    PlainCommand,
    amount,
    check_out,
    named_attack,
    note,
    progress_bars,
    say,
    workspace,
)

if TYPE_CHECKING:
    from les_core.classroom.challenges.challenge import Challenge
    from les_core.classroom.challenges.marks import Row
    from les_core.data.everyday import EverydayChange

app = typer.Typer(help="Set a class a challenge, and mark it.", no_args_is_help=True)

WHICH = "The challenge's name, if there are several."
WHEN = "2030-05-31 for the end of that day, or '2030-05-31 18:00'; local time, or add +02:00."
Name = Annotated[str | None, typer.Argument(help=WHICH)]
Table = Annotated[Path | None, typer.Option(help="A .csv file. By default standard output.")]


@app.command(cls=PlainCommand)
def create(
    name: Annotated[str, typer.Argument(help="What the class will see.")],
    deadline: Annotated[str, typer.Option(help=WHEN)],
    data: Data = "photo-tiles",
    attack: Annotated[
        list[str] | None,
        typer.Option(help="NAME or NAME:EPS; repeat it. By default pgd:1, 2 and 4, and grey-pgd."),
    ] = None,
    change: Annotated[
        list[str] | None,
        typer.Option(help="Harmless; repeat it, or give none. By default jpeg:95 and resize:75."),
    ] = None,
    budget: Annotated[float, typer.Option(help="False alarms allowed, in percent.")] = 5,
    max_parameters: Annotated[int, typer.Option(help="The cap on a detector.")] = 20_000,
    per_hour: Annotated[int, typer.Option(help="A student's hand-ins in each part.")] = 5,
    images: Annotated[int, typer.Option(help="For the threshold, and in each half.")] = 500,
    only: Annotated[str | None, typer.Option(help="defence or attack. By default both.")] = None,
    detector: Annotated[str, typer.Option(help="What students' images must pass.")] = "general",
    eps: Annotated[int, typer.Option(help="How far those may change, in 1/255.")] = 2,
    targets: Annotated[int, typer.Option(help="How many images students attack.")] = 20,
    classifier: Annotated[str | None, typer.Option(help="The model to fool.")] = None,
    attacker: Annotated[str | None, typer.Option(help="Makes the hidden attacks.")] = None,
) -> None:
    """Draw and attack the hidden images. A running server shows the challenge at once."""
    from les_core.classroom.challenges.challenge import Rules, parse_deadline

    given: dict[str, Any] = {"parts": [only]} if only else {}
    if attack:
        given["attacks"] = list(map(named_attack, attack))
    if change:
        given["changes"] = [_change(text) for text in change if text != "none"]
    rules = Rules.checked(
        name=name,
        deadline=parse_deadline(deadline),
        budget=budget,
        max_parameters=max_parameters,
        per_hour=per_hour,
        images=images,
        eps=eps,
        targets=targets,
        **given,
    )

    from les_core.classroom.challenges.creating import create_challenge

    models: dict[str, Any] = {"detector": detector, "attacker": attacker, "classifier": classifier}
    with progress_bars() as progress:
        made = create_challenge(workspace(), rules, data, **models, progress=progress)
    if (made.rules.images, made.rules.targets) != (images, targets):
        note(f"The data gave {made.rules.images} images a set, and {made.rules.targets} to attack.")
    say(f"Created {_line(made)}")


@app.command("list")
def list_challenges() -> None:
    """Each challenge, its deadline and its folder."""
    from les_core.classroom.challenges.challenge import Challenge

    for challenge in Challenge.all(workspace()):
        say(_line(challenge))


@app.command("deadline", cls=PlainCommand)
def move_deadline(
    when: Annotated[str, typer.Argument(help=f"now, or {WHEN}")],
    challenge: Annotated[str | None, typer.Option(help=WHICH)] = None,
) -> None:
    """Move the deadline."""
    from les_core.classroom.challenges.challenge import parse_deadline

    _find(challenge).move_deadline(parse_deadline(when))
    say(_line(_find(challenge)))


@app.command(cls=PlainCommand)
def kit(
    out: Annotated[Path, typer.Option(help="A .zip file.")], name: Name = None, force: Force = False
) -> None:
    """Save what students need for the attack part, to hand it out elsewhere."""
    from les_core.base.storage import write_atomically

    check_out(out, [".zip"], force)
    write_atomically(out, _find(name).kit())
    say(f"Saved {out}")


@app.command(cls=PlainCommand)
def marks(name: Name = None, out: Table = None, force: Force = False) -> None:
    """The marks of what was handed in through the app."""
    from les_core.classroom.challenges.hand_ins import HandIns
    from les_core.classroom.challenges.marks import class_rows
    from les_core.classroom.roster import Roster

    challenge = _find(name)
    if out:
        check_out(out, [".csv"], force)
    if not challenge.is_over:
        note("The deadline has not passed, so these marks may change.")
    with progress_bars() as progress:
        rows = class_rows(challenge, HandIns(challenge.folder), Roster(workspace()), progress)
    _report(rows, out)


@app.command(cls=PlainCommand)
def mark(
    folder: Annotated[Path, typer.Argument(help="A platform's download, or a file a student.")],
    challenge: Annotated[str | None, typer.Option(help=WHICH)] = None,
    out: Table = None,
    force: Force = False,
) -> None:
    """The same table for files collected elsewhere. A bad file is named, and the rest go on."""
    from les_core.classroom.challenges.collected import folder_rows

    chosen = _find(challenge)
    if out:
        check_out(out, [".csv"], force)
    with progress_bars() as progress:
        rows = folder_rows(chosen, folder, workspace(), progress)
    _report(rows, out)


@app.command(cls=PlainCommand)
def delete(
    name: Annotated[str, typer.Argument(help="The challenge's name.")],
    force: Annotated[bool, typer.Option("--force", help="Also if it has hand-ins.")] = False,
) -> None:
    """Delete a challenge, with its hidden images and hand-ins."""
    from les_core.classroom.challenges.hand_ins import HandIns

    challenge = _find(name)
    if HandIns(challenge.folder).all() and not force:
        raise LesError("It has hand-ins, which would be lost. Export the marks, then add --force.")
    challenge.delete()
    say(f"Deleted {challenge.rules.name}")


def _find(name: str | None) -> Challenge:
    from les_core.classroom.challenges.challenge import Challenge

    return Challenge.find(workspace(), name)


def _change(text: str) -> EverydayChange:
    from les_core.data.everyday import EVERYDAY_CHANGES, EverydayChange

    name, _, number = text.lower().partition(":")
    if name not in EVERYDAY_CHANGES:
        raise LesError(f"--change takes {', '.join(EVERYDAY_CHANGES)} or none, not {text!r}.")
    given = amount(number, "--change NAME:")
    default = EVERYDAY_CHANGES[name].control.default
    return EverydayChange.checked(name=name, amount=default if given is None else given)


def _line(challenge: Challenge) -> str:
    rules, state = challenge.rules, "closed since" if challenge.is_over else "open until"
    return (
        f"{rules.name}: {' and '.join(rules.parts)} on {challenge.header.data}, {state} "
        f"{rules.deadline.astimezone():%Y-%m-%d %H:%M %Z}, in {challenge.folder}"
    )


def _report(rows: list[Row], out: Path | None) -> None:
    from les_core.base.storage import write_atomically
    from les_core.base.tables import to_csv
    from les_core.classroom.challenges.marks import marks_table

    problems = [f"{row.name}: {row.problem}" for row in rows if row.problem]
    for problem in problems:
        note(problem)
    content = to_csv(marks_table(rows))
    if out:
        write_atomically(out, content)
        say(f"Saved {len(rows):,} rows in {out}")
    else:
        sys.stdout.buffer.write(content.removeprefix(codecs.BOM_UTF8))
    raise typer.Exit(1 if problems else 0)
