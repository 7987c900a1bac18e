"""The essay's checked questions. Every answer is computed from the bundled results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from les_core.attacks.catalogue import PGD, RANDOM_SIGNS
from les_core.detectors.calibration import DEFAULT_K
from les_core.evaluation.intervals import rate_interval
from les_core.evaluation.uncertainty import false_alarm_range
from les_ui.views.lessons import example, stored
from les_ui.views.lessons.contents import TITLES
from les_ui.views.lessons.stored import GREY, HARDENED, JPEG, false_alarms, flagged, flips, trial

BANDS = ("under a third", "between a third and two thirds", "over two thirds")
TRENDS = ("it falls", "it stays the same", "it rises")

Finding = tuple[int, str]  # the right option's place, and why


@dataclass(frozen=True)
class Question:
    key: str
    chapter: str  # its title
    text: str
    options: tuple[str, ...]
    find: Callable[[], Finding]

    def answer(self) -> tuple[str, str]:
        """The right option, and why."""
        place, why = self.find()
        return self.options[place], why


QUESTIONS: dict[str, Question] = {}


def _asks(
    chapter: str, text: str, options: tuple[str, ...] = BANDS
) -> Callable[[Callable[[], Finding]], Question]:
    """The function's name is the question's key, under which answers and votes are kept."""

    def register(find: Callable[[], Finding]) -> Question:
        key = find.__name__.replace("_", "-")
        QUESTIONS[key] = Question(key, TITLES[chapter], text, options, find)
        return QUESTIONS[key]

    return register


def _band(share: float) -> int:
    return min(2, int(share * 3))


def _trend(before: float, after: float) -> int:
    return 1 if np.isclose(before, after) else 2 * int(after > before)


def _nearest(value: float, among: Sequence[float]) -> int:
    return int(np.abs(np.log(np.divide(among, value))).argmin())


@_asks(
    "adversarial",
    "Every pixel value moves by 4 of 255, up or down at random. What share of rightly classified "
    "images get a wrong label?",
)
def noise_flips() -> Finding:
    share = flips(RANDOM_SIGNS[4])
    return _band(share), f"Random changes of this size flip {share:.0%} of the labels."


@_asks(
    "adversarial",
    "Again no value moves by more than 4 of 255, but now the classifier's gradient chooses up or "
    "down. What share of the labels flip?",
)
def attack_flips() -> Finding:
    share, noise = flips(PGD[4], "white"), flips(RANDOM_SIGNS[4])
    return _band(share), f"PGD4 flips {share:.0%}, where random changes flipped {noise:.0%}."


@_asks(
    "adversarial",
    "An attacker makes PGD8 images on a network of their own, and sends them to our classifier, "
    "which they have never seen. What share of its labels flip?",
)
def transfer_flips() -> Finding:
    black, white = flips(PGD[8]), flips(PGD[8], "white")
    return _band(black), f"They flip {black:.0%}. With our classifier in hand it is {white:.0%}."


@_asks(
    "energy",
    "The detector was trained against PGD8. What share of black-box PGD2 images, whose budget is "
    "a quarter of that, does it flag?",
)
def faint_caught() -> Finding:
    faint, strong = flagged(trial(PGD[2])), flagged(trial(PGD[8]))
    return _band(faint), f"It flags {faint:.0%} of black-box PGD2, and {strong:.0%} of PGD8."


@_asks(
    "energy",
    "The detector learnt from natural and attacked images, never from noise. What share of images "
    "with harmless ±4 noise does it flag?",
)
def noise_flagged() -> Finding:
    share, harm = flagged(trial(RANDOM_SIGNS[4])), flips(RANDOM_SIGNS[4])
    return _band(share), f"It flags {share:.0%} of them, though the noise flips {harm:.0%}."


@_asks(
    "layers",
    "Against which attack do the detector's second and third layers add the most ROC-AUC?",
    ("PGD2, a faint attack", "PGD8, a middling one", "PGD16, a strong one"),
)
def depth_helps() -> Finding:
    aucs = {eps: [trial(PGD[eps]).roc_auc(layer) for layer in (0, -1)] for eps in (2, 8, 16)}
    moves = (f"{first:.3f} to {last:.3f} on PGD{eps}" for eps, (first, last) in aucs.items())
    why = f"From the first layer to the last, ROC-AUC goes from {'; '.join(moves)}."
    return int(np.diff(list(aucs.values())).argmax()), why


@_asks(
    "layers",
    "We multiply the last layer's weights and biases by ten, so every energy is ten times as "
    "large. Which measure improves?",
    ("neither", "separation alone", "ROC-AUC alone", "both"),
)
def louder_layer() -> Finding:
    plain = trial(PGD[2])
    loud = replace(plain, natural=10.0 * plain.natural, attacked=10.0 * plain.attacked)
    gaps, aucs = (plain.separation(), loud.separation()), (plain.roc_auc(), loud.roc_auc())
    return (_trend(*gaps) == 2) + 2 * (_trend(*aucs) == 2), (
        f"On PGD2, separation goes from {gaps[0]:.2f} to {gaps[1]:.2f}, and ROC-AUC from "
        f"{aucs[0]:.3f} to {aucs[1]:.3f}. No image has changed places with another."
    )


@_asks(
    "why",
    "A 3×3 colour patch can vary in 27 independent directions. In photos, what share of all the "
    "variance lies along the strongest one alone?",
)
def strongest_direction() -> Finding:
    shares = example.variance_shares()
    weak = shares[example.directions().weak]
    return _band(shares[0]), (
        f"It holds {shares[0]:.0%}. The {len(weak)} weakest hold {weak.sum():.3%} between them."
    )


@_asks(
    "why",
    "A grey attack moves the red, green and blue of each pixel together. What share of grey PGD8 "
    "images does the detector flag?",
)
def grey_caught() -> Finding:
    grey = stored.stressed(GREY)
    return _band(flagged(grey)), (
        f"It flags {flagged(grey):.1%} of them, beside {false_alarms():.1%} of natural images. "
        f"The attack still flips {grey.constants()['attack_success']:.0%} of the labels."
    )


@_asks("choosing-k", "We lower K from 95 to 80. What happens to ROC-AUC on black-box PGD2?", TRENDS)
def auc_and_k() -> Finding:
    faint = trial(PGD[2])
    return TRENDS.index("it stays the same"), (
        f"ROC-AUC uses no threshold, so it stays at {faint.roc_auc():.3f}. The share caught goes "
        f"from {flagged(faint):.0%} to {flagged(faint, 80):.0%}, and false alarms from "
        f"{false_alarms():.1%} to {false_alarms(80):.1%}."
    )


@_asks(
    "choosing-k",
    "We set the threshold for K = 95 from 200 natural images. Between which limits will the true "
    "false-alarm rate lie, 19 times in 20?",
    ("4.9% and 5.1%", "about 4% and 6%", "about 3% and 9%"),
)
def threshold_wobble() -> Finding:
    low, high = false_alarm_range(200, DEFAULT_K)
    return _nearest(high - low, (0.002, 0.02, 0.06)), (
        f"It lies between {low:.1%} and {high:.1%}: the threshold rests on the ten or so loudest "
        "of the 200."
    )


@_asks(
    "base-rates",
    "One image in 1,000 is attacked with PGD4, and K is 95. An alarm rings. What is the chance "
    "that it is a real attack?",
    ("about 95%", "about 50%", "about 2%"),
)
def alarm_is_real() -> Finding:
    caught = flagged(trial(PGD[4]))
    precision = stored.base_rates(4).precision(1000, DEFAULT_K)
    return _nearest(precision, (0.95, 0.5, 0.02)), (
        f"It is {precision:.1%}. The detector catches {caught:.0%} of a very few attacks, and "
        f"flags {false_alarms():.1%} of very many natural images."
    )


@_asks(
    "base-rates",
    "A missed PGD2 attack costs 100 times as much as a false alarm. Attacks go from 1 image in 10 "
    "to 1 in 1,000. What happens to the cheapest K?",
    TRENDS,
)
def cheapest_moves() -> Finding:
    common, rare = (stored.base_rates(2).cheapest_k(rarity, 100, 1) for rarity in (10, 1000))
    return _trend(common, rare), (
        f"It goes from {common:g} to {rare:g}. With fewer attacks to miss, false alarms make up "
        "more of the bill."
    )


@_asks(
    "breaking",
    "An attacker makes PGD8 images, and saves them as JPEG files of quality 95. What share does "
    "the detector flag?",
)
def jpeg_caught() -> Finding:
    plain, saved = stored.stressed(PGD[8]), stored.stressed(PGD[8], JPEG)
    return _band(flagged(saved)), (
        f"It flags {flagged(saved):.1%}, against {flagged(plain):.0%} before saving. The saved "
        f"images still flip {saved.constants()['attack_success']:.0%} of the labels."
    )


@_asks(
    "breaking",
    "An attacker has the classifier and the detector, and ε = 8. How often can they fool the one "
    "and pass the other?",
)
def adaptive_passes() -> Finding:
    through = stored.evaluation("stress").evaded()
    return _band(through), (
        f"They do both on {through:.0%} of the rightly classified test images, while "
        f"{flagged(trial(PGD[8], 'white')):.0%} of plain PGD8 is caught."
    )


@_asks(
    "judging",
    "A report says that a detector catches most black-box PGD2 images. What share of those "
    "attacks flip a label in the first place?",
)
def attacks_that_work() -> Finding:
    black, white = flips(PGD[2]), flips(PGD[2], "white")
    return _band(black), f"They flip {black:.0%} of the labels. In white box it is {white:.0%}."


@_asks(
    "judging",
    "A detector is tried on 20 natural images, and flags none. How high could its true "
    "false-alarm rate plausibly be?",
    ("about 1%", "about 5%", "about 17%"),
)
def none_of_twenty() -> Finding:
    _, high = rate_interval(0, 20)
    return _nearest(high, (0.01, 0.05, 0.17)), (
        f"The 95% interval for 0 of 20 reaches {high:.1%}. For 0 of 1,000 it reaches "
        f"{rate_interval(0, 1000)[1]:.1%}."
    )


@_asks(
    "judging",
    "A hardened detector is trained on JPEG copies and on harmless noise too. How often does an "
    "attacker who has it, and the classifier, get through at ε = 8?",
)
def hardened_passes() -> Finding:
    through = stored.evaluation("stress", HARDENED).evaded()
    saved = flagged(stored.stressed(PGD[8], JPEG, HARDENED), name=HARDENED)
    return _band(through), (
        f"They get through on {through:.0%} of the images, although it catches {saved:.0%} of "
        "attacks saved as JPEG."
    )
