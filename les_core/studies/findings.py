"""From a study's measurements to an effect, an interval and a verdict for each part of a claim."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from les_core.evaluation.intervals import TAIL
from les_core.studies.study import Study, rows

HOLDS, FAILS, OPEN = "holds", "does not hold", "inconclusive"
# The smallest differences that count. They are stated here, before any interval is computed.
SOME_AUC, SOME_RATE, SOME_SEPARATION = 0.005, 0.01, 0.05
VERDICT_RULE = (
    "A part holds if its whole 95% interval, over seeds and test images, lies within its margin, "
    "and does not hold if it lies wholly outside. Otherwise it is inconclusive."
)


@dataclass(frozen=True)
class Evidence:
    """A figure comes as a vector: as measured, without each seed, then on resampled images."""

    table: pd.DataFrame  # its `draws` column has each figure on each resampling
    seeds: Sequence[int]
    draw_count: int

    def mean(self, figure: str, **wanted: Any) -> np.ndarray:
        chosen = rows(self.table, **wanted).dropna(subset=figure)
        values = chosen[figure]
        draws = [
            own.get(figure, [value] * self.draw_count)
            for own, value in zip(chosen["draws"], values, strict=True)
        ]
        without = [values[chosen["seed"] != seed].mean() for seed in self.seeds]
        resampled = pd.DataFrame(draws, columns=range(self.draw_count), dtype=float).mean()
        return np.array([values.mean(), *without, *resampled])

    def each(self, figure: str, by: str | list[str] = "variant", **wanted: Any) -> np.ndarray:
        """One such vector for each group, in the table's order."""
        groups = rows(self.table, **wanted)[[by] if isinstance(by, str) else by].drop_duplicates()
        return np.array(
            [self.mean(figure, **wanted | group) for group in groups.to_dict("records")]
        )


@dataclass(frozen=True)
class Part:
    claim: str  # a clause, as is its denial
    denial: str
    measure: str  # what the effect is
    effect: Callable[[Evidence], np.ndarray]
    above: float = -math.inf
    below: float = math.inf

    @property
    def margin(self) -> str:
        if math.isfinite(self.above + self.below):
            return f"{self.above:g} to {self.below:g}"
        return f"above {self.above:g}" if math.isfinite(self.above) else f"below {self.below:g}"

    def verdict(self, low: float, high: float) -> str:
        if self.above < low and high < self.below:
            return HOLDS
        return FAILS if high < self.above or low > self.below else OPEN


def interval(effects: np.ndarray, seeds: int) -> tuple[float, float]:
    """The seeds' jackknife variance and the images' bootstrap one, with Welch's degrees."""
    between, within = (seeds - 1) * effects[1 : 1 + seeds].var(), effects[1 + seeds :].var(ddof=1)
    degrees = (seeds - 1) * ((between + within) / between) ** 2 if between > 1e-30 else math.inf
    reach = stdtrit(min(degrees, 1e6), 1 - TAIL) * math.sqrt(between + within)
    return float(effects[0] - reach), float(effects[0] + reach)


def measure_parts(study: Study, table: pd.DataFrame, draw_count: int) -> pd.DataFrame:
    """One row a part. Claims are tested on the paper's recipe only."""
    evidence = Evidence(rows(table, recipe="paper"), sorted(set(table["seed"])), draw_count)

    def row(part: Part) -> dict[str, Any]:
        effects = part.effect(evidence)
        low, high = interval(effects, len(evidence.seeds))
        return {"part": part.claim, "measure": part.measure, "margin": part.margin} | {
            "effect": effects[0],
            "effect_low": low,
            "effect_high": high,
            "verdict": part.verdict(low, high),
        }

    return pd.DataFrame(map(row, study.parts))


@dataclass(frozen=True)
class Finding:
    verdicts: Mapping[Part, str]

    @classmethod
    def of(cls, study: Study, parts: pd.DataFrame) -> Finding:
        return cls(dict(zip(study.parts, parts["verdict"], strict=True)))

    @property
    def word(self) -> str:
        found = set(self.verdicts.values())
        if len(found) == 1:
            return found.pop()
        return "partly" if HOLDS in found else FAILS

    @property
    def tally(self) -> str:
        found = list(self.verdicts.values())
        others = (
            f"{found.count(word)} {name}"
            for word, name in ((FAILS, "not"), (OPEN, "open"))
            if word in found
        )
        return ", ".join([f"{found.count(HOLDS)} of {len(found)} parts hold", *others])

    @property
    def sentence(self) -> str:
        def clauses(verdict: str) -> str:
            *first, last = [
                part.denial if verdict == FAILS else part.claim
                for part, own in self.verdicts.items()
                if own == verdict
            ] or [""]
            again = "whether " * (verdict == OPEN)
            return f", {again}".join(first) + f", and {again}" * bool(first) + last

        held, failed, undecided = map(clauses, (HOLDS, FAILS, OPEN))
        decided = "; but ".join(filter(None, (held, failed)))
        text = "; ".join(filter(None, (decided, undecided and f"it is open whether {undecided}")))
        return f"{text[0].upper()}{text[1:]}."
