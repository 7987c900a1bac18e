"""Detectors in a class's links. Everyone has a `my fast`, so a link says whose it means."""

from les_core.base.workspace import Workspace
from les_core.classroom.people import TEACHER, person_of
from les_core.classroom.room import published_name
from les_core.detectors.library import own_detector_names


def link_text(workspace: Workspace, detector: str) -> str:
    return (
        f"{detector}@{_visitor_mark(workspace)}"
        if detector in own_detector_names(workspace)
        else detector
    )


def linked_detector(workspace: Workspace, text: str) -> str:
    """Its name for this visitor. Another student's detector keeps a name that no menu has."""
    name, _, owner = text.rpartition("@")
    if owner == _visitor_mark(workspace):
        return name
    return published_name(name) if owner == TEACHER else text


def _visitor_mark(workspace: Workspace) -> str:
    return person_of(workspace)[:8]
