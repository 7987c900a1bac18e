"""How the detector is beaten, and how to read a claim that it is not."""

import pandas as pd

from les_core.attacks.catalogue import PGD, STRENGTHS
from les_core.data.everyday import EverydayChange
from les_core.detectors.calibration import is_flagged
from les_core.evaluation.intervals import rate_interval
from les_core.evaluation.results import Box
from les_core.evaluation.trial import Trial
from les_ui.figures.attacks import Race
from les_ui.figures.colours import ADVERSARIAL, DANGER, NATURAL, NEUTRAL, SERIES
from les_ui.figures.explorable import Control, Explorable, side_by_side
from les_ui.figures.images import around_grey
from les_ui.figures.sketch import Axis, Sketch, hundred_dots
from les_ui.figures.words import BOXES
from les_ui.views.lessons import stored
from les_ui.views.lessons.example import cat
from les_ui.views.lessons.figures.parts import against_threshold, choice, flow, strength
from les_ui.widgets.pictures import card, cards, picture


def saved_as_jpeg() -> Explorable:
    trials = {"no": stored.stressed(PGD[8])} | {
        f"quality {quality}": stored.stressed(PGD[8], EverydayChange(name="jpeg", amount=quality))
        for quality in (95, 75)
    }
    return against_threshold(choice("PGD8, saved as JPEG", trials, "quality 95"), trials)


def two_goals() -> Explorable:
    return _race_to_corner(with_adaptive=False)


def adaptive_path() -> Explorable:
    return _race_to_corner(with_adaptive=True)


def _race_to_corner(*, with_adaptive: bool) -> Explorable:
    def place(attack: str, eps: int) -> tuple[float, float]:
        return float(cat(attack, eps).margin), cat(attack, eps).energies[-1]

    figure, places = Explorable({"eps": strength(8)}), [place("pgd", eps) for eps in STRENGTHS]
    race = Race.holding([place("", 0), *places], stored.evaluation().threshold())

    def marks(eps: int) -> str:
        plain = race.point(place("pgd", eps), f"PGD{eps}", ADVERSARIAL, -0.7)
        return plain + race.path(cat("adaptive", eps).path) if with_adaptive else plain

    def results(eps: int) -> str:
        attacks = {"pgd": f"PGD{eps}"} | ({"adaptive": "Adaptive"} if with_adaptive else {})
        return "".join(
            flow(
                picture(around_grey(cat(attack, eps).change, 128 // eps), f"change ×{128 // eps}"),
                "→",
                card(name, _outcome(attack, eps), f"called “{cat(attack, eps).label}”"),
            )
            for attack, name in attacks.items()
        )

    chart = race.chart(race.point(place("", 0), "cat", NATURAL), figure.live(marks, "g"))
    return figure.showing(
        f'<div class="with-aside">{side_by_side(chart, figure.live(results, "div"))}</div>'
    )


def _outcome(attack: str, eps: int) -> str:
    version = cat(attack, eps)
    if version.label == cat().label:
        return "attack failed"
    caught = is_flagged(version.energies[-1], stored.evaluation().threshold())
    return "fooled and caught" if caught else "fooled and missed"


def outcomes() -> Explorable:
    boxes = Control("Attacker", list(BOXES), "black", BOXES.__getitem__, buttons=True)
    figure, threshold = (
        Explorable({"eps": strength(2), "box": boxes}),
        stored.evaluation().threshold(),
    )

    def hundred(eps: int, box: Box) -> str:
        trial = stored.trial(PGD[eps], box)
        flipped, through = (
            rows.sum() / trial.right_before.sum()
            for rows in (trial.flipped, trial.slipped_through(threshold))
        )
        shares = {
            "fooled and missed": (DANGER, through),
            "fooled and caught": (SERIES[0], flipped - through),
            "attack failed": (NEUTRAL, 1 - flipped),
        }
        keys = (
            card(f'<span style="color:{colour}">●</span> {name}', f"{share:.0%}")
            for name, (colour, share) in shares.items()
        )
        return hundred_dots(dict(shares.values())) + cards(*keys)

    return figure.showing(figure.live(hundred, "div"))


def intervals() -> Explorable:
    counts = (20, 40, 100, 200, 500, 1000, 2000, 10_000)
    figure = Explorable({"count": Control("Test images:", counts, 20, "{:,}".format)})
    across = Axis.of("true false-alarm rate", (0, 0.1, 0.2, 0.3, 0.4), "{:.0%}")
    sketch = Sketch(across, Axis("95% intervals", 0, 1))

    def bars(count: int) -> str:
        marks = []
        for height, share in ((0.75, 0), (0.45, 0.05), (0.15, 0.1)):
            hits = round(share * count)
            low, high = rate_interval(hits, count)
            marks += [
                sketch.curve([low, high], [height, height], NATURAL),
                sketch.dot(share, height, NATURAL),
                sketch.note(0, height, f"{hits:,} of {count:,} flagged: {low:.1%} to {high:.1%}"),
            ]
        return "".join(marks)

    return figure.showing(sketch.chart(figure.live(bars, "g")))


def report_card() -> pd.DataFrame:
    rows: dict[str, dict[str, str]] = {}
    for name in (stored.PAPER, stored.THOROUGH, stored.HARDENED):
        for test, (hits, total) in _tally(name).items():
            low, high = rate_interval(hits, total)
            rows.setdefault(test, {"test": test})[name] = (
                f"{hits / total:.1%} ({100 * low:.1f}–{100 * high:.1f})"
            )
    return pd.DataFrame(rows.values())


def _tally(name: str) -> dict[str, tuple[int, int]]:
    evaluation = stored.evaluation("stress", name)
    plain = stored.stressed(PGD[8], name=name)

    def flagged(trial: Trial, cell: str = "caught", rest: str = "missed") -> tuple[int, int]:
        counts = trial.counts(evaluation.threshold())
        return int(counts[cell]), int(counts[cell] + counts[rest])

    attempts = int(plain.right_before.sum())
    return {
        "PGD8 caught": flagged(plain),
        "PGD2 caught": flagged(stored.stressed(PGD[2], name=name)),
        "PGD8 + JPEG 95 caught": flagged(stored.stressed(PGD[8], stored.JPEG, name)),
        "Natural images flagged": flagged(plain, "false_alarms", "accepted"),
        "Harmless noise flagged": flagged(stored.stressed(None, stored.GRAIN, name)),
        "Adaptive attack gets through": (round(evaluation.evaded() * attempts), attempts),
    }
