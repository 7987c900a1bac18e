"""Images and small HTML blocks. Pixels travel inside the page: no address serves them."""

from collections.abc import Iterable
from html import escape

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from les_ui.figures.base import CHART_CONFIG
from les_ui.figures.images import data_address


def show_pictures(pictures: Iterable[tuple[np.ndarray, str]], width: str) -> None:
    figures = (
        f'<figure style="width:{width}"><img src="{data_address(pixels)}" '
        f'alt="{escape(caption)}"><figcaption>{escape(caption)}</figcaption></figure>'
        for pixels, caption in pictures
    )
    st.html(f'<div class="pictures">{"".join(figures)}</div>')


def show_cards(cards: Iterable[tuple[str, str, str, str]]) -> None:
    """Each is (heading, value, remark, style)."""
    blocks = (
        f'<div class="card {style}"><span class="small">{escape(heading)}</span>'
        f'<b>{escape(value)}</b><span class="small">{escape(remark)}</span></div>'
        for heading, value, remark, style in cards
    )
    st.html(f'<div class="cards">{"".join(blocks)}</div>')


def show_banner(headline: str, detail: str, style: str = "") -> None:
    st.html(f'<div class="outcome {style}"><b>{escape(headline)}</b> {escape(detail)}</div>')


def show_bars(shares: Iterable[tuple[str, float]], kind: str) -> None:
    fill = f"color-mix(in srgb, var(--{kind}) 40%, transparent)"
    rows = (
        f'<div style="background:linear-gradient(90deg,{fill} {share:.1%},var(--wash) 0)">'
        f"<span>{escape(name)}</span><span>{share:.1%}</span></div>"
        for name, share in shares
    )
    st.html(f'<div class="bars">{"".join(rows)}</div>')


def show(figure: go.Figure, key: str) -> None:
    st.plotly_chart(figure, key=key, config=CHART_CONFIG)
