"""Cached access to stored files. Keys are paths, so no visitor gets another's by its name."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import streamlit as st

from les_core.base.errors import LesError
from les_core.base.workspace import Workspace
from les_core.data.dataset import ImageSet, image_ids
from les_core.data.sources import data_stamp, read_split
from les_core.detectors.detector import Detector
from les_core.detectors.les.detector import LesDetector
from les_core.detectors.library import all_detectors, find_detector, load_detector, require_les
from les_core.evaluation.results import Evaluation, Suite, evaluation_path
from les_ui.session import visitor


def any_detector(name: str) -> Detector:
    """An LES detector or a baseline."""
    return _detector_at(visitor.workspace(), find_detector(visitor.workspace(), name))


def detector(name: str) -> LesDetector:
    return require_les(any_detector(name))


def readable_detectors() -> list[Detector]:
    """One damaged file must not spoil a view of all the others."""
    found, workspace = [], visitor.workspace()
    for path in all_detectors(workspace).values():
        with suppress(LesError):
            found.append(_detector_at(workspace, path))
    return found


def evaluation(of: Detector, suite: Suite = "standard") -> Evaluation | None:
    """None also if the one on disk belongs to an earlier detector of the same name."""
    path = evaluation_path(find_detector(visitor.workspace(), of.name), suite)
    found = evaluation_file(path) if path.exists() else None
    if not found or found.header.detector != of.fingerprint:
        return None
    # For Compare, an evaluation takes its threshold from the compared data.
    if suite != "comparison" and not np.array_equal(
        found.calibration, of.by_size.at(found.header.size)
    ):
        return None
    return _named(found.key, of.name, found)


@st.cache_resource(max_entries=64, show_spinner=False)
def _named(key: str, name: str, _evaluation: Evaluation) -> Evaluation:
    """A detector's file may have been renamed or published since."""
    return replace(_evaluation, header=_evaluation.header.changed(detector_name=name))


def evaluation_file(path: Path) -> Evaluation:
    return _evaluation(path, path.stat().st_mtime_ns)


def _detector_at(workspace: Workspace, path: Path) -> Detector:
    return _detector(workspace, path, path.stat().st_mtime_ns)


@st.cache_resource(max_entries=64, show_spinner=False)
def _detector(_workspace: Workspace, path: Path, modified: int) -> Detector:
    return load_detector(path, _workspace)


@st.cache_resource(max_entries=64, show_spinner=False)
def _evaluation(path: Path, modified: int) -> Evaluation:
    return Evaluation.read(path)


def test_images(data: str, size: int, limit: int | None = None) -> tuple[ImageSet, dict[int, int]]:
    """With each image's row by its id."""
    return _test_images(
        visitor.workspace(), data, size, limit, data_stamp(visitor.workspace(), data)
    )


@st.cache_resource(max_entries=8, show_spinner="Reading the images…")
def _test_images(
    _workspace: Workspace, data: str, size: int, limit: int | None, stamp: str
) -> tuple[ImageSet, dict[int, int]]:
    """The stamp names the files, so the workspace is no part of the key: a class shares them."""
    part = read_split(_workspace, data, "test", size, limit)
    return part, {image: row for row, image in enumerate(image_ids(part.images).tolist())}
