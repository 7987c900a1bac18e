"""Images and small HTML blocks. Pixels travel inside the page: no address serves them."""

from collections.abc import Iterable
from html import escape

import numpy as np
import streamlit as st

from les_ui.figures.images import data_address


def picture(pixels: np.ndarray, caption: str, width: str = "auto") -> str:
    return (
        f'<figure style="width:{width}"><img src="{data_address(pixels)}" '
        f'alt="{escape(caption)}"><figcaption>{escape(caption)}</figcaption></figure>'
    )


def show_pictures(pictures: Iterable[tuple[np.ndarray, str]], width: str) -> None:
    figures = (picture(pixels, caption, width) for pixels, caption in pictures)
    st.html(f'<div class="pictures">{"".join(figures)}</div>')


def card(heading: str, value: str, remark: str = "", style: str = "") -> str:
    """Its arguments are HTML."""
    return (
        f'<div class="card {style}"><span class="small">{heading}</span>'
        f'<b>{value}</b><span class="small">{remark}</span></div>'
    )


def cards(*blocks: str) -> str:
    return f'<div class="cards">{"".join(blocks)}</div>'


def show_cards(contents: Iterable[tuple[str, str, str, str]]) -> None:
    """Each is (heading, value, remark, style)."""
    st.html(cards(*(card(*map(escape, each)) for each in contents)))


def show_banner(headline: str, detail: str, style: str = "") -> None:
    st.html(f'<div class="outcome {style}"><b>{escape(headline)}</b> {escape(detail)}</div>')


def bars(shares: Iterable[tuple[str, float]], kind: str) -> str:
    fill = f"color-mix(in srgb, var(--{kind}) 40%, transparent)"
    rows = (
        f'<div style="background:linear-gradient(90deg,{fill} {share:.1%},var(--wash) 0)">'
        f"<span>{escape(name)}</span><span>{share:.1%}</span></div>"
        for name, share in shares
    )
    return f'<div class="bars">{"".join(rows)}</div>'


def show_bars(shares: Iterable[tuple[str, float]], kind: str) -> None:
    st.html(bars(shares, kind))


def show_verdict(right: str, why: str, guess: str | None) -> None:
    """On an answer to a lesson's question."""
    opening = "" if not guess else "Right. " if guess == right else "Not quite. "
    show_banner(f"{opening}The answer: {right}.", why, "good" if guess == right else "")
