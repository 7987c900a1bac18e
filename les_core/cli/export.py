"""les export"""

from pathlib import Path
from typing import Annotated

import typer

from les_core.cli.console import K
from les_core.errors import LesError


def export(
    out: Annotated[Path, typer.Option(help="The .onnx file to write.")],
    detector: Annotated[str, typer.Option(help="A name or a file.")] = "cifar10",
    k: K = 95,
) -> None:
    """Write a detector as ONNX, checked against onnxruntime."""
    from les_core.detector.library import load_detector
    from les_core.storage import check_writable, write_atomically

    check_writable(out)
    try:
        from les_core.detector.export import to_onnx
    except ImportError as error:
        raise LesError('Export needs ONNX. In the project folder: pip install ".[onnx]"') from error
    loaded = load_detector(detector)
    write_atomically(out, to_onnx(loaded, k))
    print(
        f"Saved {out}: float images of N×3×{loaded.size}×{loaded.size} in; energy and "
        "adversarial out."
    )
