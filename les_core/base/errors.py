"""The one kind of error that is shown to people as it is."""

from collections.abc import Iterator
from contextlib import contextmanager


class LesError(ValueError):
    """A problem the user can mend. Its message names the cause and the way out."""


class DownloadError(LesError):
    """Something that is needed could not be fetched."""


class ImpossibleSetting(LesError):
    def __str__(self) -> str:
        setting, reason = self.args
        return f"Impossible setting{' for ' * bool(setting)}{setting.replace('_', ' ')}: {reason}."


@contextmanager
def blaming(argument: str) -> Iterator[None]:
    """For what a user passed in Python. Their own traceback stays attached as the cause."""
    try:
        yield
    except LesError as error:
        raise LesError(f"{argument}: {error}") from error
    except Exception as error:
        raise LesError(f"{argument} raised {type(error).__name__}: {error}") from error
