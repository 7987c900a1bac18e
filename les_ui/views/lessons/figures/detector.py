"""What the detector computes, and how it is trained."""

import numpy as np

from les_core.attacks.catalogue import PGD, RANDOM_SIGNS, STRENGTHS
from les_core.base.ranking import roc_auc
from les_core.detectors.calibration import is_flagged
from les_core.evaluation.metrics import separation
from les_ui.figures.colours import ADVERSARIAL, NATURAL, SERIES
from les_ui.figures.energies import KINDS, Hills
from les_ui.figures.explorable import Control, Explorable, side_by_side
from les_ui.figures.images import full_contrast, heat
from les_ui.views.lessons import example, stored
from les_ui.views.lessons.example import cat
from les_ui.views.lessons.figures.parts import against_threshold, flow, strength
from les_ui.widgets.pictures import card, cards, picture
from les_ui.widgets.stages import replay


def one_filter() -> Explorable:
    kernels = stored.detector().layers[0][0]
    sizes = {kind: np.abs(z.astype(float)) for kind, z in example.arrays("filters").items()}
    figure = Explorable({"number": Control("Filter", range(1, len(kernels) + 1), 1)})

    def rows(number: int) -> str:
        top = np.percentile(sizes["attacked"][number - 1], 99)
        natural, attacked = (
            flow(
                picture(image.pixels, name),
                "∗",
                picture(full_contrast(kernels[number - 1]), f"filter {number}"),
                "=",
                picture(heat(size := sizes[kind][number - 1], 0, top), f"mean {size.mean():.2f}"),
            )
            for kind, name, image in (
                ("natural", "natural", cat()),
                ("attacked", "PGD8", cat("pgd", 8)),
            )
        )
        return f'<div class="pair">{natural}{attacked}</div>'

    return figure.showing(figure.live(rows, "div"))


def through_the_layers() -> Explorable:
    figure = Explorable({"eps": strength(0, (0, *STRENGTHS))})
    tops = np.percentile(cat("pgd", 8).maps.astype(float), 99, axis=(1, 2))
    threshold = stored.evaluation().threshold()

    def row(eps: int) -> str:
        version = cat("pgd", eps)
        items = [picture(version.pixels, f"called “{version.label}”")]
        for layer, (values, top) in enumerate(zip(version.maps, tops, strict=True)):
            caption = f"layer {layer + 1}: E\u00a0=\u00a0{version.energies[layer]:.2f}"
            items += ["→", picture(heat(values.astype(float), 0, top), caption)]
        flagged = is_flagged(version.energies[-1], threshold)
        verdict = card(
            f"Energy {version.energies[-1]:.2f}, threshold {threshold:.2f}",
            "Flagged" if flagged else "Not flagged",
            style="active" if flagged else "frozen",
        )
        return flow(*items) + cards(verdict)

    return figure.showing(figure.live(row, "div"))


def attacked_hills() -> Explorable:
    return against_threshold(strength(2), {eps: stored.trial(PGD[eps]) for eps in STRENGTHS})


def noisy_hills() -> Explorable:
    trials = {eps: stored.trial(RANDOM_SIGNS[eps]) for eps in STRENGTHS}
    return against_threshold(strength(4), trials, "harmless noise", SERIES[0])


def training() -> Explorable:
    return replay(stored.detector(), from_start=True)


def depth() -> Explorable:
    figure = Explorable({"eps": strength(2)})
    trials = {eps: stored.trial(PGD[eps]) for eps in STRENGTHS}
    layers = range(len(stored.detector().layers))

    def panel(layer: int) -> str:
        groups = (group for each in trials.values() for group in each.energies(layer))
        hills = Hills.holding(groups, f"Layer {layer + 1}", bins=50)
        marks = figure.live(lambda eps: hills.draw(*trials[eps].energies(layer)), "g")
        return hills.sketch.chart(marks, legend=KINDS)

    def score(layer: int) -> str:
        auc = figure.live(lambda eps: f"{trials[eps].roc_auc(layer):.3f}")
        return card(f"ROC-AUC, layer {layer + 1}", auc)

    return figure.showing(cards(*map(score, layers)), side_by_side(*map(panel, layers)))


def volume() -> Explorable:
    gains = (0.1, 0.2, 0.5, 1, 2, 5, 10)
    figure = Explorable({"gain": Control("Last layer multiplied by", gains, 1)})
    plain = stored.trial(PGD[2]).energies()
    scaled = {
        gain: (gain * plain[0].astype(float), gain * plain[1].astype(float)) for gain in gains
    }
    hills = Hills.holding((group for pair in scaled.values() for group in pair), bins=150)
    marks = figure.live(lambda gain: hills.draw(*scaled[gain]), "g")
    return figure.showing(
        hills.sketch.chart(marks, legend={"natural": NATURAL, "PGD2": ADVERSARIAL}),
        cards(
            card("Separation", figure.live(lambda gain: f"{separation(*scaled[gain]):.2f}")),
            card("ROC-AUC", figure.live(lambda gain: f"{roc_auc(*scaled[gain]):.3f}")),
        ),
    )
