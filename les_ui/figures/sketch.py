"""Small charts as SVG text, light enough to draw one for every position of a slider.

Places are percentages and sizes are in em, so a chart fills any box and its type follows the page.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

STYLE = Path(__file__).with_name("sketch.css").read_text("utf-8")
INK = "currentColor"
RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
GRAIN = 1000  # a curve's corners lie on a grid of so many steps a side

Span = tuple[float, float]


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Mapping[float, str] = field(default_factory=dict)
    log: bool = False
    slanted: bool = False  # its ticks, which would not fit side by side

    @classmethod
    def of(
        cls, title: str, ticks: Sequence[float], style: str = "{:g}", *, log: bool = False
    ) -> Self:
        """From its first tick to its last."""
        return cls(title, ticks[0], ticks[-1], {tick: style.format(tick) for tick in ticks}, log)

    @classmethod
    def linear(cls, title: str, low: float, high: float, style: str = "{:.12g}") -> Self:
        """With a few ticks at round numbers."""
        low, high = (low, high) if high > low else (low - 0.5, low + 0.5)
        unit = 10 ** np.floor(np.log10((high - low) / 2))
        step = next(unit * n for n in (1, 2, 5, 10) if (high - low) / (unit * n) <= 4)
        ticks = np.arange(np.ceil(low / step), np.floor(high / step + 1e-9) + 1) * step + 0.0
        return cls(title, low, high, {tick: style.format(tick) for tick in ticks.tolist()})

    @classmethod
    def categories(cls, title: str, names: Sequence[str]) -> Self:
        """The first lies at 0, the second at 1, and so on."""
        is_crowded = len(names) * (1 + max(map(len, names))) > 42
        return cls(title, -0.5, len(names) - 0.5, dict(enumerate(names)), slanted=is_crowded)

    @classmethod
    def shares(cls, title: str) -> Self:
        return cls.of(title, (0, 0.5, 1), "{:.0%}")

    @classmethod
    def decades(cls, title: str, low: float, high: float) -> Self:
        """A log axis with no more ticks than a phone has room for."""
        span = np.log10(high / low)
        powers = range(-12, 13, max(1, round(span / 4)))
        steps = (1, 2, 5) if span < 1.3 else (1, 3) if span < 3 else (1,)
        ticks = (step * 10.0**power for power in powers for step in steps)
        inside = {tick: _short(tick) for tick in ticks if low <= tick <= high}
        return cls(title, low, high, inside, log=True)

    def place(self, values: ArrayLike) -> np.ndarray:
        """From 0 to 1. What lies beyond an end is drawn at it."""
        scale = np.log if self.log else np.asarray
        low, high = scale(self.low), scale(self.high)
        return np.asarray((scale(np.clip(values, self.low, self.high)) - low) / (high - low))


@dataclass(frozen=True)
class Sketch:
    x: Axis
    y: Axis

    def chart(self, *marks: str, legend: Mapping[str, str] | None = None, height: float = 0) -> str:
        """`legend` gives each name's colour. The height is in rem, or else the page's own."""
        below = 2.6 + self.x.slanted * 0.3 * max(map(len, self.x.ticks.values()), default=0)
        style = f' style="--below:{below:.1f}em;{f"--plot-height:{height}rem" * bool(height)}"'
        keys = (f'<b style="color:{c}">{escape(name)}</b>' for name, c in (legend or {}).items())
        return (
            f'<div class="sketch"{style}><div class="legend"><span>{escape(self.y.title)}</span>'
            f'{"".join(keys)}</div><div class="plot"><svg role="img" fill="{INK}" '
            f'aria-label="{escape(self.y.title)} against {escape(self.x.title)}">{self.grid()}'
            f'<text x="50%" y="100%" dy="{below:.1f}em" text-anchor="middle">'
            f"{escape(self.x.title)}</text>"
            f'<line x2="100%" y1="100%" y2="100%" stroke="{INK}" opacity=".5"/>'
            f"{''.join(marks)}</svg></div></div>"
        )

    def grid(self) -> str:
        turn = '"end" transform="rotate(-35)"' if self.x.slanted else '"middle"'
        across = (
            f'<svg x="{self._x(tick)}" y="100%" overflow="visible">'
            f'<text dy="1.3em" text-anchor={turn}>{escape(text)}</text></svg>'
            for tick, text in self.x.ticks.items()
        )
        upwards = (
            f'<line x2="100%" y1="{(y := self._y(tick))}" y2="{y}" stroke="{INK}" opacity=".15"/>'
            f'<text y="{y}" dx="-.4em" dy=".35em" text-anchor="end">{text}</text>'
            for tick, text in self.y.ticks.items()
        )
        return "".join((*across, *upwards))

    def curve(self, xs: ArrayLike, ys: ArrayLike, colour: str, *, filled: bool = False) -> str:
        """Points that are NaN are left out."""
        points = np.column_stack([self.x.place(xs), 1 - self.y.place(ys)])
        corners = _corners((points[~np.isnan(points).any(1)] * GRAIN).round().astype(int))
        return (
            f'<svg viewBox="0 0 {GRAIN} {GRAIN}" preserveAspectRatio="none" overflow="visible">'
            f'<polyline points="{" ".join(map(str, corners.ravel()))}" stroke="{colour}" '
            f'fill="{colour if filled else "none"}" fill-opacity=".35" stroke-linejoin="round" '
            f'stroke-width="{0.1 if filled else 0.2}em" vector-effect="non-scaling-stroke"/></svg>'
        )

    def line(self, xs: ArrayLike, ys: ArrayLike, colour: str) -> str:
        """A curve with a dot at each point."""
        points = zip(np.ravel(xs), np.ravel(ys), strict=True)
        return self.curve(xs, ys, colour) + "".join(self.dot(*p, colour, 0.25) for p in points)

    def steps(self, edges: np.ndarray, heights: np.ndarray, colour: str) -> str:
        """A histogram."""
        outline = np.pad(np.repeat(heights, 2), 1, constant_values=self.y.low)
        return self.curve(np.repeat(edges, 2), outline, colour, filled=True)

    def dot(self, x: float, y: float, colour: str = INK, radius: float = 0.45) -> str:
        if np.isnan(x + y):
            return ""
        return f'<circle cx="{self._x(x)}" cy="{self._y(y)}" r="{radius}em" fill="{colour}"/>'

    def estimate(self, x: float, ys: Sequence[float], colour: str, name: str) -> str:
        """A dot with whiskers, from a value, its low end and its high end."""
        ends = f'x1="{self._x(x)}" x2="{self._x(x)}" y1="{self._y(ys[1])}" y2="{self._y(ys[2])}"'
        marks = f'<line {ends} stroke="{colour}"/>{self.dot(x, ys[0], colour, 0.3)}'
        return hinted(marks, "{}: {:.4g} ({:.4g} to {:.4g})".format(name, *ys))

    def note(self, x: float, y: float, text: str, colour: str = INK, *, down: float = -0.7) -> str:
        """Beside a point, on the side that has more room, and `down` lines under it."""
        side = 'dx="-.4em" text-anchor="end"' if self.x.place(x) > 0.6 else 'dx=".4em"'
        return (
            f'<text x="{self._x(x)}" y="{self._y(y)}" dy="{down}em" {side} fill="{colour}" '
            f'font-weight="600">{escape(text)}</text>'
        )

    def upright(self, x: float, text: str = "", colour: str = INK, *, row: int = 0) -> str:
        line = _dashed(f'x1="{self._x(x)}" x2="{self._x(x)}" y2="100%"', colour)
        return line + (text and self.note(x, self.y.high, text, colour, down=1 + 1.25 * row))

    def level(self, y: float, text: str = "", colour: str = INK) -> str:
        line = _dashed(f'x2="100%" y1="{self._y(y)}" y2="{self._y(y)}"', colour)
        return line + (text and self.note(self.x.low, y, text, colour, down=-0.35))

    def shade(self, xs: Span, ys: Span, colour: str, opacity: float = 0.14) -> str:
        return f'<rect {self.box(xs, ys)} fill="{colour}" opacity="{opacity}"/>'

    def box(self, xs: Span, ys: Span) -> str:
        width, height = np.ptp(self.x.place(xs)), np.ptp(self.y.place(ys))
        return (
            f'x="{self._x(xs[0])}" y="{self._y(ys[1])}" width="{width:.1%}" height="{height:.1%}"'
        )

    def _x(self, value: float) -> str:
        return f"{self.x.place(value):.1%}"

    def _y(self, value: float) -> str:
        return f"{1 - self.y.place(value):.1%}"


def hinted(marks: str, hint: str) -> str:
    """The hint shows under the pointer."""
    return f"<g><title>{escape(hint)}</title>{marks}</g>"


def hundred_dots(shares: Mapping[str, float], columns: int = 20) -> str:
    """`shares` gives each colour's share. A dot is a dash of no length, with round ends."""
    ends = np.round(100 * np.cumsum([0, *shares.values()])).astype(int)
    paths = []
    for colour, start, end in zip(shares, ends, ends[1:], strict=False):
        rows = (
            f"M{first - row} {row // columns}h{last - first - 0.9:g}"
            for row in range(0, 100, columns)
            if (first := max(start, row)) < (last := min(end, row + columns))
        )
        paths.append(f'<path d="{"".join(rows)}" stroke="{colour}"/>')
    return (
        f'<svg class="hundred" viewBox="-.5 -.5 {columns} {100 // columns}" stroke-width=".8" '
        f'stroke-linecap="round" stroke-dasharray="0 1">{"".join(paths)}</svg>'
    )


def _short(tick: float) -> str:
    if 0.001 <= tick <= 1000:
        return f"{tick:g}"
    digit, power = f"{tick:.0e}".split("e")
    return f"{digit}·10{str(int(power)).translate(RAISED)}".removeprefix("1·")


def _dashed(ends: str, colour: str) -> str:
    return f'<line {ends} stroke="{colour}" stroke-width=".12em" stroke-dasharray=".4em .3em"/>'


def _corners(points: np.ndarray) -> np.ndarray:
    """Without the points that repeat the one before, or lie on a straight stretch."""
    if len(points) < 3:
        return points
    points = points[np.append(True, np.diff(points, axis=0).any(1))]
    moves = np.diff(points, axis=0)
    before, after = moves[:-1], moves[1:]
    in_line = before[:, 0] * after[:, 1] == before[:, 1] * after[:, 0]
    return np.delete(points, 1 + np.flatnonzero(in_line & ((before * after).sum(1) > 0)), 0)
