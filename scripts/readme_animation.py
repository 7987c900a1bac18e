"""Films the README's animation in the real app: python -m scripts.readme_animation

It needs Chromium. The detector on the Threshold page is trained and evaluated on tiles of the
bundled photos, so no data set appears in it.
"""

import io
import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from playwright.sync_api import Locator, Page

from tests.driving import LES, Visitor, chromium, serving

OUT = Path(__file__).parents[1] / "docs" / "tour.webp"
VIEWPORT = {"width": 1280, "height": 720}
THUMB, HALO = 16, 20  # the slider's knob and the ring that shows the pointer, in pixels
PAUSE_MS = 1200


@dataclass
class Film:
    page: Page
    frames: list[Image.Image] = field(default_factory=list)
    durations: list[int] = field(default_factory=list)

    def drag(self, slider: Locator, shares: np.ndarray, frame_ms: int) -> None:
        """One frame at each share of the slider's length, all with the button down."""
        box = slider.bounding_box()
        assert box is not None
        y = box["y"] + box["height"] / 2
        for number, share in enumerate(shares):
            x = box["x"] + THUMB / 2 + share * (box["width"] - THUMB)
            self.page.mouse.move(x, y)
            if not number:
                self.page.mouse.down()
            frame = Image.open(io.BytesIO(self.page.screenshot())).convert("RGB")
            ImageDraw.Draw(frame, "RGBA").circle((x, y), HALO, fill="#5b4bc444")
            self.frames.append(frame)
            self.durations.append(PAUSE_MS if number in (0, len(shares) - 1) else frame_ms)
        self.page.mouse.up()

    def save(self, path: Path) -> None:
        first, *rest = self.frames
        first.save(path, append_images=rest, duration=self.durations, loop=0, quality=80)


def train_on_tiles(home: Path) -> None:
    detector = home / "detectors" / "tiles.safetensors"
    evaluation = home / "evaluations" / "tiles.standard.safetensors"
    for command in (
        ["train", "--data", "photo-tiles", "--out", detector],
        ["evaluate", "--detector", detector, "--out", evaluation],
    ):
        subprocess.run([LES, *command], check=True, env=os.environ | {"LES_HOME": str(home)})


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        train_on_tiles(home := Path(folder))
        with serving(home) as server, chromium() as browser:
            visitor = Visitor(browser, server, viewport=VIEWPORT)
            page, film = visitor.page, Film(visitor.page)

            visitor.open()
            strength = page.get_by_role("slider")
            film.drag(strength, np.linspace(0, 1, int(strength.get_attribute("max") or 0) + 1), 600)

            visitor.open("threshold?detector=tiles")
            page.locator(".charts g circle").first.wait_for()
            there_and_back = np.r_[np.linspace(0.9, 0.2, 15), np.linspace(0.25, 1, 16), 0.95, 0.9]
            film.drag(page.locator(".k-control input").first, there_and_back, 110)
    film.save(OUT)
    print(f"Wrote {OUT}: {len(film.frames)} frames, {OUT.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
