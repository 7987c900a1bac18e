"""Files that are made when their link is clicked. A link lasts as long as its visit.

`st.download_button` revokes such a file at each redraw, while the old button can still be clicked.
"""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from urllib.parse import urlencode

from cachetools import LRUCache

from les_ui.session import cookies, visitor, visits

PAGE = "download"
MAX_OFFERS = 64  # more than any page has

_lock = threading.Lock()


@dataclass(frozen=True)
class Offer:
    filename: str
    content: Callable[[], bytes]


def address_of(label: str, offer: Offer) -> str:
    visit, name = visitor.visit(), f"{label}/{offer.filename}"
    with _lock:
        visit.memory.setdefault(PAGE, LRUCache(MAX_OFFERS))[name] = offer
    return f"./{PAGE}?{urlencode({'file': name, 'visit': visit.secret})}"


def offered(query: Mapping[str, str], brought: Mapping[str, str]) -> Offer | None:
    """A link can be read off a projector, so the cookie counts too where there is one."""
    visit, roster = visits.with_secret(query.get("visit", "")), visitor.classroom()
    if not (visit and visit.goes_on(roster, cookies.held_token(roster, brought))):
        return None
    with _lock:
        offer: Offer | None = visit.memory.get(PAGE, {}).get(query.get("file"))
    return offer
