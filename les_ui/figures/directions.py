"""Variance along the principal directions of patches, above the weight that filters put there."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from les_core.detectors.calibration import is_flagged
from les_core.evaluation.directions import Directions
from les_ui.figures.colours import ADVERSARIAL, NATURAL, NEUTRAL, SERIES
from les_ui.figures.images import data_address, full_contrast
from les_ui.figures.sketch import INK, Axis, Sketch, hinted

FILTERS = SERIES[1]
FLOOR = 0.01  # a log axis has no zero
LOUD_SHARE = 0.25  # the variance of an attack at half the ε
TOP = 500_000
PATTERN_ZOOM = 12  # an SVG viewer would blur three pixels


@dataclass(frozen=True)
class Curve:
    name: str
    variances: np.ndarray

    @property
    def drawn(self) -> np.ndarray:
        return np.asarray(self.variances.clip(min=FLOOR))


def rounded(value: float) -> str:
    """To two digits, without an exponent."""
    return f"{float(f'{value:.2g}'):,.6f}".rstrip("0").rstrip(".")


def variance_chart(
    directions: Directions,
    shares: np.ndarray,
    natural: Curve,
    change: Curve,
    references: Sequence[Curve] = (),
    height: float = 21,
    bottom: float | None = None,
) -> str:
    """Its lowest third holds each direction's pattern, and the first layer's weight on it."""
    places = np.arange(1, len(directions) + 1)
    curves = [(natural, NATURAL), (change, ADVERSARIAL), *((each, NEUTRAL) for each in references)]
    lowest = (bottom or min(curve.drawn.min() for curve, _ in curves)) / 2
    ticks = {
        tick: text for tick, text in Axis.decades("", FLOOR, TOP).ticks.items() if tick > lowest
    }
    across = Axis("direction: strongest in photos → weakest", 0.4, len(places) + 0.6)
    up = Axis("Variance (log scale)", lowest * (lowest / TOP) ** 0.5, TOP, ticks, log=True)
    sketch, under = Sketch(across, up), Sketch(across, Axis("", 0, 1))
    marks = [_excess(sketch, places, natural.drawn, change.drawn)]
    marks += [sketch.line(places, curve.drawn, colour) for curve, colour in curves[::-1]]
    for x, share, pattern in zip(places, shares, directions.patterns, strict=True):
        pixels = full_contrast(pattern).repeat(PATTERN_ZOOM, 1).repeat(PATTERN_ZOOM, 2)
        sides, figures = (
            (x - 0.43, x + 0.43),
            [f"{c.name} {c.variances[x - 1]:,.2f}" for c, _ in curves],
        )
        column = (
            f'<image {under.box(sides, (0.22, 0.32))} href="{data_address(pixels)}"/>'
            + under.shade(sides, (0, 0.2 * share / shares.max()), FILTERS, 1)
            + under.shade(sides, (0, 1), INK, 0)
        )
        marks.append(hinted(column, f"direction {x}: {', '.join(figures)}, weight {share:.1%}"))
    legend = {curve.name: colour for curve, colour in curves}
    legend[f"layer 1's weight (at most {shares.max():.0%})"] = FILTERS
    return sketch.chart(*marks, legend=legend, height=height)


def _excess(sketch: Sketch, places: np.ndarray, natural: np.ndarray, change: np.ndarray) -> str:
    """Shades where the change has more than the image. Finely, to end where the lines cross."""
    fine = np.linspace(places[0], places[-1], 10 * len(places) - 9)
    low, high = (np.exp(np.interp(fine, places, np.log(each))) for each in (natural, change))
    outline = np.concatenate([low, np.maximum(low, high)[::-1]])
    return sketch.curve(np.concatenate([fine, fine[::-1]]), outline, ADVERSARIAL, filled=True)


def variance_remark(
    directions: Directions, kernel: np.ndarray, natural: Curve, change: Curve
) -> str:
    shares, by_chance = directions.weight_shares(kernel), directions.random_shares(kernel.shape[-1])
    image, added, weak = natural.drawn, change.drawn, directions.weak
    count, louder = len(image[weak]), int((added > image).sum())
    return (
        f"Here the variance of {natural.name} spans a factor of "
        f"**{rounded(image.max() / image.min())}**, and that of {change.name} a factor of "
        f"**{rounded(added.max() / added.min())}**. The change is the louder along "
        f"**{louder} of {len(image)}** directions (shaded), and the filters put "
        f"**{shares[weak].sum():.0%}** of their weight on the {count} weakest, where random ones "
        f"would put {by_chance[weak].sum():.0%}."
    )


def depth_chart(energies: np.ndarray, threshold: float) -> str:
    """Its rows are the image, the changed image and the reference; its columns are the layers."""
    energies, layers = energies.clip(min=1e-6), np.arange(energies.shape[1])
    low, high = min(energies.min(), threshold), max(energies.max(), threshold)
    across = Axis.categories("layer", [str(layer + 1) for layer in layers])
    sketch = Sketch(across, Axis.decades("Energy", low / 1.5, high * 1.5))
    rows = zip(energies[::-1], (NEUTRAL, ADVERSARIAL, NATURAL), strict=True)
    last = layers[-1]
    return sketch.chart(
        *(sketch.line(layers, row, colour) for row, colour in rows),
        sketch.curve((last - 0.4, last + 0.4), (threshold, threshold), INK),
        legend={"threshold": INK},
        height=5,
    )


def heard_remark(
    share: float, reference: str, before: float, after: float, threshold: float
) -> str:
    """`share` is the change's variance where layer 1 listens, against the reference's."""
    is_loud, flagged = share >= LOUD_SHARE, is_flagged(after, threshold)
    turn = "and" if is_loud == flagged else "but the first layer is not the whole detector:"
    return (
        f"Where layer 1 listens, this change has **{rounded(100 * share)}%** of {reference}'s "
        f"variance, {turn} the last layer goes from {before:.2f} to **{after:.2f}**, "
        f"{'above' if flagged else 'under'} the threshold."
    )
