"""Attack results, kept so that changing K or the view does not run an attack again."""

import threading
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import streamlit as st
from cachetools import LRUCache

from les_core.attacks.catalogue import DETECTOR_AWARE, STRENGTHS, Attack
from les_core.base.errors import LesError
from les_core.detectors.calibration import DEFAULT_K
from les_ui.session import visitor, work
from les_ui.views.lab.chosen_image import ChosenImage

if TYPE_CHECKING:
    from les_core.workflows.lab import AttackResult, Lab, Order

OWN_RESULTS = 12
BATCH, STEPS_A_BATCH = 8, 160

# Only results on bundled photos and public data sets come here.
_shared: LRUCache[Hashable, Any] = LRUCache(64)
_shared_lock = threading.Lock()
_waiting: list[Order] = []


@dataclass(frozen=True)
class Request:
    """Equal requests give equal results."""

    setting: Hashable  # the image and the models
    attack: Attack
    k: float  # the one that it aims under, if it knows the detector
    is_sweep: bool = False

    @classmethod
    def of(cls, image: ChosenImage, lab: Lab, attack: Attack, k: float) -> Self:
        models = (lab.classifier.fingerprint, lab.attacker.fingerprint, lab.detector.energy_key)
        setting = (image.key, *models, lab.detector.threshold())
        return cls(setting, attack, k if attack.kind.family == DETECTOR_AWARE else DEFAULT_K)

    def swept(self) -> Self:
        return replace(self, attack=self.attack.with_eps(STRENGTHS[0]), is_sweep=True)


@dataclass
class Attacks:
    """A visit's attacks. Any click interrupts the page, so what was asked for is noted first."""

    results: LRUCache[Hashable, AttackResult] = field(default_factory=lambda: LRUCache(OWN_RESULTS))
    pending: Request | None = None
    shown: tuple[Request, list[AttackResult]] | None = None
    swept: tuple[Request, list[AttackResult]] | None = None
    started: bool = False
    presses: int = 0

    def finish_pending(self, image: ChosenImage, lab: Lab) -> None:
        if (request := self.pending) is None:
            return
        if Request.of(image, lab, request.attack, request.k).setting != request.setting:
            self.pending = None
            st.toast("The attack was stopped, since its image or models were changed.")
            return
        sweep = [request.attack.with_eps(eps) for eps in STRENGTHS if request.is_sweep]
        try:
            results = [attacked(image, lab, each, request.k) for each in sweep or [request.attack]]
        except LesError:
            self.pending = None
            raise
        if self.pending is request:
            self.pending = None
            setattr(self, "swept" if sweep else "shown", (request, results))


def attacks() -> Attacks:
    state: Attacks = visitor.memory().setdefault("attacks", Attacks())
    return state


def attacked(image: ChosenImage, lab: Lab, attack: Attack, k: float) -> AttackResult:
    request = Request.of(image, lab, attack, k)
    key = (request.setting, attack.model_dump_json(), request.k)
    store: LRUCache[Hashable, AttackResult] = attacks().results if image.is_upload else _shared

    def known() -> AttackResult | None:
        with _shared_lock:
            return store.get(key)

    if result := known():
        return result
    order = lab.order(image.file.fitted(lab.classifier).pixels, attack, k)

    def is_done() -> bool:
        """Someone ahead may have taken this one along, or have worked out the same example."""
        return order.attacked is not None or known() is not None

    _waiting.append(order)
    try:
        with work.attack_turn(needless=is_done) as progress:
            if not is_done():
                order.carry_out(_company(order), progress=progress)
    finally:
        _waiting.remove(order)
    result = known() or order.result()
    with _shared_lock:
        store[key] = result
    return result


def _company(order: Order) -> list[Order]:
    """Fewer for a long attack, so that the batch stays within one visitor's time limit."""
    most = min(BATCH, STEPS_A_BATCH // int(order.attack.settings.get("steps", 1)))
    return [other for other in list(_waiting) if other is not order and order.goes_with(other)][
        : max(0, most - 1)
    ]
