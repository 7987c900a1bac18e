"""Every source of images behind one name: the embedded tiles, a public set or a folder."""

from pathlib import Path

from les_core.base.errors import LesError
from les_core.base.progress import Progress, silent
from les_core.base.storage import files_stamp
from les_core.base.workspace import Workspace, typed_path
from les_core.data.dataset import ImageSet, Split
from les_core.data.folders import folder_stamp, read_folder
from les_core.data.origin import Origin
from les_core.data.pictures import is_collection
from les_core.data.public import PUBLIC_SETS
from les_core.data.tiles import bundled_photos, cut_tiles

PHOTO_TILES = "photo-tiles"
DATA_NAMES = (PHOTO_TILES, *PUBLIC_SETS)


def read_split(
    workspace: Workspace,
    data: str,
    part: Split,
    size: int,
    limit: int | None = None,
    progress: Progress = silent,
) -> ImageSet:
    """At most `limit` images at size×size. A smaller limit gives the start of a larger one."""
    if data == PHOTO_TILES:
        return cut_tiles(part, size, limit)
    if data in PUBLIC_SETS:
        return PUBLIC_SETS[data].read(workspace, part, size, limit, progress)
    return read_folder(_folder(data), size, progress)[part][:limit]


def native_size(data: str) -> int:
    return PUBLIC_SETS[data].size if data in PUBLIC_SETS else 32


def at_hand(workspace: Workspace, data: str) -> bool:
    return PUBLIC_SETS[data].at_hand(workspace) if data in PUBLIC_SETS else data == PHOTO_TILES


def check_data(workspace: Workspace, data: str) -> str:
    """Refuse missing data at once. A folder comes back as a path that works from anywhere."""
    if data in PUBLIC_SETS:
        PUBLIC_SETS[data].check_at_hand(workspace)
    return data if data in DATA_NAMES else str(_folder(data).resolve())


def data_stamp(workspace: Workspace, data: str) -> str:
    """Changes whenever the files behind the data do."""
    if data in PUBLIC_SETS:
        return files_stamp(PUBLIC_SETS[data].files(workspace, "*"))
    return files_stamp(bundled_photos()) if data == PHOTO_TILES else folder_stamp(_folder(data))


def origin_of(data: str) -> Origin:
    if data in DATA_NAMES:
        return Origin(kind="built in", name=data)
    place = _folder(data).resolve()
    return Origin(kind="folder" if place.is_dir() else "file", name=place.name)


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
