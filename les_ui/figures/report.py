"""A run as one HTML file that needs nothing else to open."""

from collections.abc import Iterable
from html import escape

from les_core.attacks.catalogue import PGD
from les_core.detectors.les.detector import LesDetector
from les_core.evaluation.results import Evaluation
from les_ui.figures import sketch
from les_ui.figures.energies import ROC, histogram, layer_rules, loss_curve, roc_marks
from les_ui.figures.tables import html_table
from les_ui.figures.words import TERMS, MetricNames, detector_settings, few_images_note, summary

ATTACK = PGD[2]
STYLE = """
body { font: 15px/1.45 system-ui; max-width: 70rem; margin: 2rem auto; padding: 0 1rem; }
table { border-collapse: collapse; }
td, th { padding: .2rem .7rem; border-bottom: 1px solid #ddd; text-align: left; }
"""


def build_report(detector: LesDetector, evaluation: Evaluation | None, k: float) -> bytes:
    stages = zip(detector.traces, detector.recipe.stages, strict=True)
    body = [
        f"<h1>LES Lab report: {escape(detector.name)}</h1>",
        f"<p><b>{escape(detector.warning or '')}</b></p>",
        html_table(("setting", "value"), detector_settings(detector).items()),
        "<h2>Training, stage by stage</h2>",
        _charts(loss_curve(trace, stage.steps) for trace, stage in stages),
    ]
    if evaluation:
        body += _results(detector, evaluation, k)
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        f"<title>{escape(detector.name)}</title>"
        f"<style>{STYLE}{sketch.STYLE}</style>{''.join(body)}</html>"
    ).encode()


def _results(detector: LesDetector, evaluation: Evaluation, k: float) -> list[str]:
    header, threshold = evaluation.header, evaluation.threshold(k)
    words, trial = MetricNames(header.labelled), evaluation.trial_of(ATTACK)
    depth, table = len(detector.layers), summary(evaluation, k)
    layers = (
        histogram(trial.energies(n), f"Layer {n + 1}", layer_rules(detector, n, depth, threshold))
        for n in range(depth)
    )
    source = (
        f"{len(evaluation.labels):,} test images of {header.data}. Black-box attacks go through "
        f"{header.attacker}; the protected classifier is {header.classifier}. "
        + few_images_note(len(evaluation.labels))
    )
    return [
        f"<h2>Energies under black-box {ATTACK.title}</h2><p>{escape(source)}</p>",
        _charts([*layers, ROC.chart(roc_marks(*trial.energies()))]),
        f"<h2>Every attack at K = {k:g} (threshold {threshold:.4g}), with 95% intervals</h2>",
        html_table(table.columns, table.to_numpy()),
        "<h2>Terms</h2>",
        html_table(("term", "meaning"), ((words.name(key), words.meaning(key)) for key in TERMS)),
    ]


def _charts(charts: Iterable[str]) -> str:
    return f'<div class="panels">{"".join(charts)}</div>'
