"""les download"""

from typing import Annotated

import typer

from les_core.cli.console import progress_bars
from les_core.errors import LesError


def download(
    name: Annotated[str, typer.Argument(help="cifar10, cifar100 or tiny-imagenet.")],
) -> None:
    """Download a data set from the Hugging Face hub."""
    from les_core.data.public import PUBLIC_SETS

    if name not in PUBLIC_SETS:
        raise LesError(f"There is no data set {name!r}. Use {', '.join(PUBLIC_SETS)}.")
    with progress_bars() as progress:
        PUBLIC_SETS[name].download(progress)
    print(f"{name} is in {PUBLIC_SETS[name].folder}")
