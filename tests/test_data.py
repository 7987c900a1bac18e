import hashlib
import io
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import combinations
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from les_core import LesError
from les_core.data.decode import to_png
from les_core.data.folders import image_files
from les_core.data.sources import read_part
from les_core.data.tiles import COUNTS, bundled_photos, tile_boxes
from les_core.evaluation.results import image_ids
from les_core.paths import ASSETS

PARTS = ("train", "calibration", "test")


def assert_disjoint(data):
    ids = [set(image_ids(read_part(data, part, 32, 3000).images)) for part in PARTS]
    assert all(ids)
    assert not any(first & second for first, second in combinations(ids, 2))


def test_tiles_of_different_parts_share_no_pixel():
    sizes = [(451, 300), (960, 640), (640, 961)]
    used = np.zeros((3, len(sizes), 1000, 1000), bool)
    for index, part in enumerate(PARTS):
        for photo, (left, top, right, bottom) in tile_boxes(sizes, part, 32, COUNTS[part]):
            used[index, photo, top:bottom, left:right] = True
    assert used.sum(0).max() == 1


def test_every_photo_is_credited():
    credits = (ASSETS / "photos" / "CREDITS.md").read_text("utf-8")
    assert len(bundled_photos()) >= 20
    assert all(f"`{path.name}`" in credits for path in bundled_photos())


def test_copies_in_a_folder_do_not_cross_its_parts(tile_folder):
    shutil.copytree(tile_folder, tile_folder.parent / "backup")
    (tile_folder.parent / "backup").rename(tile_folder / "backup")
    assert_disjoint(str(tile_folder))


def test_class_subfolders_give_labels(tile_folder):
    assert read_part(str(tile_folder), "train", 32).labels is None
    for number, path in enumerate(sorted(tile_folder.iterdir())):
        (folder := tile_folder / ("cat", "ship")[number % 2]).mkdir(exist_ok=True)
        path.rename(folder / path.name)
    part = read_part(str(tile_folder), "train", 32)
    assert (part.classes, set(part.labels)) == (("cat", "ship"), {0, 1})


def test_clutter_is_passed_over_and_misnamed_images_are_not(tmp_path, tiles):
    for name in ("A.PNG", "no extension", "wrong.txt", "._A.PNG"):
        (tmp_path / name).write_bytes(to_png(tiles[0]))
    for name in (".DS_Store", "notes.md", "broken.jpg"):
        (tmp_path / name).write_text("words")
    assert [p.name for p in image_files([tmp_path])] == [
        "A.PNG",
        "broken.jpg",
        "no extension",
        "wrong.txt",
    ]


def test_missing_or_too_little_data_names_the_way_out(tmp_path):
    for data, way_out in [
        ("cifar10", "les download cifar10"),
        (str(tmp_path), "at least 50"),
        ("cifar", "photo-tiles"),
    ]:
        with pytest.raises(LesError, match=way_out):
            read_part(data, "train", 32)


def test_real_parts_are_disjoint(real_data):
    assert_disjoint("cifar10")


def parquet(images):
    table = pa.table(
        {"img": [{"bytes": to_png(i), "path": None} for i in images], "label": [0] * len(images)}
    )
    about = {"info": {"features": {"label": {"names": ["cat", "dog"]}}}}
    pq.write_table(
        table.replace_schema_metadata({"huggingface": json.dumps(about)}), buffer := io.BytesIO()
    )
    return buffer.getvalue()


@pytest.fixture
def hub(tiles):
    """A stand-in for the hub on loopback. A file set to None is listed, but missing."""
    files = {
        "plain_text/train-0.parquet": parquet(tiles[:50]),
        "plain_text/test-0.parquet": parquet(tiles[50:60]),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            listing = [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in files]
            name = self.path.partition("/resolve/")[2].partition("/")[2]
            body = json.dumps(listing).encode() if "/tree/" in self.path else files.get(name)
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", len(body or b""))
            self.send_header("ETag", hashlib.sha1(body or b"").hexdigest())
            self.send_header("X-Repo-Commit", "a" * 40)
            self.end_headers()
            return body or b""

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield files, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def download(address):
    command = [Path(sys.executable).with_name("les"), "download", "cifar10"]
    return subprocess.run(
        command, env=os.environ | {"HF_ENDPOINT": address}, capture_output=True, text=True
    )


def test_download(hub, tiles):
    assert download(hub[1]).returncode == 0
    test = read_part("cifar10", "test", 32)
    assert set(image_ids(test.images)) == set(image_ids(tiles[50:60]))
    assert test.classes == ("cat", "dog")


def test_a_failed_download_leaves_nothing(hub, home):
    hub[0]["plain_text/test-0.parquet"] = None
    result = download(hub[1])
    assert "Could not download cifar10" in result.stderr
    assert "Traceback" not in result.stderr
    assert not list((home / "datasets").iterdir())


def test_linked_folders_are_followed_once(tmp_path, tile_folder):
    (outer := tmp_path / "outer").mkdir()
    (outer / "link").symlink_to(tile_folder)
    (outer / "loop").symlink_to(outer)
    assert len(list(image_files([outer]))) == 80


def test_an_unreachable_hub_is_not_retried(tmp_path):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{ours.getsockname()[1]}"
        script = (
            "from les_core.classifiers.library import PRETRAINED as p; p['resnet18'].fetch(print)"
        )
        environment = os.environ | {"HF_ENDPOINT": address, "HF_HUB_CACHE": str(tmp_path)}
        result = subprocess.run(
            [sys.executable, "-c", script], env=environment, capture_output=True, text=True
        )
    assert "Could not download ResNet-18" in result.stderr
    assert "Retrying" not in result.stderr
