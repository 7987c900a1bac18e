"""les evaluate"""

from pathlib import Path
from typing import Annotated

import typer

from les_core.base.errors import LesError
from les_core.cli.console import (
    AsJson,
    DetectorName,
    Force,
    K,
    Seed,
    attack_settings,
    check_out,
    note,
    numbers,
    progress_bars,
    warn_at_chance,
    workspace,
)

SHOWN = {
    "roc_auc": "ROC-AUC",
    "auc_at_k": "AUC at K",
    "detection_rate": "flagged",
    "attack_success": "success",
    "error": "error",
    "prediction_changed_and_missed": "changed and missed",
}


def evaluate(
    detector: DetectorName = "cifar10",
    data: Annotated[
        str | None, typer.Option(help="By default, what the detector was calibrated on.")
    ] = None,
    images: Annotated[int, typer.Option(min=10, help="The most test images.")] = 500,
    attack: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[:EPS]", help="Such as pgd:4. Repeat it; by default a dozen."),
    ] = None,
    stress: Annotated[
        bool, typer.Option(help="Instead: JPEG, harmless changes and the adaptive attack.")
    ] = False,
    attacker: Annotated[str | None, typer.Option(help="The black-box attacker's model.")] = None,
    classifier: Annotated[str | None, typer.Option(help="The protected model.")] = None,
    recalibrate: Annotated[
        bool, typer.Option(help="Take the threshold from this data's calibration images.")
    ] = False,
    k: K = 95,
    seed: Seed = 0,
    out: Annotated[
        Path | None,
        typer.Option(help="A .csv or .json for the table; .safetensors for every image."),
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Attack test images, white and black box, and measure a detector on them."""
    from les_core.attacks.catalogue import Attack
    from les_core.base.cache import trim_cache
    from les_core.base.storage import write_atomically
    from les_core.base.tables import to_csv
    from les_core.data.sources import DATA_NAMES, native_size, read_split
    from les_core.detectors.calibration import check_k
    from les_core.detectors.library import load_detector
    from les_core.evaluation.suites import CONDITIONS, conditions_for
    from les_core.evaluation.uncertainty import describe_false_alarms
    from les_core.workflows.evaluation import Bench

    check_k(k)
    if attack and stress:
        raise LesError("Give either --attack or --stress.")
    if out:
        check_out(
            out,
            [".csv", ".json", ".safetensors"],
            force,
            detector=detector,
            data=data,
            models=[attacker, classifier],
        )
    attacks = [
        Attack.of(name, **attack_settings(None, numbers(eps, "--attack NAME:")[0] if eps else None))
        for name, _, eps in (text.partition(":") for text in attack or ())
    ]
    conditions = conditions_for(attacks) or CONDITIONS["stress" if stress else "standard"]
    loaded = load_detector(detector)
    if not (data := data or loaded.by_size.origin.data_name):
        raise LesError(f"{loaded.name} was calibrated on {loaded.by_size.origin}. Give --data.")
    if loaded.recipe.any_picture and data in DATA_NAMES:
        loaded = loaded.at_size(native_size(data))
    with progress_bars() as progress:
        bench = Bench.load(
            workspace(),
            data,
            loaded.size,
            images,
            attacker=attacker,
            classifier=classifier,
            seed=seed,
            cache=workspace().cache if data in DATA_NAMES else None,
            progress=progress,
        )
        if recalibrate:
            clean = read_split(workspace(), data, "calibration", loaded.size, progress=progress)
            loaded = loaded.recalibrated(clean.images, bench.origin)
        evaluation = bench.evaluate(loaded, conditions, progress)
    table = evaluation.summary(k)
    rows = table.to_json(orient="records", indent=2)
    if out and out.suffix.lower() == ".csv":
        write_atomically(out, to_csv(table))
    elif out and out.suffix.lower() == ".json":
        write_atomically(out, rows.encode())
    elif out:
        evaluation.save(out)
    if as_json:
        print(rows)
    else:
        shown = table[["attack", "box", *(key for key in SHOWN if key in table)]]
        print(shown.rename(columns=SHOWN).to_string(index=False, float_format="{:.3f}".format))
        print(describe_false_alarms(evaluation, loaded, k))
    if loaded.by_size.origin == bench.origin.changed(whole=True):
        note("Warning: these test images helped to set the threshold. Add --recalibrate.")
    trim_cache(workspace().cache)
    warn_at_chance(loaded)
