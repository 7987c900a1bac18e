"""Numbers as pixels, and pixels as addresses."""

import base64
import io
from functools import cache
from html import escape

import numpy as np
from PIL import Image

from les_core.data.decode import to_png

SPECTRUM_DECADES = 2.5
HEAT_LEVELS = 96


def data_address(pixels: np.ndarray) -> str:
    return _address(to_png(pixels))


def image_tag(pixels: np.ndarray, description: str) -> str:
    return _tag(to_png(pixels), description)


def heat_tag(shares: np.ndarray, description: str) -> str:
    """H×W values from 0 to 1 in the colours of `heat`. A palette makes it a quarter the size."""
    image = Image.fromarray((shares.clip(0, 1) * (HEAT_LEVELS - 1)).round().astype(np.uint8))
    image.putpalette(_heat_palette())
    image.save(png := io.BytesIO(), "PNG")
    return _tag(png.getvalue(), description)


def around_grey(values: np.ndarray, gain: float) -> np.ndarray:
    """Signed values as pixels, with zero at mid-grey."""
    return np.asarray((128 + values * gain).clip(0, 255).astype(np.uint8))


def full_contrast(values: np.ndarray) -> np.ndarray:
    """Signed values around grey, with the largest at black or white."""
    return around_grey(values, 127 / (np.abs(values).max() + 1e-12))


def heat(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """H×W values as 3×H×W pixels, dark for low and bright for high."""
    import cv2

    levels = np.interp(values, (low, max(high, low + 1e-9)), (0, 255)).astype(np.uint8)
    return np.asarray(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO)).transpose(2, 0, 1)[::-1]


def spectrum_picture(power: np.ndarray, top: float) -> np.ndarray:
    """On a log scale up to `top`, with smooth patterns in the middle and fine ones at the edge."""
    decades = np.log10((np.fft.fftshift(power) + 1e-24) / (top + 1e-12))
    return heat(decades, -SPECTRUM_DECADES, 0)


@cache
def _heat_palette() -> bytes:
    return heat(np.arange(HEAT_LEVELS)[None], 0, HEAT_LEVELS - 1).T.tobytes()


def _address(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def _tag(png: bytes, description: str) -> str:
    return f'<img src="{_address(png)}" alt="{escape(description)}" draggable="false">'
