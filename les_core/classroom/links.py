"""Detectors in a class's links. Everyone has a `my fast`, so a link says whose it means."""

from les_core.classroom.room import published_name
from les_core.detector.library import own_detector_names
from les_core.paths import home, owner_home

TEACHER = "teacher"


def link_text(detector: str) -> str:
    return f"{detector}@{_visitor_mark()}" if detector in own_detector_names() else detector


def linked_detector(text: str) -> str:
    """Its name for this visitor. Another student's detector keeps a name that no menu has."""
    name, _, owner = text.rpartition("@")
    if owner == _visitor_mark():
        return name
    return published_name(name) if owner == TEACHER else text


def _visitor_mark() -> str:
    # A student's folder is named by a hash, which does not give the cookie away.
    return TEACHER if home() == owner_home() else home().name[:8]
