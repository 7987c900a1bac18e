"""Everything that decides how a detector is trained, as one frozen value."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from les_core.attacks.catalogue import EPS, Attack
from les_core.base.errors import ImpossibleSetting, LesError
from les_core.base.storage import Value, check_limits
from les_core.data.everyday import EverydayChange

MAX_STAGES = 12
MAX_REACH = 64
MAX_STRIDE = 16
TUNING_STEPS = 1000
MAX_SEED = 2**31 - 1
LIMITS = {"images": (20, 100_000), "batch": (2, 1000), "crop": (3, 1024), "seed": (0, MAX_SEED)}
STAGE_LIMITS = {"width": (0, 256), "target": (0, 1000), "steps": (1, 125_000), "rate": (0, 1000)}


class Stage(Value):
    """A new layer and how it is trained. With width 0, all layers so far are tuned together."""

    width: int = Field(ge=0)
    target: float = Field(gt=0)  # λa, the energy asked of adversarial images
    steps: int = Field(ge=1)
    rate: float = Field(gt=0)
    stride: int = Field(default=1, ge=1)
    kernel: int = Field(default=3, ge=1)


class Copy(Value):
    """The pairs of the last ε are also learnt from after this change to both their images."""

    change: EverydayChange
    false_alarm_weight: float = Field(
        default=1, gt=0
    )  # what a false alarm on one weighs, against a miss


def _attack_by_name(given: Any) -> Any:
    return Attack.of(given) if isinstance(given, str) else given


class Recipe(Value):
    name: str = Field(max_length=40)
    stages: tuple[Stage, ...] = Field(min_length=1)
    natural_target: float = Field(default=0.1, gt=0)  # λn
    loss: Literal["squared", "log-squared", "logistic"] = "squared"
    # What each earlier layer's own loss counts while all are tuned. At 0, only the last separates.
    earlier_weight: float = Field(default=0, ge=0, le=1)
    optimiser: Literal["whitened", "soap", "adam", "sgd"] = "whitened"
    padding: bool = False
    batch_norm: bool = False
    # Clip the first layer to ±1 instead of ReLU, so that edges do not drown faint noise.
    saturate: bool = False
    # Learn from, and calibrate at every size on, a mixture of pictures and attacks (mixture.py).
    any_picture: bool = False
    attack: Annotated[Attack, BeforeValidator(_attack_by_name)] = Attack.of("pgd")
    # Equal shares of the images are attacked at each of these, where the attack has an ε.
    epsilons: tuple[int | float, ...] = Field(default=(8,), min_length=1)
    other_attacks: tuple[Attack, ...] = ()  # each gets such a share too
    copies: tuple[Copy, ...] = ()
    # Calibration images take those changes in turn too, so that the threshold allows for them.
    calibrate_on_copies: bool = False
    images: int = 1000
    batch: int = 32
    crop: int | None = None
    size: int | None = None  # the image size that it is meant for, if not the data's own
    seed: int = 0

    @model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        """Part of the format: beyond these, one tile would take gigabytes."""
        if not self.stages[0].width:
            raise ValueError("the first stage needs a width")
        if self.reach > MAX_REACH:
            raise ValueError(f"one output may see at most {MAX_REACH} pixels; use fewer strides")
        if self.stride > MAX_STRIDE:
            raise ValueError(f"the strides may multiply to at most {MAX_STRIDE}")
        return self

    def within_limits(self) -> Self:
        if any(stage.target <= self.natural_target for stage in self.stages):
            reason = "every adversarial target λa must be above the natural target λn"
            raise ImpossibleSetting("", reason)
        if any(stage.kernel not in (1, 3) or stage.stride > 2 for stage in self.stages):
            raise ImpossibleSetting("", "a kernel's side is 1 or 3, and a stride 1 or 2")
        check_limits("stages", len(self.stages), 1, MAX_STAGES)
        for value, limits in [(self, LIMITS), *((stage, STAGE_LIMITS) for stage in self.stages)]:
            for setting, (low, high) in limits.items():
                if getattr(value, setting) is not None:
                    check_limits(setting, getattr(value, setting), low, high)
        epsilons = tuple(map(EPS.accept, self.epsilons))
        return self.model_copy(update={"attack": self.attack.within_limits(), "epsilons": epsilons})

    @property
    def attacks(self) -> list[Attack]:
        if not self.attack.kind.has_eps:
            return [*self.other_attacks, self.attack]
        return [*self.other_attacks, *(self.attack.with_eps(eps) for eps in self.epsilons)]

    @property
    def calibration_changes(self) -> list[EverydayChange]:
        changes = (copy.change for copy in self.copies if self.calibrate_on_copies)
        return list(dict.fromkeys(changes))

    @property
    def is_stage_wise(self) -> bool:
        """Whether each layer stays as its own stage left it, as in the paper."""
        return len(self.layers) == len(self.stages)

    def tuned(self) -> Self:
        """With one more stage, which tunes all layers together."""
        last = self.stages[-1]
        together = Stage(width=0, target=last.target, steps=TUNING_STEPS, rate=last.rate / 2)
        return self.changed(stages=[*self.stages, together])

    @property
    def is_long(self) -> bool:
        """Whether its duration should be shown before it starts."""
        return self.batch * sum(stage.steps for stage in self.stages) > 100_000

    @property
    def layers(self) -> list[Stage]:
        """The stages that add one."""
        return [stage for stage in self.stages if stage.width]

    @property
    def widths(self) -> list[int]:
        return [layer.width for layer in self.layers]

    @property
    def stride(self) -> int:
        """The pixels between two neighbouring outputs of the last layer."""
        return math.prod(layer.stride for layer in self.layers)

    @property
    def reach(self) -> int:
        """The side of the square of pixels that one such output sees."""
        reach = 1
        for layer in reversed(self.layers):
            reach = (reach - 1) * layer.stride + layer.kernel
        return reach

    @property
    def unmapped_border(self) -> float:
        """The pixels along each edge on which no output is centred."""
        return 0 if self.padding else (self.reach - self.stride) / 2

    def border(self, layer: Stage) -> int:
        return layer.kernel // 2 if self.padding else 0

    @property
    def layer_targets(self) -> list[float]:
        """The λa that each layer's energy was last trained towards."""
        targets: list[float] = []
        for stage in self.stages:
            targets = [*(targets if stage.width else targets[:-1]), stage.target]
        return targets

    @property
    def smallest_image(self) -> int:
        return 1 if self.padding else self.reach

    @property
    def shapes(self) -> list[tuple[int, int, int, int]]:
        """Each layer's kernel."""
        return [
            (layer.width, inputs, layer.kernel, layer.kernel)
            for layer, inputs in zip(self.layers, [3, *self.widths], strict=False)
        ]

    def with_stages(self, **columns: Sequence[float]) -> Self:
        """Replace settings, as in with_stages(steps=(100, 100, 50)).

        Values are for each stage, or for each that adds a layer. With widths, targets, steps and
        rates all given, the depth is theirs.
        """
        depth, *others = {len(column) for column in columns.values()} or {len(self.stages)}
        needed = {name for name, field in Stage.model_fields.items() if field.is_required()}
        stages = [dict(stage) for stage in self.stages]
        if needed <= columns.keys() and depth != len(stages):
            stages = [{} for _ in range(depth)]
        chosen = stages if depth == len(stages) else [each for each in stages if each["width"]]
        if others or depth != len(chosen):
            raise LesError(
                f"Give {len(self.layers)} values, one a layer, or one for every stage. For another "
                "depth, give equally many widths, targets, steps and rates."
            )
        for place, stage in enumerate(chosen):
            stage.update({key: column[place] for key, column in columns.items()})
        return self.changed(stages=stages)


def recipe_to_version_2(content: dict[str, Any]) -> dict[str, Any]:
    """Upgrades a stored header that holds a recipe. Version 1 knew one kind of layer."""
    recipe = content["recipe"]
    stages = [stage | {"stride": 1, "kernel": 3} for stage in recipe["stages"]]
    copies = [{"change": c["change"], "false_alarm_weight": c["caution"]} for c in recipe["copies"]]
    added = {
        "copies": copies,
        "stages": stages,
        "saturate": False,
        "any_picture": False,
        "earlier_weight": 0,
        "other_attacks": [],
    }
    return content | {"recipe": recipe | added}
