import sys
from unittest.mock import Mock

import pytest

from les_core.cli.console import print_reports, progress_bars
from les_core.data.decode import to_png

NASTY = "a\x1b[2J\r\n\x9b\u202eé"
SHOWN = r"a\x1b[2J\r\n\x9b\u202eé"


def test_control_characters_never_reach_the_terminal(les, tmp_path, tiles):
    (folder := tmp_path / NASTY).mkdir()
    (folder / f"{NASTY}.png").write_bytes(to_png(tiles[0]))
    for suffix in ("jpg", "txt"):
        (folder / f"{NASTY}.{suffix}").write_text("words")
    for arguments in (
        ["detect", folder],
        ["detect", folder, "--json"],
        ["detect", folder, "--detector", folder / f"{NASTY}.txt"],
        ["evaluate", "--data", folder],
        ["calibrate", "clean", folder],
        ["detect", f"--{NASTY}"],
    ):
        shown = "".join(les(*arguments)[1:])
        assert "[2J" in shown
        assert not set(shown) & set("\x1b\r\x9b")
    assert SHOWN in les("detect", folder)[1]


def test_a_message_is_given_once(les, tile_folder):
    (tile_folder / "notes.txt").write_text("words")
    assert les("detect", tile_folder, "--calibrate", tile_folder)[2].count("Passed over 1") == 1


@pytest.mark.parametrize("terminal", [False, True])
def test_bars_are_drawn_on_a_terminal_only(monkeypatch, terminal):
    monkeypatch.setattr("tqdm.tqdm", bar := Mock(return_value=Mock(n=0)))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with progress_bars() as progress:
        progress("Working", 1, 2)
    assert bar.called == terminal


def test_a_rows_note_is_shown(capsys):
    row = {"adversarial": False, "energy": 1, "threshold": 2, "note": "Rounded."}
    print_reports(iter([row]), lambda row: "a.npy", as_json=False)
    assert capsys.readouterr().out.endswith("a.npy  (Rounded.)\n")
