"""Histograms of energy, and the curves that go with them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from les_core.detectors.les.detector import LesDetector
from les_core.detectors.les.trace import Trace
from les_core.evaluation.metrics import roc_curve
from les_ui.figures.colours import ADVERSARIAL, NATURAL, NEUTRAL, SERIES
from les_ui.figures.sketch import INK, Axis, Sketch

Rule = tuple[float, str, str]  # an upright line's energy, label and colour

KINDS = {"natural": NATURAL, "attacked": ADVERSARIAL}
ROC = Sketch(Axis.shares("false alarms"), Axis.shares("ROC curve: caught"))


@dataclass(frozen=True)
class Hills:
    """Histograms of energy, on axes that hold every group that will be drawn."""

    edges: np.ndarray
    sketch: Sketch

    @classmethod
    def holding(
        cls,
        groups: Iterable[np.ndarray],
        title: str = "Images",
        bins: int = 70,
        *,
        marks: Iterable[float] = (),
        log: bool = True,
    ) -> Self:
        groups = [np.asarray(group, np.float64) for group in groups if len(group)]
        every = np.concatenate([*groups, list(marks)])
        # A few very quiet images would stretch a log axis, so they join the first bin.
        low = min(*(np.quantile(group, 0.003, method="lower") for group in groups), *marks, np.inf)
        # A user's own scores may be negative, or lie close together.
        if log and every.min() >= 0 and every.max() > 1.5 * low:
            edges = np.geomspace(max(low, 1e-6 * every.max()) / 1.1, every.max() * 1.1, bins + 1)
            across = Axis.decades("energy (log scale)", edges[0], edges[-1])
        else:
            edges = every.min() + (np.ptp(every) or 1) * np.linspace(-0.05, 1.05, bins + 1)
            across = Axis.linear("energy", edges[0], edges[-1])
        # A strong attack makes a spike, which may not flatten the natural hill.
        peaks = [_shares(group, edges).max() for group in groups]
        return cls(edges, Sketch(across, Axis(title, 0, 1.05 * min(max(peaks), 3 * peaks[0]))))

    def draw(self, natural: np.ndarray, other: Any = (), colour: str = ADVERSARIAL) -> str:
        return "".join(
            self.sketch.steps(self.edges, _shares(group, self.edges), each)
            for group, each in ((natural, NATURAL), (other, colour))
            if len(group)
        )

    def rules(self, rules: Iterable[Rule]) -> str:
        """Each label takes a line of its own."""
        return "".join(self.sketch.upright(*rule, row=row) for row, rule in enumerate(rules))

    def threshold(self, value: float) -> str:
        flagged = self.sketch.shade((value, self.edges[-1]), (0, self.sketch.y.high), "gray")
        return flagged + self.sketch.upright(value, "threshold")


def _shares(energies: np.ndarray, edges: np.ndarray) -> np.ndarray:
    counts, _ = np.histogram(np.clip(energies, edges[0], edges[-1]), edges)
    return np.asarray(counts / len(energies))


def histogram(
    groups: Sequence[np.ndarray],
    title: str,
    rules: Sequence[Rule],
    *,
    kind: str = "attacked",
    log: bool = True,
    height: float = 0,
) -> str:
    """Of natural energies, and of those of the other kind if there are two groups."""
    bins = int(np.clip(2 * len(groups[0]) ** 0.5, 20, 60))
    hills = Hills.holding(groups, title, bins, marks=[rule[0] for rule in rules], log=log)
    legend = {"natural": NATURAL, kind: ADVERSARIAL} if len(groups) > 1 else None
    drawn = hills.draw(groups[0], groups[1] if legend else ())
    return hills.sketch.chart(drawn, hills.rules(rules), legend=legend, height=height)


def target_rules(natural_target: float, target: float) -> list[Rule]:
    return [(natural_target, "λn", NATURAL), (target, "λa", ADVERSARIAL)]


def layer_rules(detector: object, layer: int, depth: int, threshold: float) -> list[Rule]:
    """Only an LES detector has targets, and only the last layer a threshold."""
    recipe = detector.recipe if isinstance(detector, LesDetector) else None
    targets = target_rules(recipe.natural_target, recipe.layer_targets[layer]) if recipe else []
    return [*targets, (threshold, "threshold", INK)] if layer == depth - 1 else targets


def roc_marks(natural: np.ndarray, adversarial: np.ndarray, colour: str = SERIES[1]) -> str:
    chance = ROC.curve([0, 1], [0, 1], f"{NEUTRAL}66")
    return chance + ROC.curve(*roc_curve(natural, adversarial), colour)


def loss_curve(trace: Trace, steps: int, snapshots: int | None = None) -> str:
    up = Axis.linear("Held-out loss", 0, float(trace.losses.max()), "{:.2g}")
    sketch = Sketch(Axis.of("step", (0, steps), "{:,}"), up)
    curve = sketch.curve(trace.steps[:snapshots], trace.losses[:snapshots], NEUTRAL)
    return sketch.chart(curve, height=3.5)
