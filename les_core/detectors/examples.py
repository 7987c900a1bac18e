"""What any kind of detector is fitted on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from les_core.attacks.cache import AttackCache
from les_core.base.errors import LesError
from les_core.base.progress import Progress, silent
from les_core.base.workspace import Workspace
from les_core.classifiers.classifier import Classifier
from les_core.data.dataset import ImageSet, Split
from les_core.data.sources import origin_of, read_split
from les_core.detectors.detector import Detector
from les_core.detectors.les.mixture import make_mixture
from les_core.detectors.les.pairs import Pairs, make_pairs
from les_core.detectors.les.photo_pool import PhotoPool, read_pool
from les_core.detectors.les.recipe import Recipe


@dataclass
class Examples:
    """Natural images, and their attacked copies by a recipe. Each is made when it is first used."""

    workspace: Workspace
    data: str
    recipe: Recipe
    substitute: Classifier
    attacks_made: AttackCache
    progress: Progress = silent
    splits: Mapping[Split, ImageSet] = field(default_factory=dict)  # instead of the data's own

    def images(self, split: Split, limit: int | None = None) -> ImageSet:
        if split in self.splits:
            return self.splits[split][:limit]
        return read_split(self.workspace, self.data, split, self.size, limit, self.progress)

    @property
    def size(self) -> int:
        return self.substitute.size

    @cached_property
    def pool(self) -> PhotoPool:
        return read_pool(self.workspace, self.data, self.size, self.progress)

    @cached_property
    def pairs(self) -> Pairs:
        recipe = self.recipe
        if (side := min(self.size, recipe.crop or self.size)) < recipe.smallest_image:
            raise LesError(f"{side} pixels are too few for so many layers. Turn padding on.")
        if recipe.any_picture:
            return make_mixture(self.pool, recipe, self.attacks_made, self.progress)
        images = self.images("train", recipe.images)
        return make_pairs(images, self.substitute, recipe, self.attacks_made, self.progress)

    def calibrate[AnyDetector: Detector](self, detector: AnyDetector) -> AnyDetector:
        return detector.recalibrated(self.images("calibration").images, origin_of(self.data))
