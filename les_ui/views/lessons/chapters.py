"""A chapter's file. Its texts are templates, so that every figure in them is computed."""

import tomllib
from functools import cache
from typing import Any

import jinja2
import numpy as np

from les_core.attacks.catalogue import PGD, RANDOM_SIGNS
from les_core.base.storage import Value
from les_core.base.workspace import ASSETS
from les_core.detectors.les.presets import preset
from les_core.evaluation.intervals import rate_interval
from les_ui.figures.directions import rounded
from les_ui.views.lessons import example, stored
from les_ui.views.lessons.contents import TITLES

FOLDER = ASSETS / "lessons"


class Claiming(Value):
    # What its sentences take for granted, as expressions that the tests evaluate.
    holds: tuple[str, ...] = ()


class Section(Claiming):
    heading: str
    text: str
    notes: tuple[str, ...] = ()  # stand for the text on a projector
    formula: str = ""
    code: str = ""  # file:function in les_core, which computes the formula
    question: str = ""  # what follows stays hidden until it is answered
    figure: str
    point: str  # what to look at
    shows: str  # the detector, the images and the box
    after: str = ""
    replays: bool = False  # offers the training of the filters, which takes a model


class Exercise(Claiming):
    task: str
    answer: str


class Try(Value):
    page: str
    label: str
    link: dict[str, str] = {}  # noqa: RUF012


class Source(Value):
    title: str
    by: str
    url: str
    note: str


class Chapter(Claiming):
    key: str
    goal: str
    sections: tuple[Section, ...]
    exercise: Exercise
    tries: tuple[Try, ...]
    reading: tuple[Source, ...]

    @property
    def title(self) -> str:
        return TITLES[self.key]

    @property
    def number(self) -> int:
        return list(TITLES).index(self.key) + 1


def _added(attack: str) -> np.ndarray:
    return example.directions().variance_of(example.cat(attack, 8).change)


TEMPLATES = jinja2.Environment(undefined=jinja2.StrictUndefined)
TEMPLATES.filters |= {"percent": "{:.0%}".format, "whole": "{:,.0f}".format, "rounded": rounded}
TEMPLATES.globals |= vars(example) | vars(stored)
TEMPLATES.globals |= {
    "PGD": PGD,
    "preset": preset,
    "NOISE": RANDOM_SIGNS,
    "rate_interval": rate_interval,
    "added": _added,
}


@cache
def chapter(key: str) -> Chapter:
    content = tomllib.loads((FOLDER / f"{key}.toml").read_text("utf-8"))
    return Chapter(key=key, **_filled(content))


def _filled(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: each if name == "formula" else _filled(each) for name, each in value.items()}
    if isinstance(value, list):
        return tuple(map(_filled, value))
    is_template = isinstance(value, str) and "{" in value
    return TEMPLATES.from_string(value).render() if is_template else value
