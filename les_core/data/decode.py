"""The one image decoder, and the one rule that brings an image to a model's size."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from les_core.base.errors import LesError

MAX_BYTES = 50_000_000
MAX_PIXELS = 120_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "BMP", "TIFF", "GIF", "PPM")
PIXELS_PER_STRIP = 4_000_000
WHITE_IS_ZERO = 0
TOO_MANY_PIXELS = f"it has over {MAX_PIXELS // 10**6} megapixels. Save a smaller copy."
NOT_AN_IMAGE = (
    "not an image of a kind that is read here, or its header is truncated. "
    "Use JPEG, PNG, WebP, HEIC, AVIF, BMP, TIFF, GIF, PPM, .npy, .npz or .zip."
)

register_heif_opener()
# Pillow warns from 89 megapixels; the limit above is enforced instead.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class UnreadableImage(LesError):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__(name, cause)
        self.name, self.cause = name, cause

    def __str__(self) -> str:
        return f"{self.name}: {self.cause}"


@dataclass(frozen=True)
class Framing:
    """How a model wants an image brought to its size."""

    crop: float = 1  # the share of the shorter side that is kept
    resample: Image.Resampling = Image.Resampling.BICUBIC
    squash: bool = False  # first made square by stretching


WHOLE_SQUARE = Framing()


@dataclass(frozen=True)
class Fitted:
    """An image at a model's size."""

    pixels: np.ndarray  # uint8, 3×size×size
    original_size: tuple[int, int]  # width, height
    crop: float = 1  # the share of the shorter side that was kept

    @property
    def resampled(self) -> bool:
        return self.original_size != self.pixels.shape[1:]

    @property
    def note(self) -> str:
        (width, height), size = self.original_size, self.pixels.shape[1]
        if not self.resampled:
            return f"The classifier takes it as it is, at {size}×{size} pixels."
        change = "Resized" if width == height and self.crop == 1 else "Resized and cropped"
        return f"{change} from {width}×{height} to {size}×{size} for the classifier."


def decode(content: bytes, name: str) -> Image.Image:
    """An upright 8-bit RGB image. The content decides the format, never the name."""
    check_length(len(content), name)
    with plain_causes(name):
        return upright_rgb(open_image(io.BytesIO(content)), name)


def read_image(path: str | Path) -> Image.Image:
    path = Path(path)
    with plain_causes(str(path)):
        check_length(path.stat().st_size, str(path))
        return decode(path.read_bytes(), str(path))


def open_image(stream: IO[bytes]) -> Image.Image:
    """Reads the header only."""
    return Image.open(stream, formats=FORMATS)


@contextmanager
def plain_causes(name: str) -> Iterator[None]:
    """Whatever goes wrong while reading becomes an UnreadableImage."""
    try:
        yield
    except UnreadableImage:
        raise
    except Image.DecompressionBombError as error:
        raise UnreadableImage(name, TOO_MANY_PIXELS) from error
    except UnidentifiedImageError as error:
        raise UnreadableImage(name, NOT_AN_IMAGE) from error
    except Exception as error:  # Each codec has errors of its own.
        if isinstance(error, OSError) and error.filename:
            raise UnreadableImage(name, f"{error.strerror}.") from error
        raise UnreadableImage(name, "it is truncated or damaged. Copy it again.") from error


def upright_rgb(image: Image.Image, name: str) -> Image.Image:
    """Turns the image in place, and may return it: a large one leaves no room for copies."""
    if image.width * image.height > MAX_PIXELS:
        raise UnreadableImage(name, TOO_MANY_PIXELS)
    # Pillow opens a 16-bit PGM as 32-bit.
    if image.mode == "F" or (image.mode == "I" and image.format != "PPM"):
        cause = "its signed or 32-bit samples have no agreed range. Save it with 8 or 16 bits."
        raise UnreadableImage(name, cause)
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode == "RGB" and not image.has_transparency_data:
        return image
    to_rgb = _conversion(image)
    rgb = Image.new("RGB", image.size)
    rows = max(1, PIXELS_PER_STRIP // image.width)
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height)))
        rgb.paste(to_rgb(strip), (0, top))
    return rgb


def check_length(length: int, name: str) -> None:
    if length == 0:
        raise UnreadableImage(name, "the file is empty.")
    if length > MAX_BYTES:
        raise UnreadableImage(name, f"it is over {MAX_BYTES // 10**6} MB. Save a smaller copy.")


def fit(image: Image.Image, size: int, framing: Framing = WHOLE_SQUARE) -> Fitted:
    """The centre square at size×size. An image that has that size keeps its pixels."""
    if framing == WHOLE_SQUARE or image.size == (size, size):
        return Fitted(to_pixels(ImageOps.fit(image, (size, size))), image.size)
    # timm enlarges to whole pixels and then crops; this is that crop's place in the original.
    stretches = (1, 1) if framing.squash else (side / min(image.size) for side in image.size)
    enlarged = [int(int(size / framing.crop) * stretch + 1e-9) for stretch in stretches]
    corner = np.round((np.array(enlarged) - size) / 2)
    left, top, right, bottom = (np.array([corner, corner + size]) * image.size / enlarged).flat
    square = image.resize((size, size), framing.resample, (left, top, right, bottom))
    return Fitted(to_pixels(square), image.size, framing.crop)


def to_pixels(image: Image.Image) -> np.ndarray:
    return np.asarray(image).transpose(2, 0, 1).copy()


def from_pixels(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels.transpose(1, 2, 0))


def to_png(pixels: np.ndarray) -> bytes:
    """Lossless, since any other encoding would erase a perturbation."""
    buffer = io.BytesIO()
    from_pixels(pixels).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def _conversion(image: Image.Image) -> Callable[[Image.Image], Image.Image]:
    """What brings a strip of this image to RGB."""
    if image.mode.startswith("I"):
        # The high byte, as Pillow takes for 16-bit colour; convert() would clip to white.
        tags = getattr(image, "tag_v2", {})
        shift = tags.get(ExifTags.Base.BitsPerSample, (16,))[0] - 8
        inversion = 255 if tags.get(ExifTags.Base.PhotometricInterpretation) == WHITE_IS_ZERO else 0
        return lambda strip: Image.fromarray(
            (np.asarray(strip) >> shift).astype(np.uint8) ^ inversion
        ).convert("RGB")
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        with suppress(OSError, ImageCms.PyCMSError):  # Unreadable, or not of inks.
            inks, screen = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            return ImageCms.buildTransform(inks, screen, "CMYK", "RGB").apply
    return _on_white if image.has_transparency_data else lambda strip: strip.convert("RGB")


def _on_white(image: Image.Image) -> Image.Image:
    layer = image.convert("RGBA")
    white = Image.new("RGB", layer.size, "white")
    white.paste(layer, mask=layer)
    return white
