"""What an attack does to an image and to its label."""

import numpy as np

from les_core.attacks.catalogue import PGD, RANDOM_SIGNS, STRENGTHS
from les_ui.figures.colours import ADVERSARIAL, NEUTRAL, SERIES
from les_ui.figures.explorable import Explorable
from les_ui.figures.images import around_grey
from les_ui.figures.sketch import Axis, Sketch
from les_ui.views.lessons.example import Version, cat
from les_ui.views.lessons.figures.parts import flow, strength
from les_ui.views.lessons.stored import flips
from les_ui.widgets.pictures import bars, picture


def channels() -> str:
    pixels = cat().pixels
    planes = (
        picture(pixels * np.eye(3, dtype=np.uint8)[index, :, None, None], name)
        for index, name in enumerate(("red", "green", "blue"))
    )
    red, green, blue = planes
    scores = f"<div>{bars(cat().top(4), 'natural')}<figcaption>the classifier</figcaption></div>"
    return flow(red, "+", green, "+", blue, "=", picture(pixels, "image"), "→", scores)


def _twins(attack: str, name: str) -> Explorable:
    figure = Explorable({"eps": strength(4)})

    def judged(version: Version, caption: str) -> str:
        kind = "natural" if version.label == cat().label else "adversarial"
        return picture(version.pixels, caption) + bars(version.top(2), kind)

    def change(eps: int) -> str:
        gain = 128 // eps
        return picture(around_grey(cat(attack, eps).change, gain), f"{name}, shown ×{gain}")

    after = figure.live(lambda eps: judged(cat(attack, eps), "the result"), "div")
    before = f"<div>{judged(cat(), 'the original')}</div>"
    return figure.showing(flow(before, "+", figure.live(change, "div"), "=", after))


def noisy_twin() -> Explorable:
    return _twins("noise", "random noise")


def attacked_twin() -> Explorable:
    return _twins("pgd", "PGD's change")


def flips_by_strength() -> Explorable:
    sketch = Sketch(Axis.of("ε", STRENGTHS, log=True), Axis.shares("Labels flipped"))
    curves = {
        "white box": ([flips(PGD[eps], "white") for eps in STRENGTHS], ADVERSARIAL),
        "black box": ([flips(PGD[eps]) for eps in STRENGTHS], SERIES[1]),
        "random noise": ([flips(RANDOM_SIGNS[eps]) for eps in STRENGTHS], NEUTRAL),
    }
    figure = Explorable({"eps": strength(8)})

    def readings(eps: int) -> str:
        points = ((shares[STRENGTHS.index(eps)], colour) for shares, colour in curves.values())
        return "".join(
            sketch.dot(eps, share, colour)
            + sketch.note(eps, share, f"{share:.0%}", colour, down=-0.5)
            for share, colour in points
        )

    lines = (sketch.curve(STRENGTHS, *curve) for curve in curves.values())
    legend = {name: colour for name, (_, colour) in curves.items()}
    return figure.showing(sketch.chart(*lines, figure.live(readings, "g"), legend=legend))
