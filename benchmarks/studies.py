"""Every study on the quick budget, with nothing cached."""

import tempfile

from benchmarks.timing import command
from les_core.studies.definitions import STUDIES

with tempfile.TemporaryDirectory() as out:
    for name in STUDIES:
        seconds, memory = command("study", "run", name, "--out", out)
        print(f"{name}: {seconds:.0f} s, {memory:.1f} GB", flush=True)
