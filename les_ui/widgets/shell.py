"""The frame around every page."""

from pathlib import Path

import streamlit as st

from les_core.base.workspace import ROOT
from les_core.classroom.codes import grouped
from les_ui.session import visitor
from les_ui.session.address import open_address
from les_ui.session.choices import (
    PRESENT,
    choose_button,
    current_k,
    is_presenting,
    present,
    recall_presenting,
)
from les_ui.session.messages import showing_errors

GROUPS = {
    "Begin here": {"Start": "start", "Lessons": "lessons"},
    "Understand": {
        "Look inside": "inside",
        "Energies": "energies",
        "Threshold": "threshold",
    },
    "Experiment": {
        "Attack lab": "attack",
        "Break it": "break_it",
        "Train": "train",
    },
    "Evidence": {"Compare": "compare", "Studies": "studies"},
}
CLASS_PAGES = {"Vote": "vote", "Challenge": "challenge", "Class": "classroom"}
PAGES = {
    name: ROOT / "pages" / f"{stem}.py"
    for pages in (*GROUPS.values(), CLASS_PAGES)
    for name, stem in pages.items()
}
STYLE = Path(__file__).with_name("style.css")


def heading_with_modes(title: str, modes: list[str]) -> str:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(title, anchor=False, width="content")
        return choose_button(title, "view", {mode: mode for mode in modes}, slot=f"view-{title}")


def show_page() -> None:
    pages = [st.Page(script, title=name, default=name == "Start") for name, script in PAGES.items()]
    page = st.navigation(pages, position="hidden")
    st.set_page_config(f"{page.title} · LES Lab", STYLE.with_name("icon.svg"), layout="wide")
    st.html(STYLE)
    open_address(page.url_path)
    with showing_errors():
        visitor.admit()
        recall_presenting()
        if "k" in st.query_params:
            current_k()  # At once, or a click on a link straight after a drag would lose it.
        _show_navigation(page.title)
        _show_standing()
        page.run()


def _show_standing() -> None:
    serving, member = visitor.serving(), visitor.member()
    if not visitor.visit().has_cookie:
        way_back = "Open the app in a tab of its own to be remembered."
        if member:
            way_back = f"To come back, note your recovery code: `{grouped(member.recovery_code)}`"
        st.caption(
            ":orange[:material/cookie_off: No cookie reaches the server from here, so this visit "
            f"will not outlast a reload.] {way_back}"
        )
    if not (visitor.classroom().is_enrolled(visitor.person()) or is_presenting()):
        apart = "Your files are apart from the owner's."
        st.caption(
            f"You are a visitor. {serving.idle_rule if serving.mode == 'public' else apart} The "
            "owner signs in with the link in the server's terminal."
        )


def _show_navigation(title: str) -> None:
    presenting = is_presenting()
    if presenting:
        st.html(STYLE.with_name("presenting.css"))
    with st.container(key="navigation", horizontal=True, vertical_alignment="bottom"):
        if presenting:
            with (
                st.popover("Pages", type="tertiary", key=f"menu-{title}"),
                st.container(key="menu"),
            ):
                _show_links(title, {PRESENT: "1"})
        else:
            st.html('<span class="brand"><i></i><i></i>LES Lab</span>', width="content")
            _show_links(title, {})
        st.session_state["switch"] = presenting
        st.toggle(
            "Present",
            key="switch",
            on_change=lambda: present(st.session_state["switch"]),
        )


def _show_links(title: str, link: dict[str, str]) -> None:
    groups = GROUPS | {"Together": CLASS_PAGES if visitor.serving().shared else {}}
    for number, (heading, pages) in enumerate(groups.items()):
        if not pages:
            continue
        with st.container(key=f"pages-{number}", horizontal=True, width="content"):
            st.html(f'<span class="group-name">{heading}</span>', width="content")
            for name in pages:
                key = "current-page" if name == title else None
                st.container(key=key, width="content").page_link(
                    PAGES[name], label=name, query_params=link
                )
