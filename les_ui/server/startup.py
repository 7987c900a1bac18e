"""What a server does once, as it starts, whether by `les app` or by `streamlit run`."""

import os
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import streamlit as st

from les_core.base.errors import LesError
from les_core.classroom.claim import claim_home
from les_core.classroom.idle import keep_removing_idle
from les_core.jobs.processes import GENTLE_THREADS
from les_ui.session import internals, visitor, visits


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    os.environ.update(GENTLE_THREADS)  # Before any page imports torch.
    internals.never_ask_for_own_address()
    try:
        _start()
    except LesError as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        os._exit(2)  # An exception would be shown as a traceback.
    yield


def _start() -> None:
    serving, roster = visitor.serving(), visitor.classroom()
    claim_home(roster.owner, serving.own_address(*visitor.listening()))
    # On a private server, the owner's own jobs stay outside the queue.
    roster.dispatcher.adopt(roster.owner.home if serving.shared else roster.folder)
    visits.keep_sweeping(roster)
    if serving.mode == "public":
        keep_removing_idle(roster, serving.idle_hours)
    with suppress(OSError):  # The log may lie on a full disk.
        for line in _invitation():
            print(line)
    visitor.print_owner_link()
    if not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=[visitor.owner_link()], daemon=True).start()
    if serving.shared:
        threading.Thread(target=_load_models, daemon=True).start()


def _invitation() -> list[str]:
    serving, codes, lines = visitor.serving(), visitor.classroom().codes, []
    if serving.shared or serving.url or visitor.listening()[0] != "127.0.0.1":
        who = "Students" if serving.mode == "classroom" else "Visitors"
        lines += [f"{who} open: {each}" for each in serving.addresses(*visitor.listening())]
    if serving.mode == "classroom":
        lines.append(f"Join code:     {codes.join}")
    if serving.shared:
        lines.append(f"Teacher code:  {codes.teacher}  (keep it to yourself)")
    if serving.mode == "public":
        lines.append(serving.idle_rule)
    return lines


def _load_models() -> None:
    """While the students are still typing the code."""
    from les_core.classifiers.loading import load_classifier

    try:
        load_classifier("resnet18")
    except LesError:
        missing = "ResNet-18 is not here, so the CIFAR-10 models will serve."
        print(f"{missing} `les prefetch` fetches it.", file=sys.stderr)
