"""les export"""

from pathlib import Path
from typing import Annotated

import typer

from les_core.cli.console import DetectorName, Force, K, say, warn_at_chance
from les_core.errors import LesError


def export(
    out: Annotated[Path, typer.Option(help="The .onnx file to write.")],
    detector: DetectorName = "general",
    k: K = 95,
    force: Force = False,
) -> None:
    """Write a detector as ONNX, checked against onnxruntime."""
    from les_core.detector.library import find_detector, load_detector
    from les_core.storage import check_output, write_atomically

    check_output(out, [".onnx"], [find_detector(detector)], force=force)
    try:
        from les_core.detector.export import to_onnx
    except ImportError as error:
        raise LesError('Export needs ONNX. In the project folder: pip install ".[onnx]"') from error
    loaded = load_detector(detector)
    write_atomically(out, to_onnx(loaded, k))
    say(
        f"Saved {out}: float images of N×3×H×W in; energy and adversarial out. Its threshold "
        f"holds for {loaded.calibrated_sizes}."
    )
    warn_at_chance(loaded)
