import numpy as np
import pytest

from les_core import load_classifier
from les_core.attacks.cache import Attacker
from les_core.attacks.catalogue import Attack
from les_core.cache import cached_file
from les_core.detector.detector import Detector

DAMAGES = [lambda _: b"", lambda whole: whole[:-9], lambda whole: whole[:-9] + bytes([77] * 9)]


def spoil(folder, damage):
    (entry,) = (path for path in folder.iterdir() if not path.suffix)
    entry.write_bytes(damage(entry.read_bytes()))


@pytest.mark.parametrize("damage", DAMAGES)
def test_only_a_damaged_entry_is_made_again(tmp_path, detector, damage):
    made = []

    def load():
        make = lambda: made.append(1) or detector.to_bytes()  # noqa: E731
        return cached_file(tmp_path, ["key"], make, Detector.read).fingerprint

    assert (load(), load(), len(made)) == (detector.fingerprint, detector.fingerprint, 1)
    spoil(tmp_path, damage)
    assert (load(), load(), len(made)) == (detector.fingerprint, detector.fingerprint, 2)


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_attacked_set_is_made_again(tmp_path, tiles, damage):
    work = (Attack.of("fgsm"), load_classifier("cifar10-vgg"), tiles[:4], np.arange(4), 0)
    attacked = Attacker(tmp_path)(*work)
    spoil(tmp_path, damage)
    assert np.array_equal(Attacker(tmp_path)(*work), attacked)
