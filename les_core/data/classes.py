"""Class names: ImageNet's ids as words, and finding a class however its name is typed."""

import csv
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from les_core.base.workspace import ASSETS


@cache
def imagenet_words() -> dict[str, str]:
    """Unique names by WordNet id, in the order of ImageNet's labels."""
    return _table("imagenet")


@cache
def tiny_imagenet_ids() -> dict[str, str]:
    """ImageNet's ids by the hub's, in the order of the hub's labels."""
    return _table("tiny-imagenet")


def in_words(name: str) -> str:
    return imagenet_words().get(name, name)


def plain_spelling(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", name).strip().casefold()


class ClassFinder:
    def __init__(self, classes: Sequence[str]) -> None:
        self._exact = {name: index for index, name in enumerate(classes)}
        self._loose: dict[str, list[int]] = defaultdict(list)
        for index, name in enumerate(map(plain_spelling, classes)):
            for spelling in {name, name.partition(" (")[0]}:
                self._loose[spelling].append(index)

    def __call__(self, name: str) -> list[int]:
        """Every class that the name could mean."""
        name = in_words(name)
        if name in self._exact:
            return [self._exact[name]]
        return self._loose.get(plain_spelling(name), [])


def _table(name: str) -> dict[str, str]:
    return dict(csv.reader((ASSETS / "classes" / f"{name}.csv").read_text("utf-8").splitlines()))
