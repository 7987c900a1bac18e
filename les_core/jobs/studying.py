"""What a worker does to rerun a study."""

from pathlib import Path

from les_core.base.progress import Progress
from les_core.base.workspace import Workspace
from les_core.studies.runner import run_study


def work(
    workspace: Workspace,
    folder: Path,
    progress: Progress,
    name: str,
    data: str,
    models: dict[str, str],
    jobs: int | None,
) -> None:
    run_study(
        name,
        folder,
        data=[data],
        budget="quick",
        models=models,
        jobs=jobs,
        progress=progress,
        workspace=workspace,
    )
