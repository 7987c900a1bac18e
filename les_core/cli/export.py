"""les export"""

from pathlib import Path
from typing import Annotated

import typer

from les_core.base.errors import LesError
from les_core.cli.console import DetectorName, Force, K, check_out, say, warn_at_chance


def export(
    out: Annotated[Path, typer.Option(help="The .onnx file to write.")],
    detector: DetectorName = "general",
    k: K = 95,
    force: Force = False,
) -> None:
    """Write a detector as ONNX, checked against onnxruntime."""
    from les_core.base.storage import write_atomically
    from les_core.detectors.library import load_detector

    check_out(out, [".onnx"], force, detector=detector)
    loaded = load_detector(detector)
    try:
        from les_core.detectors.les.export import to_onnx

        content = to_onnx(loaded, k)
    except ImportError as error:
        raise LesError('Export needs ONNX. In the project folder: pip install ".[onnx]"') from error
    write_atomically(out, content)
    say(
        f"Saved {out}: float images of N×3×H×W in; energy and adversarial out. Its threshold "
        f"holds for {loaded.by_size.sizes_in_words}."
    )
    warn_at_chance(loaded)
