"""A verdict drawn over its picture."""

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from les_core.detectors.verdict import Verdict

# By energy as a multiple of the threshold: clear well under it, orange at it, then yellow.
MULTIPLES = (0.3, 1, 4, 20)
COLOURS = ((120, 30, 110, 0), (210, 70, 40, 90), (245, 140, 20, 130), (255, 235, 110, 160))
SHORTEST_MAP = 256  # a thumbnail is enlarged, or the box would hide it
BOX_COLOUR = "#00e5ff"


def reduced(image: Image.Image, longest: int) -> Image.Image:
    """For showing only. No verdict is taken from it."""
    scale = min(1, longest / max(image.size))
    size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
    return image.resize(size, Image.Resampling.BILINEAR, reducing_gap=1)


def heat_map(picture: Image.Image, verdict: Verdict) -> Image.Image:
    """`picture` may be a reduced copy of the one that was judged."""
    if (times := SHORTEST_MAP // max(picture.size)) > 1:
        picture = ImageOps.scale(picture, times, Image.Resampling.NEAREST)
    scan, scale = verdict.scan, picture.width / verdict.scan.width
    margin = round(scan.border * scan.map.shape[1] / (scan.width - 2 * scan.border))
    values = Image.fromarray(np.pad(scan.smooth_map, margin, "edge")).resize(
        picture.size, Image.Resampling.BILINEAR
    )
    levels = np.log(np.asarray(values).clip(1e-9) / max(verdict.threshold, 1e-9))
    channels = [np.interp(levels, np.log(MULTIPLES), stops) for stops in np.transpose(COLOURS)]
    glow = Image.fromarray(np.stack(channels, -1).astype(np.uint8))
    result = picture.convert("L").point(lambda level: 0.7 * level).convert("RGB")
    result.paste(glow, mask=glow)
    if box := verdict.region:
        corners = scale * np.array([box.x, box.y, box.x + box.width - 1, box.y + box.height - 1])
        line = max(1, max(result.size) // 200)
        ImageDraw.Draw(result).rectangle(corners.tolist(), outline=BOX_COLOUR, width=line)
    return result
