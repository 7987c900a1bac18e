"""A figure that follows its controls during the drag. Python draws every state beforehand."""

import inspect
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from les_core.detectors.calibration import DEFAULT_K

K_VALUES = np.arange(50, 100.5, 0.5)


@dataclass(frozen=True)
class Control:
    label: str
    values: Sequence[Any]
    start: Any
    caption: Callable[[Any], str] = "{:g}".format
    buttons: bool = False  # instead of a slider
    parameter: str = ""  # under this name, the address carries its value, which must be a number
    plays: bool = False


K_CONTROL = Control("K =", K_VALUES.tolist(), DEFAULT_K, parameter="k")


@dataclass
class Explorable:
    controls: Mapping[str, Control]
    body: str = ""
    parts: list[dict[str, Any]] = field(default_factory=list)

    def live(self, draw: Callable[..., str], tag: str = "span") -> str:
        """An element for the body. `draw` fills it, from the controls that its arguments name.

        Inside a chart, the tag is `g`.
        """
        names = list(inspect.signature(draw).parameters)
        states = itertools.product(*(self.controls[name].values for name in names))
        return self.following(names, (draw(*state) for state in states), tag)

    def following(self, names: Iterable[str], contents: Iterable[str], tag: str = "span") -> str:
        """The same, from a content for each position of these controls."""
        frames: dict[str, int] = {}
        order = [frames.setdefault(content, len(frames)) for content in contents]
        self.parts.append({"by": list(names), "frames": list(frames), "order": order})
        return f'<{tag} data-part="{len(self.parts) - 1}"></{tag}>'

    def showing(self, *blocks: str) -> Explorable:
        self.body = "".join(blocks)
        return self


def stacked(control: str, contents: Iterable[str]) -> str:
    """For pictures, and for text of any length: all are there at once, so nothing flickers."""
    frames = "".join(f"<div>{content}</div>" for content in contents)
    return f'<div class="frames" data-frames="{control}">{frames}</div>'


def place_of(control: str) -> str:
    """A control without a place stands above the figure."""
    return f'<div data-control="{control}"></div>'


def side_by_side(*blocks: str) -> str:
    """They stack on a phone."""
    return f'<div class="side-by-side">{"".join(blocks)}</div>'


def k_place(k: float) -> int:
    return int(np.searchsorted(K_VALUES, k))
