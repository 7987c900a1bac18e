"""Checking what a student hands in, without running it."""

import hashlib
import io
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from les_core.base.errors import LesError
from les_core.base.storage import read_as_file
from les_core.classroom.challenges.challenge import Challenge, Part
from les_core.classroom.decoding import in_turn
from les_core.classroom.room import check_shape
from les_core.data.decode import UnreadableImage, to_pixels
from les_core.data.pictures import NoImage, pictures_in
from les_core.detectors.les.detector import LesDetector

MAX_BYTES = 20_000_000
MAX_UNPACKED_BYTES = 100_000_000
MAX_IMAGES = 200

File = tuple[str, bytes]


@dataclass(frozen=True, eq=False)
class Entry:
    work: LesDetector | np.ndarray

    @property
    def part(self) -> Part:
        return "defence" if isinstance(self.work, LesDetector) else "attack"

    @property
    def parameters(self) -> int | None:
        return self.work.parameters if isinstance(self.work, LesDetector) else None

    @property
    def digest(self) -> str:
        """Of the weights or the pixels, by which a kept file is known to be unchanged."""
        if isinstance(self.work, LesDetector):
            return self.work.fingerprint
        return hashlib.sha256(b"".join(sorted({i.tobytes() for i in self.work}))).hexdigest()[:16]

    def repeats(self, other: Entry) -> bool:
        """The same weights give other energies with another padding or stride."""
        if isinstance(self.work, LesDetector) and isinstance(other.work, LesDetector):
            return self.work.energy_key == other.work.energy_key
        return self.digest == other.digest

    def to_bytes(self) -> bytes:
        if isinstance(self.work, LesDetector):
            return self.work.to_bytes()
        np.save(buffer := io.BytesIO(), self.work, allow_pickle=False)
        return buffer.getvalue()


def check_size(name: str, length: int) -> None:
    if length > MAX_BYTES:
        raise LesError(f"{name} is over the {MAX_BYTES // 10**6} MB that a hand-in may have.")


def detector_entry(challenge: Challenge, path: Path, name: str) -> Entry:
    challenge.check_part("defence")
    check_size(name, path.stat().st_size)
    try:
        detector = LesDetector.read(path)
    except LesError as error:
        raise LesError(str(error).replace(str(path), name)) from error
    except Exception as error:  # Its checksums may be right, and its content anything.
        raise LesError(f"{name} is not a usable detector file.") from error
    recipe, cap, size = detector.recipe, challenge.rules.max_parameters, challenge.header.size
    if detector.parameters > cap:
        raise LesError(f"{name} has {detector.parameters:,} parameters; the cap is {cap:,}.")
    check_shape(detector)
    if recipe.smallest_image > size:
        raise LesError(f"{name} cannot score images as small as {size}×{size}.")
    return Entry(detector)


def uploaded_detector_entry(challenge: Challenge, name: str, content: bytes) -> Entry:
    return read_as_file(name, content, lambda path: detector_entry(challenge, path, name))


def _refuse(error: LesError) -> None:
    raise error


def images_entry(
    challenge: Challenge, files: Iterable[File], on_bad: Callable[[LesError], object] = _refuse
) -> Entry:
    """The pixels are taken as they are: resizing would make them another attack."""
    challenge.check_part("attack")
    images, total = [], 0
    for name, content in files:
        check_size("This set of images", total := total + len(content))
        for pixels in in_turn(_images_in(name, content, challenge.header.size)):
            if isinstance(pixels, LesError):
                on_bad(pixels)
                continue
            images.append(pixels)
            if len(images) > MAX_IMAGES:
                raise LesError(f"A hand-in may hold at most {MAX_IMAGES} images.")
    if not images:
        raise LesError("There is no usable image in this hand-in.")
    return Entry(np.stack(images))


def _images_in(name: str, content: bytes, size: int) -> Iterator[np.ndarray | LesError]:
    if _unpacked_bytes(content) > MAX_UNPACKED_BYTES:
        yield UnreadableImage(name, f"it unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB.")
        return
    for count, picture in enumerate(pictures_in(content, name)):
        if count > MAX_IMAGES:
            raise LesError(f"A hand-in may hold at most {MAX_IMAGES} images.")
        if isinstance(picture, NoImage):
            continue  # Students zip the whole kit, and the remark counts what was not answered.
        if isinstance(picture, UnreadableImage):
            yield picture
        elif picture.image.size == (size, size):
            yield to_pixels(picture.image)
        else:
            found = "{}×{}".format(*picture.image.size)
            picture.image.close()  # It may be large, and others' turns come first.
            yield UnreadableImage(picture.name, f"it is {found}, and must be {size}×{size}.")


def _unpacked_bytes(content: bytes) -> int:
    with suppress(Exception):  # Whatever is no sound archive, the reader of pictures judges.
        return sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
    return 0
