"""Everyday changes to an image, such as saving it as JPEG."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageFilter

from les_core.base.controls import Control
from les_core.base.errors import ImpossibleSetting
from les_core.base.storage import Value
from les_core.data.decode import decode, from_pixels, to_pixels


def _jpeg(image: Image.Image, quality: float, random: np.random.Generator) -> Image.Image:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=int(quality))
    return decode(buffer.getvalue(), "the JPEG copy")


def _resize(image: Image.Image, percent: float, random: np.random.Generator) -> Image.Image:
    width, height = (max(1, round(side * percent / 100)) for side in image.size)
    return image.resize((width, height)).resize(image.size)


def _blur(image: Image.Image, radius: float, random: np.random.Generator) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(radius))


def _sharpen(image: Image.Image, percent: float, random: np.random.Generator) -> Image.Image:
    return image.filter(ImageFilter.UnsharpMask(radius=1, percent=int(percent), threshold=0))


def _noise(image: Image.Image, sigma: float, random: np.random.Generator) -> Image.Image:
    noisy = random.normal(np.asarray(image), sigma)
    return Image.fromarray(noisy.round().clip(0, 255).astype(np.uint8))


@dataclass(frozen=True)
class ChangeKind:
    name: str
    pattern: str
    control: Control
    apply: Callable[[Image.Image, float, np.random.Generator], Image.Image]


# fmt: off
EVERYDAY_CHANGES = {kind.control.key: kind for kind in (
    ChangeKind("Save as JPEG", "JPEG {:g}",
               Control("jpeg", "JPEG quality", 95, 5, 100, "Phones use about 90."), _jpeg),
    ChangeKind("Resize", "resize {:g}%",
               Control("resize", "Size, in %", 75, 25, 200, "Scaled, then back."), _resize),
    ChangeKind("Blur", "blur {:g}",
               Control("blur", "Radius, in pixels", 0.5, 0.1, 3.0, "A Gaussian blur."), _blur),
    ChangeKind("Sharpen", "sharpen {:g}%",
               Control("sharpen", "Strength, in %", 50, 10, 300, "An unsharp mask."), _sharpen),
    ChangeKind("Add noise", "noise σ {:g}",
               Control("noise", "σ (in 1/255)", 2.0, 0.5, 16.0, "As in dim light."), _noise),
)}
# fmt: on


class EverydayChange(Value):
    name: str
    amount: float

    @property
    def title(self) -> str:
        kind = EVERYDAY_CHANGES.get(self.name)
        return kind.pattern.format(self.amount) if kind else f"{self.name} {self.amount:g}"

    def __call__(self, images: np.ndarray, seed: int = 0) -> np.ndarray:
        """uint8 N×3×H×W in and out."""
        if (kind := EVERYDAY_CHANGES.get(self.name)) is None:
            raise ImpossibleSetting("change", f"it must be one of {', '.join(EVERYDAY_CHANGES)}")
        amount, random = kind.control.accept(self.amount), np.random.default_rng(seed)
        changed = np.empty_like(images)
        for row, pixels in enumerate(images):
            changed[row] = to_pixels(kind.apply(from_pixels(pixels), amount, random))
        return changed
