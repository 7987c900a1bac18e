"""What the essay's figures share."""

from collections.abc import Iterable, Mapping
from typing import Any

from les_core.attacks.catalogue import STRENGTHS
from les_core.evaluation.trial import Trial
from les_ui.figures.colours import ADVERSARIAL, NATURAL
from les_ui.figures.energies import Hills
from les_ui.figures.explorable import Control, Explorable
from les_ui.views.lessons import stored
from les_ui.widgets.pictures import card, cards


def strength(start: int, values: Iterable[int] = STRENGTHS) -> Control:
    return Control("Budget ε =", list(values), start)


def choice(label: str, names: Iterable[str], start: str) -> Control:
    return Control(label, list(names), start, str, buttons=True)


def flow(*items: str) -> str:
    """Blocks, with a sign between each two."""
    parts = (f"<i>{item}</i>" if place % 2 else item for place, item in enumerate(items))
    return f'<div class="pictures flow">{"".join(parts)}</div>'


def against_threshold(
    control: Control, trials: Mapping[Any, Trial], kind: str = "attacked", colour: str = ADVERSARIAL
) -> Explorable:
    """`trials` has one for each of the control's values; `kind` is what the legend calls them."""
    figure = Explorable({"chosen": control})
    hills = Hills.holding(group for each in trials.values() for group in each.energies())

    def readout(chosen: object) -> str:
        trial = trials[chosen]
        return cards(
            card(f"Flagged, {kind}", f"{stored.flagged(trial):.1%}", style="active"),
            card("Flagged, natural", f"{stored.false_alarms():.1%}", style="frozen"),
            card("Labels flipped", f"{trial.constants()['attack_success']:.0%}"),
        )

    chart = hills.sketch.chart(
        figure.live(lambda chosen: hills.draw(*trials[chosen].energies(), colour), "g"),
        hills.threshold(stored.evaluation().threshold()),
        legend={"natural": NATURAL, kind: colour},
    )
    return figure.showing(chart, figure.live(readout, "div"))
