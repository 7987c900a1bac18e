"""Everything that decides how a detector is trained, as one frozen value."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from les_core.attacks.catalogue import Attack
from les_core.changes import Change
from les_core.errors import LesError
from les_core.storage import Value

MAX_STAGES = 12
MAX_WIDTH = 256
MAX_STEPS = 125_000
MAX_SEED = 2**31 - 1


class Stage(Value):
    """A new layer and how it is trained. With width 0, all layers so far are tuned together."""

    width: int = Field(ge=0, le=MAX_WIDTH)
    target: float = Field(gt=0, le=1000)  # λa, the energy asked of adversarial images
    steps: int = Field(ge=1, le=MAX_STEPS)
    rate: float = Field(gt=0, le=1000)


class Copy(Value):
    """The pairs of the last ε are also learnt from after this change to both their images."""

    change: Change
    caution: float = Field(default=1, gt=0)  # what a false alarm on one weighs, against a miss


class Recipe(Value):
    name: str = Field(max_length=40)
    stages: tuple[Stage, ...] = Field(min_length=1, max_length=MAX_STAGES)
    natural_target: float = Field(default=0.1, gt=0)  # λn
    loss: Literal["squared", "log-squared", "logistic"] = "squared"
    optimiser: Literal["whitened", "adam", "sgd"] = "whitened"
    padding: bool = False
    batch_norm: bool = False
    attack: Attack = Attack.of("pgd")
    # Equal shares of the images are attacked at each of these, where the attack has an ε.
    epsilons: tuple[Annotated[int, Field(ge=1, le=80)], ...] = Field(default=(8,), min_length=1)
    copies: tuple[Copy, ...] = ()
    # Calibration images take those changes in turn too, so that the threshold allows for them.
    calibrate_on_copies: bool = False
    images: int = Field(default=1000, ge=20, le=50_000)
    batch: int = Field(default=32, ge=2, le=1000)
    crop: int | None = Field(default=None, ge=3, le=1024)
    size: int | None = None  # the image size that it is meant for, if not the data's own
    seed: int = Field(default=0, ge=0, le=MAX_SEED)

    @model_validator(mode="after")
    def _can_be_trained(self) -> Self:
        if not self.stages[0].width:
            raise ValueError("the first stage needs a width")
        if any(stage.target <= self.natural_target for stage in self.stages):
            raise ValueError("every adversarial target λa must be above the natural target λn")
        return self

    @property
    def attacks(self) -> list[Attack]:
        if not self.attack.kind.has_eps:
            return [self.attack]
        return [self.attack.with_eps(eps) for eps in self.epsilons]

    @property
    def calibration_changes(self) -> list[Change]:
        changes = (copy.change for copy in self.copies if self.calibrate_on_copies)
        return list(dict.fromkeys(changes))

    @property
    def is_long(self) -> bool:
        """Whether its duration should be shown before it starts."""
        return self.batch * sum(stage.steps for stage in self.stages) > 100_000

    @property
    def widths(self) -> list[int]:
        return [stage.width for stage in self.stages if stage.width]

    @property
    def layer_targets(self) -> list[float]:
        """The λa that each layer's energy was last trained towards."""
        targets: list[float] = []
        for stage in self.stages:
            targets = [*(targets if stage.width else targets[:-1]), stage.target]
        return targets

    @property
    def smallest_image(self) -> int:
        return 1 if self.padding else 2 * len(self.widths) + 1

    @property
    def shapes(self) -> list[tuple[int, int, int, int]]:
        """Each layer's kernel."""
        return [(outputs, inputs, 3, 3) for inputs, outputs in pairwise([3, *self.widths])]

    def with_stages(self, **columns: Sequence[float]) -> Self:
        """Replace a setting in every stage, as in with_stages(steps=(100, 100, 50))."""
        depths = {len(column) for column in columns.values()}
        if depths - {len(self.stages)} and (len(depths) > 1 or len(columns) < 4):
            raise LesError(
                f"Give {len(self.stages)} values, one a stage. For another depth, give equally "
                "many widths, targets, steps and rates."
            )
        stages = [
            {
                **dict(self.stages[min(layer, len(self.stages) - 1)]),
                **{key: column[layer] for key, column in columns.items()},
            }
            for layer in range(max(depths, default=len(self.stages)))
        ]
        return self.changed(stages=stages)
