"""Images held as NumPy arrays: uint8 or [0, 1] floats, channels first or last or grey."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any, Self

import numpy as np
from numpy.lib import format as npy
from PIL import Image

from les_core.data.decode import MAX_PIXELS, TOO_MANY_PIXELS, UnreadableImage, upright_rgb

MAGIC = npy.MAGIC_PREFIX
MAX_HELD_BYTES = 400_000_000
CHANNELS = (1, 3, 4)
FLATTENED_WIDTHS = (28 * 28, 32 * 32 * 3, 64 * 64 * 3)
# Without a channel axis, anything longer and thinner is a table: one-hot labels, say.
MAX_GREY_ASPECT = 4
MIN_GREY_WIDTH = 16
# What rounds to 0 or to 255 is in range: attacks overshoot by a rounding error.
SLACK = 0.5 / 255


@dataclass(frozen=True)
class Layout:
    """How an array holds its images."""

    count: int
    image_shape: tuple[int, ...]
    channels_first: bool

    @classmethod
    def of(cls, shape: tuple[int, ...], dtype: np.dtype, name: str) -> Self:
        def refusal(cause: str) -> UnreadableImage:
            way_out = "Use N×H×W×C or N×C×H×W, with 1, 3 or 4 channels."
            return UnreadableImage(name, f"its shape, {shape}, {cause}. {way_out}")

        if dtype.hasobject:
            cause = "it holds pickled objects, which are never read. Save one array of numbers."
            raise UnreadableImage(name, cause)
        if not 2 <= len(shape) <= 4 or min(shape) < 1:
            raise refusal("is not that of images")
        first, last = (len(shape) > 2 and shape[axis] in CHANNELS for axis in (-3, -1))
        if first and last:
            raise refusal("could have its channels first or last")
        if len(shape) == 3 and shape[0] == 4:
            raise refusal("could be four grey images or one with transparency")
        if not (first or last):
            if len(shape) == 4:
                raise refusal("has no channel axis")
            if is_table(shape):
                raise refusal("looks like a table, or like flattened images")
        if dtype != np.uint8 and dtype.kind != "f":
            cause = f"its {dtype.name} values have no agreed range. Use uint8, or floats in [0, 1]."
            raise UnreadableImage(name, cause)
        axes = 3 if first or last else 2
        if math.prod(shape[-3:-1] if last else shape[-2:]) > MAX_PIXELS:
            raise UnreadableImage(name, TOO_MANY_PIXELS)
        return cls(math.prod(shape[:-axes]), shape[-axes:], first)

    def image(self, values: np.ndarray, name: str) -> Image.Image:
        """One of the array's images. Floats must have passed check_range."""
        values = values.reshape(self.image_shape)
        if self.channels_first:
            values = values.transpose(1, 2, 0)
        if values.dtype != np.uint8:
            if np.isnan(values).any():
                raise UnreadableImage(name, "some of its values are NaN.")
            levels = np.multiply(values, 255, dtype=np.float32)
            values = levels.round(out=levels).clip(0, 255, out=levels).astype(np.uint8)
        grey = values.shape[2:] == (1,)
        return upright_rgb(Image.fromarray(values[..., 0] if grey else values), name)


def as_array(values: Any) -> Any:
    """A tensor as an array; anything else as it is."""
    if not hasattr(values, "detach"):
        return values
    # NumPy has no bfloat16.
    is_half = values.is_floating_point() and values.element_size() < 4
    return (values.float() if is_half else values).numpy(force=True)


def is_table(shape: tuple[int, ...]) -> bool:
    """Whether the last two axes, taken for a grey image, make an unlikely one."""
    sides = shape[-2:]
    return max(sides) > MAX_GREY_ASPECT * min(sides) or sides[1] in FLATTENED_WIDTHS


def check_range(values: np.ndarray, name: str) -> None:
    low, high = (float(extreme.reduce(values, axis=None)) for extreme in (np.fmin, np.fmax))
    if low < -SLACK or high > 1 + SLACK:
        raise UnreadableImage(
            name,
            f"it holds floats from {low:.3g} to {high:.3g}, not in [0, 1]. "
            "Undo any normalisation, divide by 255 or clip.",
        )


@dataclass(frozen=True)
class StoredArray:
    """An .npy stream, of which only the header has been read."""

    stream: IO[bytes]
    shape: tuple[int, ...]
    column_major: bool
    dtype: np.dtype
    start: int

    @classmethod
    def open(cls, stream: IO[bytes]) -> Self:
        # NumPy writes later versions only for records with very many or non-Latin fields.
        if npy.read_magic(stream) != (1, 0):
            raise ValueError("not an array of numbers")
        return cls(stream, *npy.read_array_header_1_0(stream), stream.tell())

    @property
    def is_side_data(self) -> bool:
        """Labels, scores and settings, which are often stored beside images."""
        if self.dtype.hasobject:
            return False
        return len(self.shape) < 2 or (len(self.shape) == 2 and self.shape[1] < MIN_GREY_WIDTH)

    def pieces(self, layout: Layout, name: str) -> Iterator[np.ndarray]:
        """The values of each image. Only a column-major array is held whole."""
        self.stream.seek(self.start)
        if self.column_major:
            whole = self._read(math.prod(self.shape), name).reshape(self.shape, order="F")
            yield from whole.reshape(layout.count, *layout.image_shape)
        else:
            for _ in range(layout.count):
                yield self._read(math.prod(layout.image_shape), name)

    def _read(self, count: int, name: str) -> np.ndarray:
        if count * self.dtype.itemsize > MAX_HELD_BYTES:
            cause = f"over {MAX_HELD_BYTES // 10**6} MB of it would have to be read at once."
            raise UnreadableImage(name, f"{cause} Save smaller images, as uint8 in C order.")
        return np.frombuffer(self.stream.read(count * self.dtype.itemsize), self.dtype, count)
