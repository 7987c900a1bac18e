import subprocess
import sys
import zipfile

from support import ROOT


def test_the_wheel_runs_on_its_own_files(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        names = set(wheel.namelist())
    assert {
        "les_lab/app.py",
        "les_lab/pages/train.py",
        "les_lab/.streamlit/config.toml",
        "les_ui/k_control/control.js",
    } <= names
    script = "import les_core.paths as p; print(p.shelf('detectors')['cifar10'])"
    found = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path / "site", capture_output=True, text=True
    )
    assert found.stdout.startswith(str(tmp_path / "site" / "les_lab"))
