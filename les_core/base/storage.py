"""Atomic writes, and versioned safetensors files."""

import hashlib
import json
import os
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationError
from safetensors import SafetensorError, safe_open

from les_core import __version__
from les_core.base.errors import ImpossibleSetting, LesError

METADATA_KEY = "les-lab"
# Our own words for each kind of fault that pydantic finds.
REASONS = {
    "value_error": "{error}",
    "greater_than": "it must be above {gt:,g}",
    "greater_than_equal": "it must be at least {ge:,}",
    "less_than_equal": "it must be at most {le:,}",
    "literal_error": "it must be {expected}",
    "too_short": "give at least {min_length}",
    "too_long": "give at most {max_length}",
    "string_too_long": "it may have at most {max_length} letters",
    "missing": "it must be given",
    "extra_forbidden": "there is no such setting",
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "it must be a whole number"),
    **dict.fromkeys(("float_type", "float_parsing", "finite_number"), "it must be a number"),
}
BUSY_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)


class Value(BaseModel):
    """A frozen value. Its types are its stored format; `within_limits` is what today accepts."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, **fields: Any) -> Self:
        """Build from settings that a user gave, with a plain message for an impossible one."""
        try:
            return cls(**fields).within_limits()
        except ValidationError as error:
            first = error.errors()[0]
            setting = " ".join(part for part in first["loc"] if isinstance(part, str))
            if isinstance(cause := first.get("ctx", {}).get("error"), LesError):
                raise cause from None
            wording = REASONS.get(first["type"], "that is no value for it")
            raise ImpossibleSetting(setting, wording.format(**first.get("ctx", {}))) from None

    def within_limits(self) -> Self:
        """Never asked of a stored value, so that a new limit or default spoils no old file."""
        return self

    def changed(self, **fields: Any) -> Self:
        return self.checked(**{**dict(self), **fields})


def check_limits(setting: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise ImpossibleSetting(setting, f"it must be at least {low:,} and at most {high:,}")


class _Envelope(BaseModel):
    format: str
    version: PositiveInt
    content: Any = None
    checksum: str | None = None  # of the arrays
    header_checksum: str | None = None  # of all the above; the first release wrote none

    def digest(self) -> str:
        text = json.dumps(self.model_dump(exclude={"header_checksum"}), sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]


class Header(Value):
    """The self-describing part of a stored file."""

    FORMAT: ClassVar[str]
    # One function for each step, from version 1 to 2 onwards. Each takes and gives the content.
    UPGRADES: ClassVar[tuple[Callable[[dict[str, Any]], dict[str, Any]], ...]] = ()
    MAX_BYTES: ClassVar[int] = 4_000_000_000

    @classmethod
    def version(cls) -> int:
        return len(cls.UPGRADES) + 1

    def pack(self, checksum: str | None = None) -> str:
        content = self.model_dump(mode="json")
        envelope = _Envelope(
            format=self.FORMAT, version=self.version(), content=content, checksum=checksum
        )
        envelope.header_checksum = envelope.digest()
        return envelope.model_dump_json()

    @classmethod
    def unpack(cls, text: str | bytes, path: Path) -> Self:
        try:
            envelope = _Envelope.model_validate_json(text)
            if envelope.format != cls.FORMAT:
                raise cls.damaged(path, f"it holds a {envelope.format}")
            if envelope.version > cls.version():
                raise LesError(
                    f"{path} was written by a newer LES Lab ({cls.FORMAT} format "
                    f"{envelope.version}; this release reads {cls.version()}). Upgrade LES Lab."
                )
            is_sealed = envelope.version > 1 or envelope.header_checksum
            if is_sealed and envelope.header_checksum != envelope.digest():
                raise cls.damaged(path, "its description does not match its checksum")
            content = envelope.content
            for upgrade in cls.UPGRADES[envelope.version - 1 :]:
                content = upgrade(content)
            return cls.model_validate(content)
        except (ValidationError, KeyError, TypeError) as error:
            raise cls.damaged(path, "its description is missing or damaged") from error

    @classmethod
    def damaged(cls, path: Path, cause: str) -> LesError:
        return LesError(
            f"{path} is not a usable {cls.FORMAT} file: {cause}. Copy or create it again."
        )


def check_writable(path: Path) -> None:
    """Refuse a hopeless destination before long work rather than after it."""
    if path.is_dir():
        raise LesError(f"{path} is a folder. Give a file name.")
    existing = next(parent for parent in path.absolute().parents if parent.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise LesError(f"Cannot write {path}: {existing} is not a writable folder.")


def check_output(
    path: Path, suffixes: Sequence[str], inputs: Iterable[Path] = (), *, force: bool = False
) -> None:
    """A file that a user named: nothing is replaced unasked, and an input never."""
    check_writable(path)
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise LesError(f"{path} is an input of this command. Give another file.")
    if path.suffix and path.suffix.lower() not in suffixes:
        raise LesError(f"Cannot write {path.suffix} here. Give a {' or '.join(suffixes)} file.")
    if os.path.lexists(path) and not force:
        raise LesError(f"{path} exists. Give another file, or --force to replace it.")


def when_free[Result](use_file: Callable[[], Result]) -> Result:
    """Windows refuses to replace a file that is open, or to open one that is being replaced."""
    for pause in BUSY_PAUSES:
        try:
            return use_file()
        except PermissionError:
            time.sleep(pause)
    return use_file()


def write_atomically(path: Path, content: bytes) -> None:
    """Readers see the old file or the whole new one, even if the process dies."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            when_free(lambda: draft.replace(path))
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise LesError(
            f"Cannot write {path}: {error.strerror}. Free some space or choose another place."
        ) from error


def read_as_file[Result](name: str, content: bytes, read: Callable[[Path], Result]) -> Result:
    """An upload, for a reader that needs a path. Its messages name the upload."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "upload")).write_bytes(content)
        try:
            return read(path)
        except LesError as error:
            raise LesError(str(error).replace(str(path), name)) from error


def pack_arrays(header: Header, arrays: Mapping[str, np.ndarray]) -> bytes:
    contiguous = {name: np.array(array, order="C") for name, array in arrays.items()}
    # One key only: safetensors writes several in random order, and equal runs give equal files.
    return safetensors.numpy.save(contiguous, {METADATA_KEY: header.pack(_checksum(contiguous))})


def read_arrays[AnyHeader: Header](
    path: Path, kind: type[AnyHeader]
) -> tuple[AnyHeader, dict[str, np.ndarray]]:
    try:
        if path.stat().st_size > kind.MAX_BYTES:
            raise kind.damaged(path, f"it is over {kind.MAX_BYTES // 10**6:,} MB")
        with safe_open(path, "numpy") as file:
            text = (file.metadata() or {}).get(METADATA_KEY, "")
            header = kind.unpack(text, path)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError, TypeError) as error:
        raise kind.damaged(path, "it is cut short, unreadable or not safetensors") from error
    if _Envelope.model_validate_json(text).checksum != _checksum(arrays):
        raise kind.damaged(path, "its numbers do not match their checksum")
    return header, arrays


def stored_format(path: Path) -> str:
    """What a file says that it is; empty if it says nothing readable."""
    with suppress(SafetensorError, OSError, ValidationError), safe_open(path, "numpy") as file:
        return _Envelope.model_validate_json((file.metadata() or {}).get(METADATA_KEY, "")).format
    return ""


def _checksum(arrays: Mapping[str, np.ndarray]) -> str:
    return fingerprint(arrays[name] for name in sorted(arrays))


@cache
def _installed(name: str) -> str:
    return version(name)


def versions() -> dict[str, str]:
    return {"les-lab": __version__} | {name: _installed(name) for name in ("torch", "torchattacks")}


def fingerprint(arrays: Iterable[np.ndarray]) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]


def files_stamp(files: Iterable[Path]) -> str:
    """Changes when a file is added, removed or rewritten, without reading any."""
    facts = [(str(file), (about := file.lstat()).st_size, about.st_mtime_ns) for file in files]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]
