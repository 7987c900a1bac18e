"""Small pieces of messages."""

import re
from collections.abc import Sequence

# Control characters, line breaks, overrides of the writing direction, and undecodable bytes.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """One line that a terminal shows and does not obey, whatever file names are in it."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (", …" if len(names) > 3 else "")
