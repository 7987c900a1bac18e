"""Where photos and attacks have their variance."""

from les_ui.figures.colours import NEUTRAL, SERIES
from les_ui.figures.directions import Curve, rounded, variance_chart
from les_ui.figures.images import full_contrast
from les_ui.figures.sketch import Axis, Sketch
from les_ui.views.lessons import example, stored
from les_ui.widgets.pictures import picture


def patterns() -> str:
    shown = (
        picture(full_contrast(pattern), f"{rounded(100 * share)}%")
        for pattern, share in zip(
            example.directions().patterns, example.variance_shares(), strict=True
        )
    )
    return f'<div class="pictures patterns">{"".join(shown)}</div>'


def _variances(attack: str, name: str) -> str:
    directions = example.directions()
    return variance_chart(
        directions,
        directions.weight_shares(stored.detector().layers[0][0]),
        Curve("photos", directions.variances),
        Curve(f"{name}'s change", directions.variance_of(example.cat(attack, 8).change)),
        height=18.5,
    )


def variances() -> str:
    return _variances("pgd", "PGD8")


def grey_variances() -> str:
    return _variances("grey-pgd", "grey PGD8")


def race() -> str:
    runs, colours = example.arrays("race"), {"whitened": SERIES[1], "plain": NEUTRAL}
    last = runs["plain"][-1, 0]
    sketch = Sketch(
        Axis.of("training step", (0, last / 2, last)),
        Axis("ROC-AUC of layer 1", 0.4, 1, {0.5: "0.5", 0.75: "0.75", 1: "1"}),
    )
    marks = (
        sketch.curve(runs[name][:, 0], runs[name][:, 1], colour)
        + sketch.note(last, runs[name][-1, 1], f"{runs[name][-1, 1]:.2f}", colour, down=1.2)
        for name, colour in colours.items()
    )
    return sketch.chart(*marks, legend=colours)
