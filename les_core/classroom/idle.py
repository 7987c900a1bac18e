"""Removing the files of a public server's visitors who have stopped coming."""

import logging
import os
import shutil
import threading
import time
from contextlib import suppress

from les_core.base.workspace import Workspace
from les_core.classroom.people import guests_folder
from les_core.classroom.roster import Roster
from les_core.jobs.job import Job

LONGEST_PAUSE = 600

log = logging.getLogger(__name__)


def note_visit(workspace: Workspace) -> None:
    """The folder's own time is that of the last visit, so it outlasts a restart."""
    with suppress(OSError):  # They have no files yet.
        os.utime(workspace.home)


def remove_idle(roster: Roster, hours: float) -> None:
    """Students who joined with a code are kept elsewhere, and never touched."""
    root, oldest = guests_folder(roster.owner), time.time() - hours * 3600
    for home in root.glob("*"):
        if home.stat().st_mtime < oldest and not Job.running_under(home):
            shutil.rmtree(home, ignore_errors=True)
    # Whoever has handed in keeps their name and recovery code, to come back for the mark.
    roster.remove_guests_without_work()


def keep_removing_idle(roster: Roster, hours: float) -> None:
    def loop() -> None:
        while True:
            try:
                remove_idle(roster, hours)
            except OSError as error:
                log.warning("Idle visitors' files could not be removed: %s", error)
            time.sleep(min(LONGEST_PAUSE, max(1, hours * 360)))

    threading.Thread(target=loop, daemon=True).start()
