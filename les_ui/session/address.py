"""The page's address. A choice makes an entry in the history, and nothing else does."""

import json
import secrets
from dataclasses import dataclass, field
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

SCRIPT = Path(__file__).with_name("address.js").read_text("utf-8")


@dataclass
class Address:
    """For as long as the visitor stays on one page."""

    page: str
    is_new: bool = True
    place: DeltaGenerator | None = None
    slots: dict[str, str] = field(default_factory=dict)  # the choice that each parameter holds
    # The slots in which each parameter and text has stood. Any other text is a new link.
    meanings: dict[tuple[str, str | None], set[str]] = field(default_factory=dict)
    # What Python saw, and what the browser has put in its place. None is no parameter.
    changes: dict[str, tuple[str | None, str | None]] = field(default_factory=dict)

    def settle(self, parameter: str, text: str | None) -> None:
        """Have the browser show what is in force. Python goes on seeing what it was sent."""
        self.changes.pop(parameter, None)
        if (seen := st.query_params.get(parameter)) != text and self.place:
            self.changes[parameter] = (seen, text)
            call = f"completeAddress({json.dumps(self.page)}, {json.dumps(self.changes)})"
            run_in_browser(self.place, SCRIPT, call)

    def go(self, parameter: str, text: str | None) -> None:
        whole: dict[str, str | None] = {**st.query_params}
        whole |= {
            name: new for name, (seen, new) in self.changes.items() if whole.get(name) == seen
        }
        whole[parameter] = text
        st.query_params.from_dict({name: each for name, each in whole.items() if each is not None})


def open_address(page: str) -> None:
    if is_new := address().page != page:
        st.session_state.address = Address(page)
    address().is_new, address().place = is_new, st.container(key="unseen-address").empty()
    address().changes = {}


def address() -> Address:
    current: Address = st.session_state.setdefault("address", Address("none yet"))
    return current


def run_in_browser(place: DeltaGenerator, script: str, call: str) -> None:
    # A "<" in a name could end the script early, and one that is drawn unchanged would not run.
    call = call.replace("<", "\\u003c") + f" // {secrets.token_hex(4)}"
    place.html(f"<script>{{{script}\n{call}\n}}</script>", unsafe_allow_javascript=True)
