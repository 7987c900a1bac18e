"""Showing errors, and names that users chose, as text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from les_core.base.errors import LesError


def escape_markdown(text: object) -> str:
    """So that names and messages stay text."""
    # The joiner stops Streamlit from turning addresses into links and :words: into icons.
    escaped = re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))
    return re.sub(r"(\\:(?! )|\\@|(?<=www))", "\\1\u2060", escaped)


@contextmanager
def showing_errors() -> Iterator[None]:
    try:
        yield
    except LesError as error:
        st.error(escape_markdown(error))
    except OSError as error:
        st.error(escape_markdown(f"A file could not be read or written: {error.strerror}."))
