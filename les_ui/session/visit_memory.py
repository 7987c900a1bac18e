"""Memory for uploads and all that is made from them. It is emptied when the visit ends."""

import threading
import time
from functools import cache
from typing import Any

from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

# Long enough for a browser to reconnect after a hiccup.
GRACE_SECONDS = 25
SWEEP_SECONDS = 5

_stores: dict[str, dict[str, Any]] = {}


def store() -> dict[str, Any]:
    context = get_script_run_ctx()
    assert context is not None
    _start_sweeping()
    return _stores.setdefault(context.session_id, {})


def sweep(runtime: Runtime, gone_since: dict[str, float], now: float) -> None:
    """Streamlit itself keeps a closed tab's state until some other tab closes."""
    for session in list(_stores):
        if runtime.is_active_session(session):
            gone_since.pop(session, None)
        elif now - gone_since.setdefault(session, now) >= GRACE_SECONDS:
            del gone_since[session]
            _stores.pop(session).clear()
            # This closes the session, with its camera picture and its prepared downloads.
            runtime.clear_user_info_for_session(session)


@cache
def _start_sweeping() -> None:
    def keep_sweeping() -> None:
        gone_since: dict[str, float] = {}
        while True:
            time.sleep(SWEEP_SECONDS)
            sweep(Runtime.instance(), gone_since, time.monotonic())

    threading.Thread(target=keep_sweeping, daemon=True).start()
