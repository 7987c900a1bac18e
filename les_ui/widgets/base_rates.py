"""What the alarms mean when attacks are rare, and which K costs least."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from les_core.evaluation import metrics
from les_core.evaluation.intervals import rate_intervals
from les_ui.figures.colours import ADVERSARIAL, NATURAL, NEUTRAL, SERIES
from les_ui.figures.directions import rounded
from les_ui.figures.explorable import (
    K_CONTROL,
    K_VALUES,
    Control,
    Explorable,
    k_place,
    side_by_side,
)
from les_ui.figures.sketch import INK, Axis, Sketch, hundred_dots
from les_ui.figures.tradeoffs import K_AXIS
from les_ui.widgets.pictures import card, cards

RARITIES = (2, 10, 30, 100, 300, 1000, 10_000, 100_000)
RARITY = Control("Attacks:", RARITIES, 1000, "1 in {:,}".format, parameter="rarity")
CONTROLS = {
    "rarity": RARITY,
    "miss": Control("A miss costs", [10**n for n in range(6)], 100, "{:,}".format, False, "miss"),
    "alarm": Control(
        "A false alarm costs", [10**n for n in range(4)], 1, "{:,}".format, False, "alarm"
    ),
    "k": K_CONTROL,
}
CURVE, CHEAPEST = SERIES[1], SERIES[0]
CROWD = 1_000_000


@dataclass(frozen=True, eq=False)
class BaseRates:
    """Its drawing methods take the controls of their arguments' names."""

    natural: np.ndarray  # energies
    adversarial: np.ndarray
    thresholds: np.ndarray  # at each K

    @cached_property
    def rates(self) -> np.ndarray:
        """Caught and false alarms, at each K."""
        return np.array([metrics.flagged_rate(each, self.thresholds) for each in self._groups])

    @cached_property
    def intervals(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return [
            rate_intervals((rate * len(group)).round(), len(group))
            for rate, group in zip(self.rates, self._groups, strict=True)
        ]

    @property
    def _groups(self) -> tuple[np.ndarray, np.ndarray]:
        return self.adversarial, self.natural

    def precision(self, rarity: int, k: float) -> float:
        caught, alarms = self.rates[:, k_place(k)]
        return float(metrics.precision(caught, alarms, 1 / rarity))

    def cheapest_k(self, rarity: int, miss: int, alarm: int) -> float:
        caught, alarms = self.rates
        return float(K_VALUES[metrics.cheapest(caught, alarms, 1 / rarity, miss, alarm)])

    def relative_costs(self, rarity: int, miss: int, alarm: int) -> np.ndarray:
        """At each K, as a multiple of the cost of having no detector."""
        (caught, alarms), prices = self.rates, (1 / rarity, miss, alarm)
        return np.asarray(
            metrics.expected_cost(caught, alarms, *prices) / metrics.expected_cost(0, 0, *prices)
        )

    def precision_range(self, rarity: int, k: float) -> str:
        """From the worst and the best ends of the two rates' 95% intervals."""
        caught, alarms = ([end[k_place(k)] for end in ends] for ends in self.intervals)
        low, high = metrics.precision(np.array(caught), np.array(alarms[::-1]), 1 / rarity)
        return f"{_percent(low)} to {_percent(high)}"

    def saving(self, rarity: int, miss: int, alarm: int) -> str:
        least = self.relative_costs(rarity, miss, alarm).min()
        if least >= 1:
            return "no cheaper than having no detector"
        return f"{_percent(1 - least)} cheaper than no detector"

    def alarm_dots(self, rarity: int, k: float) -> str:
        real = self.precision(rarity, k)
        return "" if np.isnan(real) else hundred_dots({ADVERSARIAL: real, NATURAL: 1 - real})

    def cost_chart(self, rarity: int, miss: int, alarm: int) -> str:
        costs = self.relative_costs(rarity, miss, alarm)
        high = 2 * max(1, costs.max())
        # A K that makes no mistake on the test images costs nothing, which a log axis lacks.
        low = min(1, costs[costs > 0].min(initial=1)) / 3
        sketch = Sketch(replace(K_AXIS, ticks={}), Axis.decades("", low, high))
        best = self.cheapest_k(rarity, miss, alarm)
        return (
            sketch.grid()
            + sketch.level(1, "no detector")
            + sketch.curve(K_VALUES, costs, CURVE)
            + sketch.dot(best, costs[k_place(best)], CHEAPEST)
        )


def precision_cards(figure: Explorable, rates: BaseRates) -> list[str]:
    def count(row: int, rarity: int, k: float) -> str:
        images = CROWD * (1 - 1 / rarity if row else 1 / rarity)
        return f"{images * rates.rates[row, k_place(k)]:,.0f}"

    return [
        card(
            "Precision: alarms that are real",
            figure.live(lambda rarity, k: _percent(rates.precision(rarity, k))),
            f"the test images allow {figure.live(rates.precision_range)}",
        ),
        card(
            "False alarms in a million images",
            figure.live(lambda rarity, k: count(1, rarity, k)),
            f"beside {figure.live(lambda rarity, k: count(0, rarity, k))} attacks caught, of "
            + figure.live(lambda rarity: f"{CROWD / rarity:,.0f}"),
        ),
    ]


def precision_recall_chart(figure: Explorable, rates: BaseRates) -> str:
    sketch = Sketch(Axis.shares("recall: attacks caught"), Axis.shares("Precision-recall curve"))
    alarms, caught = metrics.roc_curve(rates.natural, rates.adversarial)

    def curve(rarity: int) -> str:
        return sketch.curve(caught, metrics.precision(caught, alarms, 1 / rarity), CURVE)

    def dot(rarity: int, k: float) -> str:
        return sketch.dot(rates.rates[0, k_place(k)], rates.precision(rarity, k))

    even = sketch.curve(caught, metrics.precision(caught, alarms, 0.5), f"{NEUTRAL}88")
    marks = even, figure.live(curve, "g"), figure.live(dot, "g")
    return sketch.chart(*marks, legend={"this K": INK, "at 1 in 2": NEUTRAL})


def base_rate_figure(rates: BaseRates) -> Explorable:
    figure = Explorable(CONTROLS)

    def cheapest(rarity: int, miss: int, alarm: int) -> str:
        k = rates.cheapest_k(rarity, miss, alarm)
        return f"{k:g} or lower" if k == K_VALUES[0] else f"{k:g}"

    frame = Sketch(K_AXIS, Axis("Cost (no detector = 1)", 0, 1))
    costs = frame.chart(
        figure.live(rates.cost_chart, "g"),
        figure.live(lambda k: frame.upright(k), "g"),
        legend={"cheapest K": CHEAPEST},
    )
    return figure.showing(
        cards(
            *precision_cards(figure, rates),
            card("Cheapest K", figure.live(cheapest), figure.live(rates.saving)),
        ),
        side_by_side(precision_recall_chart(figure, rates), costs),
    )


def _percent(share: float) -> str:
    if np.isnan(share):
        return "no alarms"
    return f"{rounded(100 * share)}%" if 0 < share < 0.01 else f"{share:.1%}"
