"""The idea in one picture, drawn from real energies. It loads no chart library."""

import base64

import numpy as np

from les_core.evaluation.trial import Trial
from les_ui.figures.colours import ADVERSARIAL, NATURAL, NEUTRAL

WIDTH, HEIGHT, BINS = 520, 170, 70


def idea_picture(trial: Trial, threshold: float) -> str:
    return f"""
    <div class="idea">
      <div class="sources">
        <div class="natural">natural image</div>
        <div class="adversarial">image + faint attack</div>
      </div>
      <span class="arrow">→</span>
      <figure><img alt="Three small convolutions" src="{_address(_layers())}">
        <figcaption>three small convolutions</figcaption></figure>
      <span class="arrow">→</span>
      <figure class="wide"><img alt="Natural and adversarial energies lie apart"
        src="{_address(_hills(*trial.energies(), threshold))}">
        <figcaption>energy of the last layer, over many images</figcaption></figure>
    </div>"""


def _layers() -> str:
    sheets = (
        f'<path d="M{10 + 72 * layer + 7 * sheet} 45l26-25v105l-26 25z" fill="#7d6ee7" '
        'fill-opacity=".4" stroke="#7d6ee7"/>'
        for layer, count in enumerate((2, 4, 7))
        for sheet in range(count)
    )
    return _svg(235, "".join(sheets))


def _hills(natural: np.ndarray, adversarial: np.ndarray, threshold: float) -> str:
    low, high = np.log(np.percentile([*natural, *adversarial], [0.1, 99.9])) + np.array([-0.1, 0.1])
    counts = [np.histogram(np.log(group), BINS, (low, high))[0] for group in (natural, adversarial)]
    bar, scale = WIDTH / BINS, (HEIGHT - 30) / np.max(counts)
    parts = [
        f'<rect x="{index * bar:.1f}" y="{HEIGHT - count * scale:.1f}" width="{bar - 1:.1f}" '
        f'height="{count * scale:.1f}" fill="{colour}" fill-opacity=".85"/>'
        for heights, colour in zip(counts, (NATURAL, ADVERSARIAL), strict=True)
        for index, count in enumerate(heights)
        if count
    ]
    x = WIDTH * (np.log(threshold) - low) / (high - low)
    parts.append(
        f'<path d="M{x:.1f} 0V{HEIGHT}" stroke="{NEUTRAL}" stroke-width="2" stroke-dasharray="5 '
        f'4"/><g font-family="sans-serif" font-size="14" fill="{NEUTRAL}"><text x="{x - 8:.1f}" '
        f'y="14" text-anchor="end">← not flagged</text><text x="{x + 8:.1f}" y="14">flagged '
        "→</text></g>"
    )
    return _svg(WIDTH, "".join(parts))


def _svg(width: int, content: str) -> str:
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {HEIGHT}">{content}</svg>'


def _address(svg: str) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
