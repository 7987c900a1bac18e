"""Numbers as pixels, and pixels as addresses."""

import base64

import numpy as np

from les_core.data.decode import to_png


def data_address(pixels: np.ndarray) -> str:
    return f"data:image/png;base64,{base64.b64encode(to_png(pixels)).decode()}"


def around_grey(values: np.ndarray, gain: float) -> np.ndarray:
    """Signed values as pixels, with zero at mid-grey."""
    return np.asarray((128 + values * gain).clip(0, 255).astype(np.uint8))


def heat(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """H×W values as 3×H×W pixels, dark for low and bright for high."""
    from plotly.colors import hex_to_rgb, sequential

    colours = np.array([hex_to_rgb(colour) for colour in sequential.Inferno])
    stops = np.linspace(low, max(high, low + 1e-9), len(colours))
    return np.array([np.interp(values, stops, channel) for channel in colours.T], np.uint8)
