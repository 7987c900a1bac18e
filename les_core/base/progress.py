"""How long work reports back. A listener cancels the work by raising."""

from collections.abc import Callable, Iterator

Progress = Callable[[str, int, int], None]
"""Called with what is being done, the units finished and the units in all."""


def silent(task: str, done: int, total: int) -> None:
    """The listener for callers that do not care."""


def batches(total: int, size: int, task: str = "", progress: Progress = silent) -> Iterator[slice]:
    """Cut range(total) into slices, and report each as it is finished."""
    progress(task, 0, total)
    for start in range(0, total, size):
        yield slice(start, start + size)
        progress(task, min(start + size, total), total)


def portion(progress: Progress, task: str, index: int, count: int) -> Progress:
    """Report one of `count` equal pieces of work as part of a single task."""
    return lambda _, done, total: progress(
        task, 100 * index + 100 * done // max(total, 1), 100 * count
    )
