"""les attack"""

from pathlib import Path
from typing import Annotated, Any

import typer

from les_core.cli.console import (
    AsJson,
    DetectorName,
    K,
    Paths,
    Seed,
    Settings,
    attack_settings,
    print_reports,
    progress_bars,
)


def attack(
    paths: Paths,
    out: Annotated[Path, typer.Option(help="The folder for the attacked PNG files.")],
    name: Annotated[
        str, typer.Option("--attack", help="pgd, fgsm, cw, deepfool, square, adaptive and more.")
    ] = "pgd",
    eps: Annotated[
        float | None, typer.Option(help="ε in 1/255, where it applies; 8 by default.")
    ] = None,
    settings: Settings = None,
    target: Annotated[str | None, typer.Option(help="A class to aim at: name or number.")] = None,
    classifier: Annotated[
        str | None, typer.Option(help="By default cifar10-vgg up to 32 pixels, and resnet18 above.")
    ] = None,
    attacker: Annotated[
        str | None, typer.Option(help="The attacker's model, if not the classifier (black box).")
    ] = None,
    detector: DetectorName = "general",
    k: K = 95,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Attack images, and see whether the detector catches the results."""
    from les_core.attacks.catalogue import Attack

    chosen = Attack.of(name, **attack_settings(settings, eps))

    from les_core.workflows.attack_files import attack_each

    with progress_bars() as progress:
        reports = attack_each(
            paths,
            out,
            chosen,
            classifier=classifier,
            detector=detector,
            attacker=attacker,
            target=target,
            k=k,
            seed=seed,
            progress=progress,
        )
        status = print_reports(reports, _line, as_json=as_json)
    raise typer.Exit(status)


def _line(row: dict[str, Any]) -> str:
    change = "stays" if row["label_after"] == row["label_before"] else f"to {row['label_after']}"
    if change != "stays" and not row["fooled"]:
        change += ", not to the target"
    return f"{row['label_before']} {change}  {row['output']}"
