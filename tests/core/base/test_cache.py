import numpy as np
import pytest

from les_core import load_classifier
from les_core.attacks.cache import AttackCache
from les_core.attacks.catalogue import Attack
from les_core.base.cache import cache_path, cached_file
from les_core.detectors.les.detector import LesDetector

DAMAGES = [lambda _: b"", lambda whole: whole[:-9], lambda whole: whole[:-9] + bytes([77] * 9)]


def spoil(folder, damage):
    (entry,) = (path for path in folder.iterdir() if not path.suffix)
    entry.write_bytes(damage(entry.read_bytes()))


@pytest.mark.parametrize("damage", DAMAGES)
def test_only_a_damaged_entry_is_made_again(tmp_path, detector, damage):
    made = []

    def load():
        make = lambda: made.append(1) or detector.to_bytes()  # noqa: E731
        return cached_file(tmp_path, ["key"], make, LesDetector.read).fingerprint

    assert (load(), load(), len(made)) == (detector.fingerprint, detector.fingerprint, 1)
    spoil(tmp_path, damage)
    assert (load(), load(), len(made)) == (detector.fingerprint, detector.fingerprint, 2)


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_attacked_set_is_made_again(tmp_path, tiles, damage):
    work = (Attack.of("fgsm"), load_classifier("cifar10-vgg"), tiles[:4], np.arange(4), 0)
    attacked = AttackCache(tmp_path)(*work)
    spoil(tmp_path, damage)
    assert np.array_equal(AttackCache(tmp_path)(*work), attacked)


def test_another_release_has_other_keys(tmp_path, monkeypatch):
    before = cache_path(tmp_path, ["key"])
    monkeypatch.setattr("les_core.base.storage.__version__", "99")
    assert cache_path(tmp_path, ["key"]) != before
