"""Attack results, kept so that changing K or the view does not run an attack again."""

import threading
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache

from les_core.attacks.catalogue import DETECTOR_AWARE, Attack
from les_ui import private, work
from les_ui.lab.subject import Subject

if TYPE_CHECKING:
    from les_core.lab import AttackResult, Lab

OWN_RESULTS = 12

# Only results on bundled photos and public data sets come here.
_shared: LRUCache[Hashable, Any] = LRUCache(64)
_shared_lock = threading.Lock()


def setting_key(subject: Subject, lab: "Lab") -> Hashable:
    return (
        subject.key,
        lab.classifier.fingerprint,
        lab.attacker.fingerprint,
        lab.detector.fingerprint,
    )


def attacked(subject: Subject, lab: "Lab", attack: Attack, k: float) -> "AttackResult":
    aim = lab.detector.threshold(k) if attack.kind.family == DETECTOR_AWARE else None
    key = (setting_key(subject, lab), attack.model_dump_json(), aim)
    store: LRUCache[Hashable, AttackResult] = (
        private.store().setdefault("results", LRUCache(OWN_RESULTS)) if subject.private else _shared
    )

    def known() -> "AttackResult | None":
        with _shared_lock:
            return store.get(key)

    if (result := known()) is None:
        pixels = subject.fitted(lab.classifier.size).pixels
        # Someone ahead in the queue may be working out the same example.
        with work.attack_turn(needless=lambda: known() is not None) as progress:
            result = known() or lab.attack(pixels, attack, k=k, progress=progress)
            with _shared_lock:
                store[key] = result
    return result
