"""Decoding uploads: one picture at a time on the whole server, and everyone in turn."""

from collections.abc import Iterator
from contextlib import AbstractContextManager

from les_core.classroom.queue import FairQueue

_queue = FairQueue("upload", 1000, tickets_each=1000)


def turn() -> AbstractContextManager[None]:
    """A small file may hold a picture that takes half a gigabyte while it is decoded."""
    return _queue.turn(_queue.join(""))


def in_turn[Item](items: Iterator[Item]) -> Iterator[Item]:
    """Each item is made in a turn of its own, so that a long zip holds up nobody."""
    while True:
        with turn():
            item = next(items, None)
        if item is None:
            return
        yield item
