"""A study's charts, from its tidy table."""

import math
from itertools import cycle

import numpy as np
import pandas as pd

from les_core.studies.findings import Part
from les_core.studies.study import Chart, rows
from les_ui.figures.colours import SERIES
from les_ui.figures.sketch import Axis, Sketch

ACROSS = {"layer": "layer", "k": "K", "widths": "widths", "data": "tested on"}


def study_chart(chart: Chart, table: pd.DataFrame, title: str) -> str:
    """Dots are means over the seeds, and whiskers reach the lowest and the highest seed."""
    # From the whole table, so that a series has one colour in all of a study's charts.
    colours = dict(zip(table[chart.series].unique(), cycle(SERIES), strict=False))
    table = rows(table, **chart.where).dropna(subset=chart.y)
    table = table.assign(x=[f"{x:g}" if isinstance(x, float) else str(x) for x in table[chart.x]])
    by_seed = table.groupby([chart.series, "x", "seed"], sort=False)[chart.y].mean()
    names, low, high = list(table["x"].unique()), by_seed.min(), by_seed.max()
    slack = 0.06 * (high - low)
    up = Axis.linear(title, low - slack, high + slack)
    sketch = Sketch(
        Axis.categories(ACROSS.get(chart.x, ""), names),
        Axis.decades(title, low / 2, high * 2) if chart.log else up,
    )
    series = by_seed.groupby(level=0, sort=False)
    shifts = np.linspace(-0.4, 0.4, len(series) + 2)[1:-1] * (not chart.joined)
    legend, marks = {}, []
    for (name, values), shift in zip(series, shifts, strict=True):
        colour = colours[name]
        stats = values.groupby(level=1, sort=False).agg(["mean", "min", "max"])
        xs, legend[str(name)] = [names.index(x) + shift for x in stats.index], colour
        marks += [sketch.curve(xs, stats["mean"], colour)] * chart.joined
        for x, (place, *ys) in zip(xs, stats.itertuples(), strict=True):
            marks.append(sketch.estimate(x, ys, colour, f"{name}, {place}"))
    return sketch.chart(*marks, legend=legend if len(legend) > 1 else None)


def part_chart(part: Part, effect: float, low: float, high: float) -> str:
    """An effect with its interval, over the shaded range in which the claim holds."""
    points = [x for x in (low, high, part.above, part.below) if math.isfinite(x)]
    slack = 0.25 * (max(points) - min(points)) or 0.1
    sketch = Sketch(Axis.linear("", min(points) - slack, max(points) + slack), Axis("", -1, 1))
    return sketch.chart(
        sketch.shade((part.above, part.below), (-1, 1), SERIES[0], 0.25),
        sketch.curve((low, high), (0, 0), SERIES[1]),
        sketch.dot(effect, 0, SERIES[1]),
        height=1.6,
    )
