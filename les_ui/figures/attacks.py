"""Figures of one attacked image."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from les_ui.figures.colours import ADVERSARIAL, DANGER, NATURAL, SERIES
from les_ui.figures.energies import histogram
from les_ui.figures.explorable import side_by_side
from les_ui.figures.sketch import INK, Axis, Sketch

if TYPE_CHECKING:
    from les_core.workflows.lab import AttackResult

Place = Sequence[float]  # the margin in the attacker's model, and the energy


def marked_histogram(
    calibration: np.ndarray, threshold: float, before: float, after: float | None
) -> str:
    rules = [(threshold, "threshold", INK), (before, "original", NATURAL)]
    rules += [] if after is None else [(after, "attacked", ADVERSARIAL)]
    return histogram([calibration], "Among natural images' energies", rules, height=8.5)


def sweep_charts(results: Sequence[AttackResult], threshold: float) -> str:
    before, stops = results[0].before, range(len(results) + 1)
    epsilons = ["0", *(f"{result.attack.settings['eps']:g}" for result in results)]
    across = Axis("ε (in 1/255)", 0, stops[-1], dict(zip(stops, epsilons, strict=True)))
    readings = [before, *(result.after for result in results)]
    energies = [reading.energy for reading in readings]
    sure = Sketch(across, Axis.shares("Confidence in the original label"))
    loud = Sketch(across, Axis.linear("Energy", 0, 1.1 * max(threshold, *energies), "{:.3g}"))
    return side_by_side(
        sure.chart(sure.line(stops, [r.probabilities[before.index] for r in readings], SERIES[1])),
        loud.chart(loud.level(threshold, "threshold"), loud.line(stops, energies, ADVERSARIAL)),
    )


@dataclass(frozen=True)
class Race:
    """Margin against energy. The adaptive attack's steps are short, so margins are compressed."""

    sketch: Sketch
    threshold: float

    @classmethod
    def holding(cls, places: Sequence[Place], threshold: float, whose: str = "") -> Self:
        margins, energies = np.array([*places, (0, threshold)]).T
        left, right = np.arcsinh([min(-1, 1.5 * margins.min()), max(1, 3 * margins.max())])
        ticks = {float(np.arcsinh(tick)): f"{tick:g}" for tick in (-30, -10, -3, -1, 0, 1, 3, 10)}
        inside = {place: text for place, text in ticks.items() if left <= place <= right}
        across = Axis(f"margin{whose} (under 0, it is fooled)", left, right, inside)
        up = Axis.decades("Energy", max(energies.min(), 1e-6) / 2, energies.max() * 1.4)
        return cls(Sketch(across, up), threshold)

    def point(self, place: Place, name: str, colour: str, down: float = 1.4) -> str:
        x, y = np.arcsinh(place[0]), place[1]
        return self.sketch.dot(x, y, colour) + self.sketch.note(x, y, name, colour, down=down)

    def path(self, places: Sequence[Place] | np.ndarray) -> str:
        margins, energies = np.transpose(places)
        steps = self.sketch.curve(np.arcsinh(margins), energies, SERIES[1])
        return steps + self.point(places[-1], "adaptive", SERIES[1])

    def chart(self, *marks: str, height: float = 0) -> str:
        sketch, left, bottom = self.sketch, self.sketch.x.low, self.sketch.y.low
        return sketch.chart(
            sketch.shade((left, 0), (bottom, self.threshold), DANGER),
            sketch.note(left, bottom, "fooled and missed", DANGER),
            sketch.level(self.threshold, "threshold"),
            *marks,
            height=height,
        )
