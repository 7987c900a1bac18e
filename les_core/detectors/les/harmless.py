"""Clean pictures of every kind, drawn at random from a few photos: what must not be flagged.

White noise that differs in each channel is left out on purpose. Published attacks look like it,
and a detector that has learnt to pass it passes them too.
"""

import io
import string
from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont
from scipy.ndimage import gaussian_filter

Edit = Callable[[Image.Image, Generator], Image.Image]

SMOOTH_FILTERS = (Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS)
LETTERS = list(
    4 * string.ascii_lowercase + string.ascii_uppercase + string.digits + 24 * " " + ".,:/"
)
BAYER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]]) / 16 - 0.5


def pick[T](random: Generator, options: Sequence[T]) -> T:
    return options[int(random.integers(len(options)))]


def between(random: Generator, low: float, high: float) -> float:
    """Each ratio is equally likely."""
    return float(low * (high / low) ** random.random())


def view(photo: Image.Image, width: int, height: int, random: Generator) -> Image.Image:
    """A piece of the photo as it is, or reduced as one of the usual tools would."""
    most = min(photo.width / width, photo.height / height)
    scale = pick(random, (1, 1, between(random, 1, 3), between(random, most / 4, most), most))
    scale = min(max(scale, 1), most)
    left = int(random.integers(1 + max(0, int(photo.width - scale * width))))
    top = int(random.integers(1 + max(0, int(photo.height - scale * height))))
    piece = photo.crop((left, top, left + round(scale * width), top + round(scale * height)))
    if scale > 1 and random.random() < 0.3:
        # Without antialiasing, as OpenCV and older torch do it.
        sampling = pick(random, (Image.Resampling.NEAREST, Image.Resampling.BILINEAR))
        return piece.transform(
            (width, height), Image.Transform.EXTENT, (0, 0, *piece.size), sampling
        )
    return piece.resize((width, height), pick(random, (*SMOOTH_FILTERS, Image.Resampling.BOX)))


def with_noise(image: Image.Image, noise: np.ndarray) -> Image.Image:
    return Image.fromarray((np.asarray(image) + noise).round().clip(0, 255).astype(np.uint8))


def _noise(image: Image.Image, channels: int, blur: float, random: Generator) -> np.ndarray:
    white = random.standard_normal((image.height, image.width, channels), np.float32)
    noise: np.ndarray = gaussian_filter(white, (blur, blur, 0))
    return noise / noise.std()


def grain(image: Image.Image, random: Generator) -> Image.Image:
    blur = pick(random, (0, 0, random.uniform(0.3, 0.9)))
    return with_noise(image, between(random, 2, 16) * _noise(image, 1, blur, random))


def sensor_noise(image: Image.Image, random: Generator) -> Image.Image:
    """Fine in brightness and coarse in colour, as demosaicing leaves it."""
    strength = between(random, 1.5, 12)
    noise = _noise(image, 1, random.uniform(0, 0.8), random)
    colour = _noise(image, 3, between(random, 1, 3), random)
    noisy = with_noise(image, strength * (noise + random.uniform(0.2, 0.8) * colour))
    # At a lower quality, nothing would tell it from an attack that was saved so.
    return saved(noisy, random, 92) if random.random() < 0.3 else noisy


def dither(photo: Image.Image, image: Image.Image, random: Generator) -> Image.Image:
    """With a palette that suits the whole photo, as a GIF's does."""
    if random.random() < 0.15:
        return image.convert("P").convert("RGB")
    colours, method = pick(random, (256, 256, 256, 128, 64, 16)), pick(random, (0, 0, 2))
    palette = photo.resize((48, 48), Image.Resampling.NEAREST).quantize(colours, method)
    diffusion = pick(random, (*[Image.Dither.FLOYDSTEINBERG] * 4, Image.Dither.NONE))
    if diffusion == Image.Dither.NONE:
        pattern = BAYER[np.ix_(np.arange(image.height) % 4, np.arange(image.width) % 4)]
        image = with_noise(image, pick(random, (0, 8, 16, 32)) * pattern[..., None])
    return image.quantize(palette=palette, dither=diffusion).convert("RGB")


def sharpen(image: Image.Image, random: Generator) -> Image.Image:
    mask = ImageFilter.UnsharpMask(
        random.uniform(0.8, 2.5), int(random.integers(80, 250)), pick(random, (0, 3))
    )
    return image.filter(pick(random, (mask, mask, ImageFilter.SHARPEN())))


def recolour(image: Image.Image, random: Generator) -> Image.Image:
    """Most photos were once JPEG, which blurs colour. This turns sharp detail into colour again."""
    if random.random() < 0.4:
        return ImageEnhance.Color(image).enhance(pick(random, (0, random.uniform(1.3, 2.5))))
    levels = np.linspace(0, 1, 256)
    curves = [random.uniform(120, 300) * levels ** between(random, 0.5, 3) for _ in range(3)]
    return image.point(np.concatenate(curves).round().clip(0, 255).astype(int).tolist())


def text(image: Image.Image, random: Generator) -> Image.Image:
    def colour(*usual: int) -> tuple[int, ...]:
        return pick(
            random,
            (*[(level,) * 3 for level in usual], tuple(random.integers(256, size=3).tolist())),
        )

    paper = Image.new("RGB", image.size, colour(255, 255, 240, 30))
    page, size = pick(random, (paper, paper, image.copy())), round(between(random, 8, 28))
    ink = _glyphs(size, smooth=random.random() < 0.85)
    left, top = random.integers(ink.width), random.integers(ink.height)
    rows, columns = np.ix_(np.arange(image.height) + top, np.arange(image.width) + left)
    cover = np.asarray(ink)[rows % ink.height, columns % ink.width][..., None] / 255
    if random.random() < 0.3:
        # Subpixel rendering gives each colour its own third of a pixel.
        cover = np.concatenate([(2 * cover + np.roll(cover, n, 1)) / 3 for n in (1, 0, -1)], 2)
    return with_noise(page, cover * (np.array(colour(0, 0, 60, 255)) - np.asarray(page)))


@cache
def _glyphs(size: int, *, smooth: bool) -> Image.Image:
    random, sheet = np.random.default_rng(size), Image.new("L", (512, 512))
    draw = ImageDraw.Draw(sheet)
    draw.fontmode = "L" if smooth else "1"
    lines = ("".join(random.choice(LETTERS, 1200 // size)) for _ in range(512 // size))
    draw.multiline_text((0, 0), "\n".join(lines), 255, ImageFont.load_default(size))
    return sheet


def saved(image: Image.Image, random: Generator, lowest: int = 60) -> Image.Image:
    buffer = io.BytesIO()
    subsampling = pick(random, ("4:2:0", "4:2:0", "4:2:0", "4:4:4"))
    image.save(buffer, "JPEG", quality=int(random.integers(lowest, 98)), subsampling=subsampling)
    return Image.open(buffer).convert("RGB")


def rescaled(image: Image.Image, random: Generator) -> Image.Image:
    """Enlarged, and cut to the size that it had."""
    scale = between(random, 1.05, 2)
    box = (0, 0, image.width / scale, image.height / scale)
    return image.resize(image.size, pick(random, SMOOTH_FILTERS), box)


def quietly_edited(image: Image.Image, chance: float, random: Generator) -> Image.Image:
    """These edits leave a faint attack audible."""
    edit = pick(
        random, (recolour, recolour, recolour, sharpen, sharpen, sharpen, sharpen, text, saved)
    )
    return edit(image, random) if random.random() < chance else image


def noisily_edited(
    image: Image.Image, photo: Image.Image, chance: float, random: Generator
) -> Image.Image:
    """Under these, only a strong one is."""
    edits: list[Edit] = [grain, grain, sensor_noise, sensor_noise, *[partial(dither, photo)] * 3]
    return pick(random, edits)(image, random) if random.random() < chance else image
