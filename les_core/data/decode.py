"""The one image decoder, and the one rule that brings an image to a model's size."""

import io
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pi_heif import register_heif_opener
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from les_core.errors import LesError

MAX_BYTES = 50_000_000
MAX_PIXELS = 120_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "BMP", "TIFF", "GIF")

register_heif_opener()
# Pillow warns from 89 megapixels; the limit above is enforced instead.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class UnreadableImage(LesError):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"{name}: {cause}")


@dataclass(frozen=True)
class Fitted:
    """An image at a model's size."""

    pixels: np.ndarray  # uint8, 3×size×size
    original_size: tuple[int, int]  # width, height

    @property
    def resampled(self) -> bool:
        return self.original_size != self.pixels.shape[1:]

    @property
    def note(self) -> str:
        (width, height), size = self.original_size, self.pixels.shape[1]
        if not self.resampled:
            return f"Used as it is, at {size}×{size} pixels."
        change = "Resized" if width == height else "Resized and cropped"
        return f"{change} from {width}×{height} to {size}×{size} pixels."


def decode(content: bytes, name: str) -> Image.Image:
    """An upright 8-bit RGB image. The content decides the format, never the name."""
    check_length(len(content), name)
    too_many = f"it has over {MAX_PIXELS // 10**6} megapixels. Save a smaller copy."
    try:
        image = Image.open(io.BytesIO(content), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise UnreadableImage(name, too_many)
        if image.mode in ("I", "F"):
            cause = "its signed or 32-bit samples have no agreed range. Save it with 8 or 16 bits."
            raise UnreadableImage(name, cause)
        ImageOps.exif_transpose(image, in_place=True)
        return _as_rgb(image)
    except UnreadableImage:
        raise
    except Image.DecompressionBombError as error:
        raise UnreadableImage(name, too_many) from error
    except UnidentifiedImageError as error:
        raise UnreadableImage(
            name,
            "not an image, or its header is truncated. "
            "Use JPEG, PNG, WebP, HEIC, AVIF, BMP, TIFF or GIF.",
        ) from error
    except Exception as error:  # Each codec has errors of its own.
        raise UnreadableImage(name, "the image is truncated or damaged. Copy it again.") from error


def read_image(path: str | Path) -> Image.Image:
    path = Path(path)
    try:
        check_length(path.stat().st_size, str(path))
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise UnreadableImage(str(path), f"{error.strerror}.") from error


def check_length(length: int, name: str) -> None:
    if length == 0:
        raise UnreadableImage(name, "the file is empty.")
    if length > MAX_BYTES:
        raise UnreadableImage(name, f"it is over {MAX_BYTES // 10**6} MB. Save a smaller copy.")


def fit(image: Image.Image, size: int) -> Fitted:
    """The centre square at size×size. An image that has that size keeps its pixels."""
    return Fitted(to_pixels(ImageOps.fit(image, (size, size))), image.size)


def to_pixels(image: Image.Image) -> np.ndarray:
    return np.asarray(image).transpose(2, 0, 1).copy()


def from_pixels(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels.transpose(1, 2, 0))


def to_png(pixels: np.ndarray) -> bytes:
    """Lossless, since any other encoding would erase a perturbation."""
    buffer = io.BytesIO()
    from_pixels(pixels).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):
        # The high byte, as Pillow takes for 16-bit colour; convert() would clip to white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        inks = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if inks.profile.xcolor_space == "CMYK":
            to_screen = ImageCms.buildTransform(inks, ImageCms.createProfile("sRGB"), "CMYK", "RGB")
            image = to_screen.apply(image)
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        image = Image.new("RGB", layer.size, "white")
        image.paste(layer, mask=layer)
    return image if image.mode == "RGB" else image.convert("RGB")
