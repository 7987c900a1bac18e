"""Which classifiers there are. Only a timm name that no menu has needs torch."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pydantic import Field

from les_core.base.errors import DownloadError, LesError
from les_core.base.progress import Progress
from les_core.base.storage import Header, files_stamp, read_arrays
from les_core.base.workspace import Workspace, numbered, typed_path
from les_core.data.sources import native_size, origin_of

WEIGHTS = "model.safetensors"


class ClassifierHeader(Header):
    FORMAT = "classifier"

    architecture: str
    data: str
    classes: tuple[str, ...] = Field(min_length=2)
    size: int = Field(ge=32, le=1024)
    epochs: int
    seed: int
    train_images: int
    test_images: int
    accuracy: float


@dataclass(frozen=True)
class Pretrained:
    """An ImageNet model from timm."""

    name: str
    title: str
    timm_name: str
    size: int = 224

    @property
    def repo(self) -> str:
        return f"timm/{self.timm_name}"

    def cached(self) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(self.repo, WEIGHTS)
        return Path(found) if isinstance(found, str) else None

    def fetch(self, progress: Progress, *, may_download: bool = True) -> Path:
        """The weights' file. The hub is asked only if they are not here yet."""
        from les_core.base import hub

        if cached := self.cached():
            return cached
        way_out = "use a bundled classifier such as cifar10-vgg"
        if not may_download:
            raise DownloadError(
                f"{self.title} is not on this server, and only its owner can download it. "
                f"Ask for `les prefetch --model {self.name}`, or {way_out}."
            )
        download = hub.Download(self.repo, "model", self.title, way_out, progress)
        with download.alone(hub.lock_folder()):
            return self.cached() or download.fetch(WEIGHTS)


# An architecture named with this prefix is a frozen pretrained model under a fitted head.
FITTED = "pretrained-"

PRETRAINED = {
    entry.name: entry
    for entry in (
        Pretrained("resnet18", "ResNet-18", "resnet18.a1_in1k"),
        Pretrained("mobilenetv2", "MobileNetV2", "mobilenetv2_100.ra_in1k"),
        Pretrained("resnet50", "ResNet-50", "resnet50.a1_in1k"),
    )
}


@dataclass(frozen=True)
class Roles:
    """The paper's three models."""

    substitute: str  # makes the training attacks
    attacker: str  # makes the black-box test attacks
    classifier: str  # is protected


def _family(data: str) -> Roles:
    return Roles(f"{data}-resnet", f"{data}-mobilenet", f"{data}-vgg")


ROLES = {
    "cifar10": _family("cifar10"),
    "cifar100": _family("cifar100"),
    "tiny-imagenet": Roles(
        "tiny-imagenet-resnet50", "tiny-imagenet-mobilenet", "tiny-imagenet-resnet18"
    ),
}
ROLES_BY_SIZE = {
    32: ROLES["cifar10"],
    64: ROLES["tiny-imagenet"],
    224: Roles("resnet18", "mobilenetv2", "resnet18"),
}


def default_roles(data: str | None, size: int | None = None) -> Roles:
    """The data set's own models, unless the images are to have another size than theirs."""
    if data and data in ROLES and size in (None, native_size(data)):
        return ROLES[data]
    return ROLES_BY_SIZE.get(size or 32, ROLES["cifar10"])


def classifier_names(workspace: Workspace) -> list[str]:
    return list(dict.fromkeys([*PRETRAINED, *workspace.files("classifiers")]))


def find_classifier(workspace: Workspace, name_or_file: str | Path) -> Path | Pretrained:
    """One of the menus, a file, or any pretrained model that timm knows."""
    name = str(name_or_file)
    if name in PRETRAINED:
        return PRETRAINED[name]
    if listed := workspace.files("classifiers").get(name):
        return listed
    if workspace.is_owner and (path := typed_path(name)).is_file():
        return path
    if pretrained := find_pretrained(name):
        return pretrained
    raise LesError(
        f"There is no classifier {name!r}. Give a file, a timm name such as resnet34, or one "
        f"of: {', '.join(classifier_names(workspace))}."
    )


@lru_cache(maxsize=64)
def find_pretrained(name: str) -> Pretrained | None:
    """Spelt as timm spells it, or as the hub does."""
    if name in PRETRAINED:
        return PRETRAINED[name]
    from timm.models import get_pretrained_cfg

    try:
        settings = get_pretrained_cfg(re.sub("^(hf[-_]hub:)?timm/", "", name))
    except RuntimeError:  # An architecture that it knows, with a tag that it does not.
        return None
    if not settings or not (settings.hf_hub_id or "").startswith("timm/"):
        return None
    channels, height, width = settings.input_size
    # Such models give the width of their embedding as their number of classes.
    if settings.num_classes % 128 == 0:
        raise LesError(f"{name} gives embeddings, not classes. Choose a timm model with a head.")
    if channels != 3 or height != width or settings.hf_hub_filename:
        raise LesError(f"{name} is no classifier of square RGB images. Choose another timm model.")
    return Pretrained(name, name, str(settings.hf_hub_id).removeprefix("timm/"), height)


def free_classifier_path(workspace: Workspace, data: str, architecture: str) -> Path:
    """A place in the user's folder that replaces and shadows nothing."""
    stem = re.sub(r"\W+", "-", f"my {origin_of(data)} {architecture}")
    name = next(name for name in numbered(stem) if name not in workspace.files("classifiers"))
    return workspace.home / "classifiers" / f"{name}.safetensors"


def classifier_stamp(workspace: Workspace, name: str) -> str:
    found = find_classifier(workspace, name)
    return files_stamp([found]) if isinstance(found, Path) else name


def input_size(workspace: Workspace, name_or_file: str) -> int:
    found = find_classifier(workspace, name_or_file)
    return (read_arrays(found, ClassifierHeader)[0] if isinstance(found, Path) else found).size
