"""What detectors achieve, against what they cost."""

from collections.abc import Sequence

import numpy as np

from les_ui.figures.colours import SERIES
from les_ui.figures.sketch import Axis, Sketch

Point = tuple[str, str, float, np.ndarray]  # name, family, cost, and quality with its interval


def cost_chart(points: Sequence[Point], families: Sequence[str], cost: str, quality: str) -> str:
    colours = dict(zip(families, SERIES[1::-1] + SERIES[2:], strict=False))
    _, shown, costs, figures = zip(*points, strict=True)
    sketch = Sketch(
        Axis.decades(f"{cost} (log scale)", max(min(costs), 1) / 3, max(costs) * 3),
        Axis.linear(quality, np.min(figures) - 0.01, np.max(figures) + 0.01, "{:.0%}"),
    )
    marks = (
        sketch.estimate(x, ys.tolist(), colours[family], name)
        + sketch.note(x, ys[0], name, colours[family], down=0.35)
        for name, family, x, ys in points
    )
    return sketch.chart(*marks, legend={family: colours[family] for family in shown}, height=22)
