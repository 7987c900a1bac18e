"""What the class's pages share."""

from functools import cache
from html import escape
from pathlib import Path
from urllib.parse import urlsplit

import streamlit as st

from les_core.classroom.serving import EVERY_INTERFACE
from les_ui.session import visitor
from les_ui.session.messages import escape_markdown

STYLE = Path(__file__).with_name("course.css")
OWN_MACHINE = ("localhost", "127.0.0.1", "::1", None)


def open_course_page(title: str) -> None:
    """It stops the page on a server that has no class."""
    st.html(STYLE)
    if not visitor.serving().shared:
        st.title(title, anchor=False)
        st.info("To serve a class, start the app with `les app --classroom`.")
        st.stop()


def class_address() -> str:
    """The teacher's own address is the class's too, unless it is localhost."""
    host, port, prefix = visitor.listening()
    own = (st.context.url or "").rpartition("/")[0]
    is_local = urlsplit(own).hostname in OWN_MACHINE
    if own and not visitor.serving().url and not (is_local and host in EVERY_INTERFACE):
        return own
    addresses = visitor.serving().addresses(host, port, prefix)
    if len(addresses) == 1:
        return addresses[0]
    last = st.session_state.get("network")
    index = addresses.index(last) if last in addresses else 0
    st.session_state.network = chosen = st.selectbox("The class's network", addresses, index)
    return str(chosen)


def show_invitation(address: str) -> None:
    code = visitor.classroom().codes.join if visitor.serving().mode == "classroom" else ""
    st.html(
        f'<div class="invitation"><img alt="The address as a QR code" src="{_qr_code(address)}">'
        f"<p>{escape(address)}</p>{code and f'<p>Join code <b>{escape(code)}</b></p>'}</div>"
    )


@cache
def _qr_code(address: str) -> str:
    import segno

    return segno.make_qr(address, error="m").png_data_uri(scale=8)


def confirmed(verb: str, subject: str, key: object, warning: str = "") -> bool:
    """It asks first, or a double click would also reach the row that moves up."""
    with st.popover(verb, key=f"ask-{key}"):
        if warning:
            st.markdown(warning)
        return st.button(escape_markdown(f"{verb} {subject}"), key=f"confirm-{key}")
