"""Downloads from the Hugging Face hub: the only code that uses the network."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url
from tqdm import tqdm

from les_core.errors import DownloadError, LesError
from les_core.progress import Progress


@contextmanager
def plain_failure(what: str, way_out: str) -> Iterator[None]:
    try:
        yield
    except LesError:
        raise
    except Exception as error:  # The client lets its HTTP library's errors through.
        raise DownloadError(
            f"Could not download {what} ({type(error).__name__}). "
            f"Check the connection and the free disk space and try again, or {way_out}."
        ) from error


def fetch(repo: str, filename: str, task: str, progress: Progress, **options: Any) -> Path:
    class Relay(tqdm):  # type: ignore[type-arg]
        def __init__(self, **settings: Any) -> None:
            super().__init__(total=settings.get("total"), file=io.StringIO())

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            progress(task, int(self.n), int(self.total or self.n))

    # One plain attempt first: without a network, the download would retry for half a minute.
    address = hf_hub_url(repo, filename, repo_type=options.get("repo_type"))
    get_hf_file_metadata(address, timeout=constants.HF_HUB_ETAG_TIMEOUT)
    return Path(hf_hub_download(repo, filename, tqdm_class=Relay, **options))
