"""les evaluate"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from les_core.base.errors import LesError
from les_core.base.progress import Progress
from les_core.cli.console import (
    AsJson,
    Force,
    K,
    Seed,
    check_out,
    named_attack,
    note,
    progress_bars,
    say,
    warn_at_chance,
    workspace,
)

if TYPE_CHECKING:
    import pandas as pd

    from les_core.detectors.detector import Detector
    from les_core.evaluation.results import Condition, Evaluation, Suite

SHOWN = {
    "roc_auc": "ROC-AUC",
    "auc_at_k": "AUC at K",
    "detection_rate": "flagged",
    "attack_success": "success",
    "error": "error",
    "prediction_changed_and_missed": "changed and missed",
}
USUAL_IMAGES = 500


def evaluate(
    detector: Annotated[
        list[str] | None,
        typer.Option(
            help="A name or a file; repeat it. By default cifar10, or general with --clean."
        ),
    ] = None,
    clean: Annotated[
        Path | None, typer.Option(help="Your own clean images: a folder, an archive or an array.")
    ] = None,
    attacked: Annotated[
        list[Path] | None,
        typer.Option(help="Images attacked elsewhere; repeat it. No model is used."),
    ] = None,
    data: Annotated[
        str | None, typer.Option(help="By default, what the detector was calibrated on.")
    ] = None,
    images: Annotated[
        int | None, typer.Option(min=10, help="The most test images; 500 by default.")
    ] = None,
    attack: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[:EPS]", help="Such as pgd:4. Repeat it; by default a dozen."),
    ] = None,
    stress: Annotated[
        bool, typer.Option(help="Instead: JPEG, harmless changes and the adaptive attack.")
    ] = False,
    compare: Annotated[
        bool, typer.Option(help="Instead: the Compare page's attacks and harmless changes.")
    ] = False,
    attacker: Annotated[str | None, typer.Option(help="The black-box attacker's model.")] = None,
    classifier: Annotated[
        str | None, typer.Option(help="The protected model, or the one a baseline reads.")
    ] = None,
    recalibrate: Annotated[
        bool,
        typer.Option(help="Take the threshold from the data's calibration images, or --clean."),
    ] = False,
    k: K = 95,
    seed: Seed = 0,
    out: Annotated[
        Path | None,
        typer.Option(help="A .csv, .json or .tex for the table; .safetensors for every image."),
    ] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Measure detectors: on test images that it attacks, or on your own clean and attacked ones."""
    from les_core.detectors.calibration import check_k
    from les_core.detectors.library import DEFAULT_DETECTOR, load_detector

    check_k(k)
    names = list(dict.fromkeys(detector or [DEFAULT_DETECTOR if clean else "cifar10"]))
    if bool(clean) != bool(attacked):
        raise LesError("Give --clean and --attacked together.")
    if clean and any((data, images, attack, stress, compare, attacker)):
        raise LesError("With --clean, nothing is attacked: leave out those options.")
    if bool(attack) + stress + compare > 1:
        raise LesError("Give only one of --attack, --stress and --compare.")
    if out:
        if out.suffix.lower() in ("", ".safetensors") and len(names) > 1:
            raise LesError("An evaluation file holds one detector. Give one, or a .csv or .json.")
        kinds, inputs = [".csv", ".json", ".tex", ".safetensors"], [data, clean, *(attacked or ())]
        check_out(out, kinds, force, data=inputs, detectors=names, models=[attacker, classifier])
    detectors = _named_apart([load_detector(name, classifier=classifier) for name in names], names)
    if clean and classifier and not any(each.reads for each in detectors):
        raise LesError("With --clean, --classifier serves only a baseline that looks into it.")
    conditions = _conditions(attack or (), stress, compare, k)
    settings: dict[str, Any] = {"k": k, "seed": seed, "recalibrate": recalibrate}
    with progress_bars() as progress:
        if clean and attacked:
            results = [_on_own(each, clean, attacked, progress, **settings) for each in detectors]
        else:
            settings |= {"attacker": attacker, "classifier": classifier}
            count = images or USUAL_IMAGES
            results = [_on_data(e, data, count, conditions, progress, settings) for e in detectors]
    _report(list(zip(detectors, results, strict=True)), k, out, as_json)
    raise typer.Exit(int(any(each.header.refused for each in results)))


def _named_apart(detectors: list[Detector], typed: Sequence[str]) -> list[Detector]:
    """Two files with one name are told apart by their paths."""
    from dataclasses import replace

    names = [each.name for each in detectors]
    return [
        replace(each, name=path) if names.count(each.name) > 1 else each
        for each, path in zip(detectors, typed, strict=True)
    ]


def _conditions(
    attacks: Sequence[str], stress: bool, compare: bool, k: float
) -> Sequence[Condition]:
    from les_core.evaluation.suites import conditions_for, conditions_of

    suite: Suite = "stress" if stress else "comparison" if compare else "standard"
    return conditions_for(list(map(named_attack, attacks)), k=k) or conditions_of(suite, k)


def _on_own(
    detector: Detector,
    clean: Path,
    attacked: Sequence[Path],
    progress: Progress,
    recalibrate: bool,
    **settings: Any,
) -> Evaluation:
    from les_core.data.given import origin_given
    from les_core.workflows.open_bench import evaluate

    names = [origin_given(path).name for path in attacked]
    sets = {
        name if names.count(name) == 1 else str(path): path
        for name, path in zip(names, attacked, strict=True)
    }
    calibration = clean if recalibrate else None
    return evaluate(detector, clean, sets, calibration=calibration, progress=progress, **settings)


def _on_data(
    detector: Detector,
    data: str | None,
    images: int,
    conditions: Sequence[Condition],
    progress: Progress,
    settings: dict[str, Any],
) -> Evaluation:
    from les_core.base.cache import trim_cache
    from les_core.data.sources import DATA_NAMES
    from les_core.workflows.evaluation import evaluate_on_data

    if not (data := data or detector.by_size.origin.data_name):
        raise LesError(f"{detector.name} was calibrated on {detector.by_size.origin}. Give --data.")
    cache = workspace().cache if data in DATA_NAMES else None
    evaluation = evaluate_on_data(
        workspace(), detector, data, images, conditions, progress, cache=cache, **settings
    )
    if evaluation.header.calibrated_on == evaluation.header.data.changed(whole=True):
        note("Warning: these test images helped to set the threshold. Add --recalibrate.")
    trim_cache(workspace().cache)
    warn_at_chance(detector)
    return evaluation


def _report(
    results: Sequence[tuple[Detector, Evaluation]], k: float, out: Path | None, as_json: bool
) -> None:
    import pandas as pd

    from les_core.base.storage import write_atomically
    from les_core.base.tables import to_csv, to_latex
    from les_core.evaluation.uncertainty import describe_false_alarms

    tables = [evaluation.table(k) for _, evaluation in results]
    whole = pd.concat(tables, ignore_index=True)
    rows = whole.to_json(orient="records", indent=2)
    writers = {
        ".csv": lambda: to_csv(whole),
        ".json": rows.encode,
        ".tex": lambda: to_latex(_readable(whole)),
    }
    if out:
        write_atomically(out, writers.get(out.suffix.lower(), results[0][1].to_bytes)())
    if as_json:
        print(rows)
        return
    for (detector, evaluation), table in zip(results, tables, strict=True):
        for line in _readable(table).to_string(index=False).splitlines():
            say(line)
        say(describe_false_alarms(evaluation, detector, k))


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    from les_core.base.tables import with_intervals

    return with_intervals(table, ["detector", "attack", "box"], SHOWN)
