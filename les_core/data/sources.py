"""Every source of images behind one name: the embedded tiles, a public set or a folder."""

from pathlib import Path

from les_core.data.dataset import Part, PartName
from les_core.data.folders import folder_stamp, read_folder
from les_core.data.pictures import is_collection
from les_core.data.public import PUBLIC_SETS
from les_core.data.tiles import bundled_photos, cut_tiles
from les_core.errors import LesError
from les_core.paths import typed_path
from les_core.progress import Progress, silent
from les_core.storage import files_stamp

PHOTO_TILES = "photo-tiles"
DATA_NAMES = (PHOTO_TILES, *PUBLIC_SETS)


def read_part(
    data: str, part: PartName, size: int, limit: int | None = None, progress: Progress = silent
) -> Part:
    """At most `limit` images at size×size. A smaller limit gives the start of a larger one."""
    if data == PHOTO_TILES:
        return cut_tiles(part, size, limit)
    if data in PUBLIC_SETS:
        return PUBLIC_SETS[data].read(part, size, limit, progress)
    return read_folder(_folder(data), size, progress)[part][:limit]


def native_size(data: str) -> int:
    return PUBLIC_SETS[data].size if data in PUBLIC_SETS else 32


def at_hand(data: str) -> bool:
    return PUBLIC_SETS[data].at_hand if data in PUBLIC_SETS else data == PHOTO_TILES


def check_data(data: str) -> str:
    """Refuse missing data at once. A folder comes back as a path that works from anywhere."""
    if data in PUBLIC_SETS:
        PUBLIC_SETS[data].check_at_hand()
    return data if data in DATA_NAMES else str(_folder(data).resolve())


def data_stamp(data: str) -> str:
    """Changes whenever the files behind the data do."""
    if data in PUBLIC_SETS:
        return files_stamp(sorted(PUBLIC_SETS[data].folder.rglob("*.parquet")))
    return files_stamp(bundled_photos()) if data == PHOTO_TILES else folder_stamp(_folder(data))


def data_label(data: str) -> str:
    """What a shareable file says of its data: a folder's name, never its place."""
    if data in DATA_NAMES:
        return data
    place = _folder(data).resolve()
    return f"{'folder' if place.is_dir() else 'file'} {place.name}"


def _folder(data: str) -> Path:
    folder = typed_path(data)
    if not (
        data.strip() and (folder.is_dir() or (folder.is_file() and is_collection(folder.name)))
    ):
        raise LesError(
            f"{data!r} is not a folder, a .npy, .npz or .zip file, "
            f"nor one of: {', '.join(DATA_NAMES)}."
        )
    return folder
