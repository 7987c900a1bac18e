"""Cached access to stored files. Keys are paths, so no visitor gets another's by its name."""

from pathlib import Path

import streamlit as st

from les_core.data.dataset import Part
from les_core.data.sources import read_part
from les_core.detector.detector import Detector
from les_core.detector.library import find_detector
from les_core.evaluation.results import Evaluation, Suite, evaluation_path


def detector(name: str) -> Detector:
    path = find_detector(name)
    return _detector(path, path.stat().st_mtime_ns)


def evaluation(of: Detector, suite: Suite = "standard") -> Evaluation | None:
    """None also if the one on disk belongs to earlier weights of the same name."""
    path = evaluation_path(of.name, suite)
    found = _evaluation(path, path.stat().st_mtime_ns) if path.exists() else None
    return found if found and found.header.detector == of.fingerprint else None


@st.cache_resource(max_entries=64, show_spinner=False)
def _detector(path: Path, modified: int) -> Detector:
    return Detector.read(path)


@st.cache_resource(max_entries=64, show_spinner=False)
def _evaluation(path: Path, modified: int) -> Evaluation:
    return Evaluation.read(path)


@st.cache_resource(max_entries=6, show_spinner="Reading the images…")
def test_images(data: str, size: int, limit: int | None = None) -> Part:
    return read_part(data, "test", size, limit)
