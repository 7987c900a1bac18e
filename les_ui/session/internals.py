"""All that the app needs of Streamlit's private parts. The browser tests hold each."""

from typing import Any

from streamlit import net_util
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx


def never_ask_for_own_address() -> None:
    """To judge a foreign origin, Streamlit would ask the internet for this machine's address."""
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]


def session_id() -> str:
    return str(_context().session_id)


def is_connected(session: str) -> bool:
    """A session-scoped cache would tell too, but it drops everything at a network's hiccup."""
    return Runtime.instance().is_active_session(session)


def close_session(session: str) -> None:
    """With its camera picture, which would stay until some other tab closes."""
    Runtime.instance().clear_user_info_for_session(session)


def drop_upload(file_id: str) -> None:
    """Streamlit would keep it to the end of the visit, even if it is over a limit."""
    _context().uploaded_file_mgr.remove_file(session_id(), file_id)


def _context() -> Any:
    return get_script_run_ctx()
