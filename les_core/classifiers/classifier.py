"""A frozen classifier, ready to predict and to be attacked."""

import logging
from collections.abc import Sequence
from copy import deepcopy
from difflib import get_close_matches
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from les_core.base.device import as_unit, best_device, has_quick_bfloat16, plain_torch
from les_core.base.errors import LesError
from les_core.base.progress import batches
from les_core.base.storage import fingerprint
from les_core.base.wording import printable, some
from les_core.data.arrays import as_array
from les_core.data.classes import ClassFinder, in_words
from les_core.data.dataset import ImageSet
from les_core.data.decode import WHOLE_SQUARE, Fitted, Framing, fit

PIXELS_PER_BATCH = 128 * 32 * 32
REMEMBERED_SETS = 100

log = logging.getLogger(__name__)


class _InBfloat16(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network.bfloat16()

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.network(images.bfloat16())
        return logits.float()


class _Detaching(TorchFunctionMode):
    """deepcopy refuses computed tensors, such as weight_norm's or a kept activation."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **(kwargs or {}))


def weights_fingerprint(network: nn.Module) -> str:
    return fingerprint(as_array(each) for each in (*network.parameters(), *network.buffers()))


class Classifier:
    def __init__(
        self,
        name: str,
        network: nn.Module,
        classes: Sequence[str],
        size: int,
        framing: Framing = WHOLE_SQUARE,
        *,
        halves_well: bool = False,
        fingerprint: str = "",
    ) -> None:
        self.name = name
        self.classes = tuple(map(in_words, classes))
        self._find_class = ClassFinder(self.classes)
        self.size = size
        self.input_shape: tuple[int, ...] = (3, size, size)
        self.framing = framing
        self._halves_well = halves_well
        self.device = best_device()
        with _Detaching():  # A copy, so that the caller's model stays as it was.
            self.network = deepcopy(network).eval().requires_grad_(False).to(self.device)
        # Of the weights as they were given: those of a folded model differ between machines.
        self.fingerprint = fingerprint or weights_fingerprint(network)
        self.batch_size = max(1, PIXELS_PER_BATCH // size**2)
        self._predictions: dict[str, np.ndarray] = {}

    @cached_property
    def rough_network(self) -> nn.Module:
        """For gradients only: in bfloat16, where that is quicker. It never judges an image."""
        if not (self._halves_well and has_quick_bfloat16(self.device)):
            return self.network
        with torch.inference_mode(False):
            return _InBfloat16(deepcopy(self.network))

    def fit(self, image: Image.Image) -> Fitted:
        """The image as this model expects it. One that has its size keeps its pixels."""
        return fit(image, self.size, self.framing)

    def probabilities(self, images: np.ndarray) -> np.ndarray:
        with plain_torch(), torch.no_grad():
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
