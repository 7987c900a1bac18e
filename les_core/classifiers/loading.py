"""From a name or a file to a classifier."""

import threading
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL.Image import Resampling
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from les_core.base.errors import LesError, blaming
from les_core.base.progress import Progress, silent
from les_core.base.storage import fingerprint, read_arrays
from les_core.base.workspace import Workspace
from les_core.classifiers.architectures import ARCHITECTURES
from les_core.classifiers.classifier import Classifier
from les_core.classifiers.library import (
    FITTED,
    PRETRAINED,
    ClassifierHeader,
    Pretrained,
    find_classifier,
    find_pretrained,
)
from les_core.classifiers.wrapping import wrapped_classifier
from les_core.data.classes import imagenet_words
from les_core.data.decode import Framing

# Depthwise convolutions are slower in bfloat16, and narrow networks gain little.
HALVE_WELL = ("resnet18", "resnet50")


_loaded: dict[tuple[Pretrained | Path, int], Classifier] = {}
_loading: dict[tuple[Pretrained | Path, int], threading.Lock] = {}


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


def build_network(architecture: str, classes: int, progress: Progress = silent) -> nn.Sequential:
    """Its last module holds every weight that training sets, and that a file keeps."""
    if backbone := _backbone(architecture):
        normalise, body = _timm_network(backbone, progress)
        body.reset_classifier(0)
        head = nn.Linear(body.head_hidden_size, classes)
        return _channels_last(nn.Sequential(nn.Sequential(normalise, body), head)).eval()
    if architecture not in ARCHITECTURES:
        known = ", ".join(ARCHITECTURES)
        raise LesError(
            f"Unknown architecture {architecture!r}. Use {known}, or {FITTED} and a timm name."
        )
    body = _channels_last(ARCHITECTURES[architecture](classes))
    return nn.Sequential(Normalise([0.47] * 3, [0.25] * 3), body)


@torch.inference_mode(False)  # Weights made in that mode could never pass a gradient.
def load_classifier(
    name_or_file: str | Path, progress: Progress = silent, workspace: Workspace | None = None
) -> Classifier:
    """A bundled, pretrained or user's classifier, kept in memory after its first use."""
    workspace = workspace or Workspace.from_environment()
    source = find_classifier(workspace, name_or_file)
    key = (source, source.stat().st_mtime_ns if isinstance(source, Path) else 0)
    if key not in _loaded:
        pretrained = (
            _backbone(read_arrays(source, ClassifierHeader)[0].architecture)
            if isinstance(source, Path)
            else source
        )
        if pretrained:
            # Outside the lock, where everyone who waits has a bar and can cancel.
            pretrained.fetch(progress, may_download=workspace.is_owner)
        # A class that opens a page together must not load thirty copies.
        with _loading.setdefault(key, threading.Lock()):
            if key not in _loaded:
                _loaded[key] = (
                    _from_file(source) if isinstance(source, Path) else _from_timm(source)
                )
    return _loaded[key]


def _backbone(architecture: str) -> Pretrained | None:
    name = architecture.removeprefix(FITTED)
    return None if name == architecture else find_pretrained(name)


def _from_file(path: Path) -> Classifier:
    header, arrays = read_arrays(path, ClassifierHeader)
    network: nn.Module = (whole := build_network(header.architecture, len(header.classes)))
    try:
        whole[-1].load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    except RuntimeError as error:
        raise ClassifierHeader.damaged(path, "its weights do not fit its architecture") from error
    backbone = _backbone(header.architecture)
    if not backbone or backbone.name in PRETRAINED:
        network = _folded(network)
    halves = bool(backbone and backbone.name in HALVE_WELL)
    known_by = fingerprint(arrays[name] for name in sorted(arrays))
    return Classifier(
        path.stem, network, header.classes, header.size, halves_well=halves, fingerprint=known_by
    )


def _from_timm(pretrained: Pretrained) -> Classifier:
    normalise, body = _timm_network(pretrained, silent)
    name, wanted = pretrained.name, body.pretrained_cfg
    network = _channels_last(nn.Sequential(normalise, body))
    return Classifier(
        name,
        _folded(network) if name in PRETRAINED else network,
        _timm_classes(body),
        pretrained.size,
        Framing(
            wanted["crop_pct"],
            Resampling[wanted["interpolation"].upper()],
            squash=wanted["crop_mode"] == "squash",
        ),
        halves_well=name in HALVE_WELL,
        fingerprint=pretrained.timm_name,
    )


def _timm_classes(body: Any) -> list[str]:
    from timm.data import ImageNetInfo, infer_imagenet_subset

    if body.num_classes == len(imagenet_words()):
        return list(imagenet_words())
    if subset := infer_imagenet_subset(body):
        about = ImageNetInfo(subset)
        return [f"{about.label_name_to_description(n)} ({n})" for n in about.label_names()]
    return [f"class {index}" for index in range(body.num_classes)]


def _timm_network(pretrained: Pretrained, progress: Progress) -> tuple[Normalise, Any]:
    import timm

    weights = {"file": str(pretrained.fetch(progress)), "custom_load": False}
    body: Any = timm.create_model(pretrained.timm_name, True, pretrained_cfg_overlay=weights)
    return Normalise(body.pretrained_cfg["mean"], body.pretrained_cfg["std"]), body


def _channels_last[Network: nn.Module](network: Network) -> Network:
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
    return _channels_last(network)


def as_classifier(
    given: Any, sample: np.ndarray, progress: Progress = silent, workspace: Workspace | None = None
) -> Classifier:
    """From a name, a file or a module, which is tried on the sample."""
    if isinstance(given, str | Path):
        return load_classifier(given, progress, workspace)
    with blaming("classifier"):
        return given if isinstance(given, Classifier) else wrapped_classifier(given, sample)
