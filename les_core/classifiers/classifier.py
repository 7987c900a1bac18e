"""A frozen classifier, ready to predict and to be attacked."""

import logging
import threading
from collections.abc import Sequence
from copy import deepcopy
from difflib import get_close_matches
from functools import cached_property
from itertools import pairwise
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from les_core.base.device import as_unit, best_device
from les_core.base.errors import LesError
from les_core.base.progress import Progress, batches, silent
from les_core.base.storage import fingerprint, read_arrays
from les_core.base.wording import printable, some
from les_core.base.workspace import Workspace
from les_core.classifiers.architectures import ARCHITECTURES
from les_core.classifiers.library import (
    FITTED,
    PRETRAINED,
    ClassifierHeader,
    Pretrained,
    find_classifier,
)
from les_core.data.classes import ClassFinder, imagenet_words, in_words
from les_core.data.dataset import ImageSet
from les_core.data.decode import Fitted, fit

PIXELS_PER_BATCH = 128 * 32 * 32
REMEMBERED_SETS = 100

_loaded: dict[tuple[str | Path, int], "Classifier"] = {}
_loading: dict[tuple[str | Path, int], threading.Lock] = {}
log = logging.getLogger(__name__)


class Normalise(nn.Module):
    """Inside the model, so that attacks work on pixels in [0, 1]."""

    mean: Tensor
    std: Tensor

    def __init__(self, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(mean).view(1, -1, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(std).view(1, -1, 1, 1), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        return (images - self.mean) / self.std


class Classifier:
    def __init__(
        self, name: str, network: nn.Module, classes: Sequence[str], size: int, crop: float = 1
    ) -> None:
        self.name = name
        self.classes = tuple(map(in_words, classes))
        self._find_class = ClassFinder(self.classes)
        self.size = size
        self.crop = crop
        self.device = best_device()
        # A copy, so that the caller's model stays as it was.
        self.network = (
            _channels_last(deepcopy(network).eval()).requires_grad_(False).to(self.device)
        )
        self.batch_size = max(1, PIXELS_PER_BATCH // size**2)
        self._predictions: dict[str, np.ndarray] = {}

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(weight.cpu().numpy() for weight in self.network.parameters())

    def fit(self, image: Image.Image) -> Fitted:
        """The image as this model expects it. One that has its size keeps its pixels."""
        return fit(image, self.size, self.crop)

    def probabilities(self, images: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            logits = [
                self.network(as_unit(torch.from_numpy(images[batch]), self.device))
                for batch in batches(len(images), self.batch_size)
            ]
        return torch.cat(logits).softmax(1).cpu().numpy()

    def predict(self, images: np.ndarray) -> np.ndarray:
        """Remembered by content: a study asks of the same sets for every detector."""
        key = fingerprint([images])
        if len(self._predictions) > REMEMBERED_SETS:
            self._predictions = {}
        known = self._predictions
        if key not in known:
            known[key] = self.probabilities(images).argmax(1)
        return known[key].copy()

    def class_index(self, name_or_number: str | int) -> int:
        """Text is tried as a name first, since a class may be named 7."""
        text = str(name_or_number)
        found = [] if isinstance(name_or_number, Integral) else self._find_class(text)
        if len(found) > 1:
            meanings = " or ".join(f"{self.classes[index]!r} ({index})" for index in found)
            raise LesError(f"{text!r} names several classes of {self.name}. Use {meanings}.")
        if found:
            return found[0]
        if text in map(str, range(len(self.classes))):
            return int(text)
        near = get_close_matches(text.casefold(), self.classes) or self.classes[:3]
        raise LesError(
            f"{self.name} has no class {name_or_number!r}. "
            f"Try {', '.join(near)}, or a number from 0 to {len(self.classes) - 1}."
        )

    def knows(self, part: ImageSet) -> bool:
        """Whether the images' labels name classes of this classifier."""
        return part.labels is not None and not self.label_warning(part)

    def label_warning(self, part: ImageSet) -> str:
        """Why the images' labels are not used, if they have labels and those are not."""
        unknown = [name for name in part.classes if len(self._find_class(name)) != 1]
        if not unknown:
            return ""
        return (
            f"The labels are not used, since {self.name} has no single class for {some(unknown)}. "
            "Its predictions on the clean images stand in."
        )

    def labels_for(self, part: ImageSet) -> np.ndarray:
        """True labels where they apply; otherwise the predictions on the clean images."""
        if self.knows(part):
            return np.array([self._find_class(name)[0] for name in part.classes])[part.labels]
        if warning := self.label_warning(part):
            log.info("%s", printable(warning))
        return self.predict(part.images)


def build_network(architecture: str, classes: int, progress: Progress = silent) -> nn.Sequential:
    """Its last module holds every weight that training sets, and that a file keeps."""
    fitted = {FITTED + name: pretrained for name, pretrained in PRETRAINED.items()}
    if architecture in fitted:
        normalise, body = _timm_network(fitted[architecture], progress)
        body.reset_classifier(0)
        head = nn.Linear(body.num_features, classes)
        return nn.Sequential(nn.Sequential(normalise, body), head).eval()
    if architecture not in ARCHITECTURES:
        known = ", ".join([*ARCHITECTURES, *fitted])
        raise LesError(f"Unknown architecture {architecture!r}. Use {known}.")
    body = _channels_last(ARCHITECTURES[architecture](classes))
    return nn.Sequential(Normalise([0.47] * 3, [0.25] * 3), body)


@torch.inference_mode(False)  # Weights made in that mode could never pass a gradient.
def load_classifier(
    name_or_file: str | Path, progress: Progress = silent, workspace: Workspace | None = None
) -> Classifier:
    """A bundled, pretrained or user's classifier, kept in memory after its first use."""
    name = str(name_or_file)
    workspace = workspace or Workspace.from_environment()
    path = None if name in PRETRAINED else find_classifier(workspace, name)
    key = (path or name, path.stat().st_mtime_ns if path else 0)
    if key not in _loaded:
        if not path:
            # Outside the lock, where everyone who waits has a bar and can cancel.
            PRETRAINED[name].fetch(progress)
        # A class that opens a page together must not load thirty copies.
        with _loading.setdefault(key, threading.Lock()):
            if key not in _loaded:
                _loaded[key] = _from_file(path, progress) if path else _from_timm(name, progress)
    return _loaded[key]


def _from_file(path: Path, progress: Progress) -> Classifier:
    header, arrays = read_arrays(path, ClassifierHeader)
    network = build_network(header.architecture, len(header.classes), progress)
    try:
        network[-1].load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    except RuntimeError as error:
        raise ClassifierHeader.damaged(path, "its weights do not fit its architecture") from error
    return Classifier(path.stem, _folded(network), header.classes, header.size)


def _from_timm(name: str, progress: Progress) -> Classifier:
    normalise, body = _timm_network(PRETRAINED[name], progress)
    size, crop = PRETRAINED[name].size, body.pretrained_cfg["crop_pct"]
    return Classifier(
        name, _folded(nn.Sequential(normalise, body)), list(imagenet_words()), size, crop
    )


def _timm_network(pretrained: Pretrained, progress: Progress) -> tuple[Normalise, Any]:
    import timm
    from safetensors.torch import load_file

    weights = pretrained.fetch(progress)
    body: Any = timm.create_model(pretrained.timm_name)
    body.load_state_dict(load_file(weights))
    return Normalise(body.pretrained_cfg["mean"], body.pretrained_cfg["std"]), body


def _channels_last(network: nn.Module) -> nn.Module:
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload, no-any-return]


def _folded(network: nn.Module) -> nn.Module:
    """Attacks are mostly passes through a frozen model, and this spares each a third.

    Only for our own models, in which a batch norm takes the convolution listed before it.
    """
    for parent in list(network.eval().modules()):
        for (conv_name, conv), (norm_name, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, conv_name, fuse_conv_bn_eval(conv, norm))
                # timm's norm layers hold their activation.
                setattr(parent, norm_name, getattr(norm, "act", nn.Identity()))
    return network
