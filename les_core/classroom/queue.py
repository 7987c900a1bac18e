"""Taking turns at something that only one can do at a time."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from les_core.base.errors import LesError

POLL_SECONDS = 0.5
# Two, since a page that is redrawn asks again a moment before its old request is dropped.
TICKETS_EACH = 2


@dataclass(eq=False)
class Ticket:
    visitor: str
    title: str = ""


class FairQueue:
    """First come, first served, but nobody's second request goes before another's first."""

    def __init__(self, name: str, capacity: int, tickets_each: int = TICKETS_EACH) -> None:
        self.name = name
        self.tickets_each = tickets_each
        self.capacity = capacity
        self._tickets: list[Ticket] = []
        self._changed = threading.Condition()

    def check_room(self, visitor: str) -> None:
        owners = [ticket.visitor for ticket in self.tickets()]
        if owners.count(visitor) >= self.tickets_each:
            raise LesError(
                f"You already have {self.tickets_each} places in the {self.name} queue. Wait, "
                "or cancel one."
            )
        if len(owners) >= self.capacity:
            raise LesError(f"The {self.name} queue is full. Try again in a minute.")

    def join(self, visitor: str, title: str = "") -> Ticket:
        with self._changed:
            self.check_room(visitor)
            owners = [ticket.visitor for ticket in self._tickets]
            seconds = (place for place, owner in enumerate(owners) if owner in owners[:place])
            place = len(owners) if visitor in owners else next(seconds, len(owners))
            self._tickets.insert(place, ticket := Ticket(visitor, title))
            return ticket

    def place(self, ticket: Ticket) -> int | None:
        """0 while it is served, and None once it has left."""
        with self._changed:
            return self._tickets.index(ticket) if ticket in self._tickets else None

    def tickets(self) -> list[Ticket]:
        with self._changed:
            return list(self._tickets)

    def leave(self, ticket: Ticket) -> None:
        with self._changed:
            if ticket in self._tickets:
                self._tickets.remove(ticket)
            self._changed.notify_all()

    @contextmanager
    def turn(
        self, ticket: Ticket, waiting: Callable[[int], object] = lambda place: None
    ) -> Iterator[None]:
        """Waits until the ticket is served or withdrawn."""
        try:
            while place := self.place(ticket):
                waiting(place)
                with self._changed:
                    self._changed.wait_for(lambda: self.place(ticket) != place, POLL_SECONDS)
            yield
        finally:
            self.leave(ticket)
