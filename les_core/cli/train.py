"""les train, les train-classifier"""

from pathlib import Path
from typing import Annotated, Any

import typer

from les_core.base.errors import LesError
from les_core.cli.console import (
    Data,
    Force,
    Seed,
    Settings,
    attack_settings,
    check_out,
    note,
    numbers,
    progress_bars,
    say,
    warn_at_chance,
    workspace,
)


def _per_stage(what: str) -> Any:
    return typer.Option(help=f"{what}, comma-separated.")


def train(
    out: Annotated[Path, typer.Option(help="The detector file to write.")],
    data: Data = "photo-tiles",
    recipe: Annotated[
        str,
        typer.Option(
            help="fast, paper, paper-sgd, sensitive, hardened, balanced, photo or general."
        ),
    ] = "fast",
    seed: Seed = 0,
    substitute: Annotated[
        str | None, typer.Option(help="The model that makes the training attacks.")
    ] = None,
    attack: Annotated[str | None, typer.Option(help="Instead of the recipe's.")] = None,
    settings: Settings = None,
    eps: Annotated[str | None, typer.Option(help="Its strengths in 1/255, such as 2,8.")] = None,
    images: Annotated[int | None, typer.Option(help="The most training pairs.")] = None,
    widths: Annotated[str | None, _per_stage("Each stage's width (0 tunes all layers)")] = None,
    targets: Annotated[str | None, _per_stage("Each stage's λa")] = None,
    steps: Annotated[str | None, _per_stage("Each stage's steps")] = None,
    rates: Annotated[str | None, _per_stage("Each stage's learning rate")] = None,
    strides: Annotated[str | None, _per_stage("Each stage's stride")] = None,
    padding: Annotated[bool | None, typer.Option(help="Zero padding.")] = None,
    batch_norm: Annotated[bool | None, typer.Option(help="Batch norm in each layer.")] = None,
    force: Force = False,
) -> None:
    """Train a detector stage by stage, and calibrate it."""
    from les_core.attacks.catalogue import Attack
    from les_core.classifiers.library import default_roles, input_size
    from les_core.data.sources import check_data
    from les_core.detectors.les.presets import preset

    check_out(out, [".safetensors"], force, data=data, models=[substitute])
    check_data(workspace(), data)
    columns = {"width": widths, "target": targets, "steps": steps, "rate": rates, "stride": strides}
    usual = preset(recipe).attack
    controls: dict[str, Any] = ({} if attack else usual.settings) | attack_settings(settings)
    changes = {
        "seed": seed,
        "attack": Attack.of(attack or usual.name, **controls),
        "epsilons": numbers(eps, "--eps") if eps else None,
        # Other attacks come with the recipe's own.
        "other_attacks": () if attack else None,
        "images": images,
        "padding": padding,
        "batch_norm": batch_norm,
    }
    chosen = (
        preset(recipe)
        .with_stages(**{key: numbers(text, key) for key, text in columns.items() if text})
        .changed(**{key: value for key, value in changes.items() if value is not None})
    )

    if eps and not chosen.attack.kind.has_eps:
        raise LesError(f"{chosen.attack.kind.title} has no ε. Use --set for its controls.")

    from les_core.workflows.training import estimate_seconds, train_detector

    substitute = substitute or default_roles(data, chosen.size).substitute
    if chosen.is_long:
        seconds = estimate_seconds(chosen, input_size(workspace(), substitute))
        note(f"The stages will take about {seconds:,.0f} s on this machine.")
    with progress_bars() as progress:
        detector = train_detector(data, chosen, substitute=substitute, progress=progress)
    detector.save(out)
    say(
        f"Saved {out}: {detector.parameters:,} parameters, held-out ROC-AUC "
        f"{detector.held_out_auc:.3f}, threshold {detector.threshold():.4g} at K = 95."
    )
    warn_at_chance(detector)


def train_classifier(
    data: Annotated[
        str, typer.Option(help="cifar10, cifar100, tiny-imagenet or a folder of class subfolders.")
    ] = "cifar10",
    arch: Annotated[
        str,
        typer.Option(
            help="Narrow: resnet, mobilenet, vgg. Full size: resnet18, mobilenetv2, vgg16, vgg19. "
            "A fitted head: pretrained-resnet18, pretrained-mobilenetv2."
        ),
    ] = "resnet",
    epochs: Annotated[int, typer.Option(min=1, max=1000)] = 14,
    seed: Seed = 0,
    out: Annotated[
        Path | None, typer.Option(help="By default your data folder, where the app finds it.")
    ] = None,
    force: Force = False,
) -> None:
    """Train a classifier with SGD, to attack through or to protect."""
    from les_core.base.storage import write_atomically
    from les_core.classifiers import training
    from les_core.classifiers.library import free_classifier_path

    out = out or free_classifier_path(workspace(), data, arch)
    check_out(out, [".safetensors"], force, data=data)
    with progress_bars() as progress:
        header, content = training.train_classifier(
            workspace(), data, arch, epochs=epochs, seed=seed, progress=progress
        )
    write_atomically(out, content)
    say(f"Saved {out}: {header.accuracy:.1%} accurate on {header.test_images:,} test images.")
