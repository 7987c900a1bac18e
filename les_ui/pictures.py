"""Images and small HTML blocks. Pixels travel inside the page: no address serves them."""

import base64
from collections.abc import Iterable
from html import escape

import numpy as np
import streamlit as st

from les_core.data.decode import to_png


def data_address(pixels: np.ndarray) -> str:
    return f"data:image/png;base64,{base64.b64encode(to_png(pixels)).decode()}"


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


def around_grey(values: np.ndarray, gain: float) -> np.ndarray:
    """Signed values as pixels, with zero at mid-grey."""
    return np.asarray((128 + values * gain).clip(0, 255).astype(np.uint8))


def heat(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """H×W values as 3×H×W pixels, dark for low and bright for high."""
    from plotly.colors import hex_to_rgb, sequential

    colours = np.array([hex_to_rgb(colour) for colour in sequential.Inferno])
    stops = np.linspace(low, max(high, low + 1e-9), len(colours))
    return np.array([np.interp(values, stops, channel) for channel in colours.T], np.uint8)
