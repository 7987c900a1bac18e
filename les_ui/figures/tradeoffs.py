"""What K buys and costs: the confusion matrix, the figures and their charts, all under one drag."""

from collections.abc import Iterable
from html import escape

import numpy as np

from les_core.attacks.catalogue import PGD
from les_core.base.tables import bounds_text, interval_text
from les_core.evaluation.results import Box, Condition, Evaluation
from les_core.evaluation.trial import Trial
from les_ui.figures.colours import ADVERSARIAL, NATURAL, NEUTRAL, SERIES
from les_ui.figures.energies import ROC, Hills, roc_marks
from les_ui.figures.explorable import K_CONTROL, K_VALUES, Explorable, place_of
from les_ui.figures.sketch import Axis, Sketch
from les_ui.figures.words import MetricNames, case_of, kind_of

ALWAYS_DRAWN = [PGD[eps].title for eps in (1, 2, 4, 8)]
READOUTS = ("detection_rate", "false_alarm_rate", "auc_at_k", "roc_auc", "accuracy", "error")
K_AXIS = Axis.of("K", range(50, 101, 10))


class Tradeoffs:
    def __init__(self, evaluation: Evaluation, box: Box, condition: Condition) -> None:
        self.evaluation, self.condition = evaluation, condition
        trials = evaluation.trials(box)
        self.trial, self.thresholds = trials[condition], evaluation.thresholds(K_VALUES)
        beside = [] if condition.is_harmless else ALWAYS_DRAWN
        self.trials = {c.title: t for c, t in trials.items() if c.title in beside or c == condition}
        self.colours = dict(zip(self.trials, SERIES, strict=False))
        self.words = MetricNames(evaluation.header.labelled, condition.is_harmless)
        self.figure = Explorable({"k": K_CONTROL})

    def drawn(self) -> Explorable:
        threshold = self._by_k(f"{each:.4g}" for each in self.thresholds)
        panel = f'{place_of("k")}<span class="small">threshold {threshold}</span>'
        if self.condition.is_harmless:
            charts = [self._histogram(), self._curves("detection_rate", [self.condition.title])]
        else:
            charts = [self._histogram(), self._roc(), self._curves("auc_at_k", self.trials)]
        if self.evaluation.header.classifier and not self.condition.is_harmless:
            charts.append(self._curves("accuracy", [self.condition.title]))
            charts.append(self._curves("error", self.trials))
        return self.figure.showing(
            f'<div class="tradeoffs"><div class="k-control">{panel}{self._confusion()}'
            f'{self._readouts()}</div><div class="charts">{"".join(charts)}</div></div>'
        )

    def _by_k(self, contents: Iterable[str], tag: str = "span") -> str:
        return self.figure.following(["k"], contents, tag)

    def _confusion(self) -> str:
        counts = self.trial.counts(self.thresholds)
        words = ["accepted", "false alarms"] if self.condition.is_harmless else ["missed", "caught"]

        def row(kind: str, colour: str, cells: dict[str, str]) -> str:
            total = max(1, sum(counts[key][0] for key in cells))
            live = (
                self._by_k(
                    (
                        f'<div style="background:{colour}{18 + 130 * count // total:02x}">'
                        f'<b data-shows="{key}">{count:,}</b>{word}</div>'
                        for count in counts[key]
                    ),
                    "td",
                )
                for key, word in cells.items()
            )
            return f'<tr><th style="color:{colour}">{kind}</th>{"".join(live)}</tr>'

        return (
            '<table class="confusion" aria-label="Confusion matrix">'
            "<tr><td></td><th>not flagged</th><th>flagged</th></tr>"
            + row("natural", NATURAL, {"accepted": "accepted", "false_alarms": "false alarms"})
            + row(kind_of(self.condition), ADVERSARIAL, {"missed": words[0], "caught": words[1]})
            + "</table>"
        )

    def _readouts(self) -> str:
        constants, rows = self.trial.constants(), []
        rates, bounds = self.trial.rates(self.thresholds), self.trial.intervals(self.thresholds)
        for key in READOUTS[:2] if self.condition.is_harmless else READOUTS:
            without = constants.get(f"{key}_without_detector")
            if without is not None and np.isnan(without):
                continue
            values, *ends, _ = np.broadcast_arrays((constants | rates)[key], *bounds[key], K_VALUES)
            value = self._by_k(interval_text(key, each) for each in values)
            spread = self._by_k(bounds_text(key, *each) for each in zip(*ends, strict=True))
            rows.append(
                f'<tr><td title="{escape(self.words.meaning(key))}">{self.words.name(key)}</td>'
                f'<td data-shows="{key}">{value}</td><td class="small">{spread}</td>'
                f"<td>{'' if without is None else interval_text(key, without)}</td></tr>"
            )
        heads = "<td></td><th>at this K</th><th>95% range</th><th>no detector</th>"
        return f'<table class="readouts"><tr>{heads}</tr>{"".join(rows)}</table>'

    def _histogram(self) -> str:
        groups = self.trial.energies()
        title = f"{self.evaluation.header.detector_name} flags what is right of the line"
        hills = Hills.holding(groups, title, 60, marks=self.thresholds[[0, -1]])
        lines = self._by_k(map(hills.threshold, self.thresholds), "g")
        legend = {
            "natural": NATURAL,
            f"{kind_of(self.condition)}: {case_of(self.condition)}": ADVERSARIAL,
        }
        return hills.sketch.chart(hills.draw(*groups), lines, legend=legend)

    def _roc(self) -> str:
        rates, colour = self.trial.rates(self.thresholds), self.colours[self.condition.title]
        dots = self._dots(ROC, rates["false_alarm_rate"], rates["detection_rate"], colour)
        legend = {case_of(self.condition): colour}
        return ROC.chart(roc_marks(*self.trial.energies(), colour), dots, legend=legend)

    def _curves(self, key: str, names: Iterable[str]) -> str:
        trials: dict[str, Trial] = {name: self.trials[name] for name in names}
        curves = {name: trial.rates(self.thresholds)[key] for name, trial in trials.items()}
        levels = {n: t.constants().get(f"{key}_without_detector") for n, t in trials.items()}
        dashes = [(level, "", self.colours[n]) for n, level in levels.items() if level is not None]
        legend = {name: self.colours[name] for name in trials}
        legend |= {"dashed: no detector": NEUTRAL} if dashes else {}
        if key == "error" and self.words.labelled:
            dashes.append(
                (1 - self.trial.constants()["accuracy_without_detector"], "clean", NEUTRAL)
            )
        every = np.concatenate([*curves.values(), [level for level, *_ in dashes]])
        low, high = np.nan_to_num([np.fmin.reduce(every), np.fmax.reduce(every)])
        style = "{:.2f}" if key == "auc_at_k" else "{:.0%}"
        sketch = Sketch(K_AXIS, Axis.linear(self.words.name(key), low, high, style))
        marks = [sketch.level(*each) for each in dashes]
        for name, curve in curves.items():
            marks.append(sketch.curve(K_VALUES, curve, self.colours[name]))
            marks.append(self._dots(sketch, K_VALUES, curve, self.colours[name]))
        return sketch.chart(*marks, legend=legend)

    def _dots(self, sketch: Sketch, xs: np.ndarray, ys: np.ndarray, colour: str) -> str:
        return self._by_k((sketch.dot(x, y, colour) for x, y in zip(xs, ys, strict=True)), "g")
