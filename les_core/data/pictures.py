"""The images in a file, one at a time: an image, a TIFF's pages, an array or an archive."""

import io
import os
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image

from les_core.base.errors import LesError
from les_core.data import arrays
from les_core.data.arrays import Layout, StoredArray, as_array, check_range
from les_core.data.decode import (
    FORMATS,
    MAX_BYTES,
    NOT_AN_IMAGE,
    UnreadableImage,
    check_length,
    open_image,
    plain_causes,
    upright_rgb,
)

MAX_IMAGES = 100_000
MAX_UNPACKED_BYTES = 4_000_000_000
ARCHIVE_MAGIC = (b"PK\3\4", b"PK\5\6")
# zipfile unpacks the other methods without a bound on memory.
ARCHIVE_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
TOO_MANY_IMAGES = f"it holds over {MAX_IMAGES:,} images. Split it."
ROUNDED = "Floats were rounded to 8 bits."
FIRST_FRAME = "Only the first frame was read."


@dataclass(frozen=True)
class Picture:
    name: str
    image: Image.Image  # upright, 8-bit RGB
    note: str = ""
    content: bytes | None = None  # its file, if that holds nothing else


class NoImage(UnreadableImage):
    """A member of an archive that does not even claim to be an image that can be read."""


Pictures = Iterator[Picture | UnreadableImage]
Opener = Callable[[], IO[bytes]]


def pictures_in(content: bytes, name: str) -> Pictures:
    """The images of an upload. What cannot be read is yielded, never raised."""
    return _limited(_pictures(lambda: io.BytesIO(content), len(content), name), name)


def read_pictures(path: str | Path) -> Pictures:
    """The images of a file. What cannot be read is yielded, never raised."""

    def pictures() -> Pictures:
        file = Path(path)
        yield from _pictures(lambda: file.open("rb"), file.stat().st_size, str(path))

    return _limited(pictures(), str(path))


def as_image(image: Any) -> Image.Image:
    """RGB from a path, a file, its bytes, a PIL image, or a uint8 or [0, 1] array or tensor."""
    image = image.read() if hasattr(image, "read") else image
    is_content = isinstance(image, bytes | bytearray | memoryview)
    if is_content or isinstance(image, str | os.PathLike):
        name = "The file" if is_content else os.fspath(image)
        pictures = pictures_in(bytes(image), name) if is_content else read_pictures(name)
        first, *others = islice(pictures, 2)
        if isinstance(first, UnreadableImage):
            raise first
        if others:
            raise LesError(f"{name} holds several images. Give one.")
        return first.image
    if isinstance(image, Image.Image):
        if image.mode not in ("I", "F"):
            with plain_causes("The image"):
                # A copy would lose a TIFF's tags, which 16-bit grey needs.
                return upright_rgb(image if "I;" in image.mode else image.copy(), "The image")
        image = np.asarray(image)
    image = as_array(image)
    if not isinstance(image, np.ndarray):
        kind = type(image).__name__
        raise LesError(f"Give a PIL image, a path, a file, an array or a tensor, not a {kind}.")
    layout = Layout.of(image.shape, image.dtype, "The array")
    if layout.count > 1:
        raise LesError(f"The array holds {layout.count:,} images. Give one.")
    if image.dtype != np.uint8:
        check_range(image, "The array")
    return layout.image(image, "The array")


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def is_clutter(place: str) -> bool:
    """What systems leave in folders and archives."""
    parts = PurePosixPath(place).parts
    return any(is_hidden(part) or part in ("Thumbs.db", "desktop.ini") for part in parts)


def is_collection(name: str) -> bool:
    return name.lower().endswith((".npy", ".npz", ".zip"))


def is_meant_as_image(name: str, length: int, open_it: Opener) -> bool:
    """By its extension, so that a broken one is reported, or else by its first bytes."""
    suffix = PurePosixPath(name).suffix.lower()
    if suffix in (".npz", ".zip") or Image.registered_extensions().get(suffix) in FORMATS:
        return True
    try:
        with open_it() as stream:
            if suffix == ".npy":
                return not StoredArray.open(stream).is_side_data
            # Some codecs read everything in order to open it.
            return length <= MAX_BYTES and bool(open_image(stream))
    except Image.DecompressionBombError:
        return True
    except Exception:  # Each codec has errors of its own.
        return suffix == ".npy"


def _limited(pictures: Pictures, name: str) -> Pictures:
    guarded = _guarded(pictures, name)
    yield from islice(guarded, MAX_IMAGES)
    if next(guarded, None):
        yield UnreadableImage(name, TOO_MANY_IMAGES)


def _guarded(pictures: Pictures, name: str) -> Pictures:
    try:
        with plain_causes(name):
            yield from pictures
    except UnreadableImage as error:
        # A new one, since a traceback would keep the pixels in memory.
        yield UnreadableImage(error.name, error.cause)


def _pictures(open_it: Opener, length: int, name: str, *, packed: bool = False) -> Pictures:
    """The content decides the format, never the name."""
    if length == 0:
        check_length(length, name)
    with open_it() as stream:
        start = stream.read(len(arrays.MAGIC))
        stream.seek(0)
        if start == arrays.MAGIC:
            yield from _array(StoredArray.open(stream), name)
        elif not start.startswith(ARCHIVE_MAGIC):
            check_length(length, name)
            yield from _pages(stream.read(length), name)
        elif packed:
            raise UnreadableImage(name, "it is an archive inside an archive. Unpack the outer one.")
        else:
            yield from _members(zipfile.ZipFile(stream), name)


def _pages(content: bytes, name: str) -> Pictures:
    image: Any = open_image(io.BytesIO(content))
    if image.format == "TIFF" and image.is_animated:
        yield from _tiff_pages(image, name)
        return
    # A phone's JPEG may carry a depth or gain map, which is no frame.
    animated = getattr(image, "is_animated", False) and image.format != "MPO"
    image = upright_rgb(image, name)
    yield Picture(name, image, FIRST_FRAME if animated else "", content)


def _tiff_pages(tiff: Any, name: str) -> Pictures:
    def is_thumbnail(page: int) -> bool:
        tiff.seek(page)
        return bool(tiff.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 1)

    def read(page: int, page_name: str) -> Pictures:
        tiff.seek(page)
        image = upright_rgb(tiff, page_name)
        yield Picture(page_name, image.copy() if image is tiff else image)

    pages = [page for page in range(tiff.n_frames) if not is_thumbnail(page)] or [0]
    for page in pages:
        page_name = _numbered(name, page, len(pages))
        yield from _guarded(read(page, page_name), page_name)


def _array(array: StoredArray, name: str) -> Pictures:
    layout = Layout.of(array.shape, array.dtype, name)
    if layout.count > MAX_IMAGES:
        raise UnreadableImage(name, TOO_MANY_IMAGES)
    floats = array.dtype != np.uint8
    if floats:
        # All of it first: in a normalised set, a bright image may lie in [0, 1] by chance.
        for values in array.pieces(layout, name):
            check_range(values, name)
    for index, values in enumerate(array.pieces(layout, name)):
        member = _numbered(name, index, layout.count)
        try:
            yield Picture(member, layout.image(values, member), ROUNDED if floats else "")
        except UnreadableImage as error:
            yield UnreadableImage(error.name, error.cause)


def archive_members(
    archive: zipfile.ZipFile, name: str, most_bytes: int
) -> dict[zipfile.ZipInfo, str]:
    """Its files and their places, if it is safe to unpack them."""
    # Windows PowerShell writes backslashes.
    places = {member: member.filename.replace("\\", "/") for member in archive.infolist()}
    files = {
        member: places[member].lstrip("/")
        for member in sorted(places, key=places.__getitem__)
        if not (places[member].endswith("/") or is_clutter(places[member]))
    }
    if len(files) > MAX_IMAGES:
        raise UnreadableImage(name, TOO_MANY_IMAGES)
    if sum(member.file_size for member in files) > most_bytes:
        raise UnreadableImage(name, f"it unpacks to over {most_bytes // 10**6:,} MB. Split it.")
    if any(member.flag_bits & 1 for member in files):
        raise UnreadableImage(name, "it has a password. Unpack it first.")
    if any(member.compress_type not in ARCHIVE_METHODS for member in files):
        raise UnreadableImage(name, "it is not compressed with plain Deflate. Unpack it first.")
    return files


def _members(archive: zipfile.ZipFile, name: str) -> Pictures:
    places = archive_members(archive, name, MAX_UNPACKED_BYTES)
    wanted = {m: p for m, p in places.items() if not _is_side_data(p, partial(archive.open, m))}
    if not wanted:
        raise UnreadableImage(name, "there are no images in it.")
    for member, place in wanted.items():
        inner, open_it = (
            name if len(wanted) == 1 else f"{name}/{place}",
            partial(archive.open, member),
        )
        if is_meant_as_image(place, member.file_size, open_it):
            yield from _guarded(_pictures(open_it, member.file_size, inner, packed=True), inner)
        else:
            yield NoImage(inner, NOT_AN_IMAGE)


def _is_side_data(place: str, open_it: Opener) -> bool:
    """Labels and the like, which an .npz keeps beside its images."""
    return place.lower().endswith(".npy") and not is_meant_as_image(place, 0, open_it)


def _numbered(name: str, index: int, count: int) -> str:
    return name if count == 1 else f"{name}[{index}]"
