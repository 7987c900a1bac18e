"""Where the threshold goes, and what its alarms are worth."""

from dataclasses import replace

import numpy as np

from les_core.attacks.catalogue import PGD
from les_core.detectors.calibration import DEFAULT_K, percentile_threshold
from les_core.evaluation import metrics
from les_core.evaluation.uncertainty import false_alarm_range
from les_ui.figures.colours import ADVERSARIAL, NATURAL
from les_ui.figures.energies import KINDS, ROC, Hills, roc_marks
from les_ui.figures.explorable import K_CONTROL, Control, Explorable, side_by_side
from les_ui.figures.sketch import Axis, Sketch
from les_ui.views.lessons import stored
from les_ui.views.lessons.figures.parts import strength
from les_ui.views.lessons.stored import false_alarms, flagged
from les_ui.widgets import base_rates
from les_ui.widgets.pictures import card, cards

K = replace(K_CONTROL, parameter="")
RARITY = replace(base_rates.RARITY, parameter="")
DRAWS = 60


def _moving_threshold(*, with_roc: bool) -> Explorable:
    epsilons = (1, 2, 4)
    figure = Explorable({"k": K, "eps": strength(2, epsilons)})
    trials = {eps: stored.trial(PGD[eps]) for eps in epsilons}
    hills = Hills.holding(group for each in trials.values() for group in each.energies())
    charts = [
        hills.sketch.chart(
            figure.live(lambda eps: hills.draw(*trials[eps].energies()), "g"),
            figure.live(lambda k: hills.threshold(stored.evaluation().threshold(k)), "g"),
            legend=KINDS,
        )
    ]
    readouts = [
        card("Caught", figure.live(lambda k, eps: f"{flagged(trials[eps], k):.1%}"), "", "active"),
        card("False alarms", figure.live(lambda k: f"{false_alarms(k):.1%}"), "", "frozen"),
    ]
    if with_roc:
        curve = figure.live(lambda eps: roc_marks(*trials[eps].energies()), "g")
        dot = figure.live(lambda k, eps: ROC.dot(false_alarms(k), flagged(trials[eps], k)), "g")
        charts.append(ROC.chart(curve, dot))
        readouts.append(card("ROC-AUC", figure.live(lambda eps: f"{trials[eps].roc_auc():.3f}")))
    return figure.showing(side_by_side(*charts), cards(*readouts))


def percentile() -> Explorable:
    return _moving_threshold(with_roc=False)


def roc_curve() -> Explorable:
    return _moving_threshold(with_roc=True)


def wobble() -> Explorable:
    evaluation, random = stored.evaluation(), np.random.default_rng(0)
    counts = (20, 50, 100, 200, 500, 1000)
    figure = Explorable({"count": Control("Calibration images:", counts, 200, "{:,}".format)})
    across = Axis.of("false alarms on the test images", (0, 0.05, 0.1, 0.15, 0.2, 0.25), "{:.0%}")
    sketch = Sketch(across, Axis(f"{DRAWS} thresholds for K = {DEFAULT_K:g}", 0, 1))
    natural, _ = stored.trial(PGD[4]).energies()

    def dots(count: int) -> str:
        samples = random.choice(evaluation.calibration, (DRAWS, count))
        thresholds = [percentile_threshold(sample, DEFAULT_K) for sample in samples]
        places = zip(
            metrics.flagged_rate(natural, thresholds), np.linspace(0.06, 0.82, DRAWS), strict=True
        )
        band = sketch.shade(false_alarm_range(count, DEFAULT_K), (0, 1), NATURAL)
        return band + "".join(sketch.dot(x, y, NATURAL, 0.25) for x, y in places)

    limits = figure.live(
        lambda count: "{:.1%} to {:.1%}".format(*false_alarm_range(count, DEFAULT_K))
    )
    return figure.showing(
        sketch.chart(figure.live(dots, "g"), sketch.upright(1 - DEFAULT_K / 100, "the aim")),
        cards(card("The true rate, 19 times in 20 (shaded)", limits)),
    )


def hundred_alarms() -> Explorable:
    figure, rates = Explorable({"rarity": RARITY, "k": K}), stored.base_rates(4)
    legend = (
        f'<div>Of every 100 alarms: <b style="color:{ADVERSARIAL}">● real attacks</b> '
        f'<b style="color:{NATURAL}">● natural images</b></div>'
    )
    dots = figure.live(rates.alarm_dots, "div")
    return figure.showing(legend, dots, cards(*base_rates.precision_cards(figure, rates)))


def precision_and_recall() -> Explorable:
    figure, rates = Explorable({"rarity": RARITY, "k": K}), stored.base_rates(4)
    dot = figure.live(lambda k: ROC.dot(false_alarms(k), flagged(stored.trial(PGD[4]), k)), "g")
    unmoved = ROC.chart(roc_marks(rates.natural, rates.adversarial), dot)
    return figure.showing(
        side_by_side(unmoved, base_rates.precision_recall_chart(figure, rates)),
        cards(*base_rates.precision_cards(figure, rates)),
    )


def costs() -> Explorable:
    rates = stored.base_rates(2)
    return base_rates.base_rate_figure(rates)
