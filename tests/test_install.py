import shutil
import socket
import subprocess
import sys
import zipfile
from contextlib import closing, suppress
from http.client import HTTPConnection

import pytest
from support import ROOT, wait_until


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
        "les_lab/assets/classes/imagenet.csv",
        "les_ui/widgets/explorable/explorable.js",
    } <= names
    script = (
        "from les_core.base.workspace import CHECKPOINTS; print(*CHECKPOINTS.glob('*/general.*'))"
    )
    found = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path / "site", capture_output=True, text=True
    )
    assert found.stdout.startswith(str(tmp_path / "site" / "les_lab"))


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize("version", [(3, 9, 6), (3, 15, 0)])
def test_make_refuses_another_python_before_it_makes_a_venv(tmp_path, version):
    for name in ("Makefile", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "old.py").write_text(f"import sys; sys.version_info = {version}; exec(sys.argv[2])")
    command = ["make", "run", f"PYTHON='{sys.executable}' old.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "needs Python 3.14" in result.stderr
    assert "-m venv" not in result.stdout


def handshake(port, host):
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    headers = {"Host": f"{host}:{port}", "Connection": "Upgrade", "Upgrade": "websocket"}
    headers |= {"Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": "A" * 22 + "=="}
    with suppress(ConnectionError), closing(connection):
        connection.request("GET", "/_stcore/stream", headers=headers)
        return connection.getresponse().status
    return None


LES = ["-c", "from les_core.cli.main import main; main()", "app", "--no-browser"]


@pytest.mark.parametrize(
    ("command", "foreign"),
    [
        (["-m", "streamlit", "run", ROOT / "app.py", "--server.headless=1", "--server.port"], 403),
        ([*LES, "--port"], 403),
        ([*LES, "--host", "127.0.0.1", "--port"], 101),
    ],
)
def test_only_local_names_reach_the_app_unless_a_host_is_given(tmp_path, command, foreign):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with subprocess.Popen([sys.executable, *command, str(port)], cwd=tmp_path) as server:
        try:
            wait_until(lambda: handshake(port, "localhost") == 101)
            assert handshake(port, "rebound.invalid") == foreign
        finally:
            server.kill()
