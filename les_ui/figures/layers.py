"""A clean and an attacked image through each layer, as HTML for the layer explorer."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from les_core.base.wording import counted
from les_core.detectors.calibration import is_flagged
from les_core.detectors.les.architecture import WINDOW
from les_core.detectors.les.recipe import Recipe
from les_ui.figures.directions import rounded
from les_ui.figures.images import heat_tag, image_tag

if TYPE_CHECKING:
    from les_core.workflows.anatomy import Anatomy

THUMBNAIL = 56
MOST_DECADES = 4
KINDS = {"natural": "clean", "adversarial": "attacked"}


@dataclass(frozen=True)
class Scale:
    """Logarithmic, since a detector's layers can differ a hundredfold."""

    low: float
    high: float

    @classmethod
    def spanning(cls, maps: list[np.ndarray]) -> Scale:
        """A nearly silent map must not spend the colours on shades of nothing."""
        high = max(1e-6, *(np.percentile(values, 99) for values in maps))
        low = min(min(values.mean(), high) / 2 for values in maps)
        return cls(max(float(low), high / 10**MOST_DECADES), high)

    def shares(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(
            np.log(values.clip(min=self.low) / self.low) / np.log(self.high / self.low)
        )

    def legend(self) -> str:
        marks = np.linspace(0, 1, 5)
        labels = (
            f"<span>{rounded(self.low * (self.high / self.low) ** mark)}</span>" for mark in marks
        )
        bar = heat_tag(np.linspace(0, 1, 128)[None], "The colour scale")
        return f'<div class="scale small">{bar}<div>{"".join(labels)}</div></div>'


@dataclass(frozen=True)
class LayerPictures:
    recipe: Recipe
    pair: tuple[Anatomy, Anatomy]  # clean, attacked
    threshold: float
    layer: int
    channel: int | None
    one_scale: bool  # for all layers; the two images always share one

    def html(self) -> str:
        steps = "".join(map(self._step, range(len(self.recipe.layers))))
        return (
            f'<div class="layer-flow">{self._images()}{steps}{self._windows()}'
            f"{self._verdicts()}</div>"
            f'<div class="closer">{self._menu()}{self._close_up()}</div>{self._channels()}'
        )

    @cached_property
    def scales(self) -> list[Scale]:
        depths = range(len(self.recipe.layers))
        maps = [[each.map(layer) for each in self.pair] for layer in depths]
        if self.one_scale:
            return [Scale.spanning([values for both in maps for values in both])] * len(maps)
        maps[self.layer] += [each.map(self.layer, self.channel) for each in self.pair]
        return [Scale.spanning(shown) for shown in maps]

    def _both(self) -> list[tuple[str, str, Anatomy]]:
        return [(*kind, each) for kind, each in zip(KINDS.items(), self.pair, strict=True)]

    def _images(self) -> str:
        side = self.pair[0].pixels.shape[-1]
        figures = (
            f'<figure><div class="seen">{image_tag(each.pixels, f"The {name} image")}<i></i></div>'
            f'<figcaption class="{style}">{name}</figcaption></figure>'
            for style, name, each in self._both()
        )
        return f'<div class="step">{_title("Image", f"{side}×{side}")}{"".join(figures)}</div>'

    def _step(self, layer: int) -> str:
        figures = (
            f"<figure>{heat_tag(self.scales[layer].shares(each.map(layer)), f'{name} map')}"
            f'<figcaption>average <b class="{style}">{each.averages[layer]:.2f}</b>'
            "</figcaption></figure>"
            for style, name, each in self._both()
        )
        title = _title(f"Layer {layer + 1}", counted(self.recipe.widths[layer], "channel"))
        return f'<button class="step" {self._choice(layer)}>{title}{"".join(figures)}</button>'

    def _windows(self) -> str:
        figures = "".join(
            f"<figure>{heat_tag(self.scales[-1].shares(each.windows), f'{name} windows')}"
            f'<figcaption>loudest <b class="{style}">{each.windows.max():.2f}</b>'
            "</figcaption></figure>"
            for style, name, each in self._both()
            if each.windows is not None
        )
        title = _title("Windows", f"{WINDOW}×{WINDOW}")
        return figures and f'<div class="step windows">{title}{figures}</div>'

    def _verdicts(self) -> str:
        full, blocks = 1.05 * max(self.threshold, *(each.energy for each in self.pair), 1e-9), []
        for style, name, each in self._both():
            flagged = is_flagged(each.energy, self.threshold)
            word = "Flagged already" if each is self.pair[0] else "Flagged"
            step = f"The {counted(len(each.magnitudes[-1]), 'channel')} average"
            if each.windows is not None:
                step = f"The cubic mean of the {counted(each.windows.size, 'window')} is"
            blocks.append(
                f'<div class="total {name}"><b>{word if flagged else "Not flagged"}</b>'
                f'<div class="stack {style}"><i style="width:{each.energy / full:.2%}"></i>'
                f'<u style="left:{self.threshold / full:.2%}"></u></div><span>{step} '
                f'<span class="{style}">{each.energy:.3f}</span>, '
                f"{'above' if flagged else 'under'} the threshold of {self.threshold:.3f}."
                "</span></div>"
            )
        title = _title("Verdict", f"from layer {len(self.recipe.layers)}")
        return f'<div class="step verdicts">{title}{"".join(blocks)}</div>'

    def _menu(self) -> str:
        buttons = (
            f"<button {self._choice(layer)}>Layer {layer + 1}</button>"
            for layer in range(len(self.recipe.layers))
        )
        ticked = " checked" * self.one_scale
        return (
            f'<div class="menu">{"".join(buttons)}<label><input type="checkbox"{ticked}> One scale '
            f"for all layers</label>{self.scales[self.layer].legend()}</div>"
        )

    def _close_up(self) -> str:
        what = "average of all channels" if self.channel is None else f"channel {self.channel + 1}"
        maps, sums = [], []
        for style, name, each in self._both():
            shares = self.scales[self.layer].shares(each.map(self.layer, self.channel))
            maps.append(
                f'<figure><figcaption><b class="{style}">{name}</b>: {what}</figcaption>'
                f'<div class="map" tabindex="0" role="application" aria-label="The {name} map. '
                f'Arrow keys move the place.">{heat_tag(shares, "")}<i></i></div></figure>'
            )
            sums.append(
                f'<div class="sum {name}"><header><canvas class="crop"></canvas><span>'
                f'<b class="{style}">{name}</b> <span class="where small"></span></span></header>'
                + "".join(
                    f'<span class="small" data-names="{part}"></span>'
                    f'<canvas class="{part}"></canvas>'
                    for part in ("patch", "filter", "product")
                )
                + "<output></output></div>"
            )
        loudest = " Until you choose a channel, the filter is the one that is loudest there."
        return (
            "<p><b>Point at either map, or tap it.</b> The patch there is multiplied by a filter, "
            "cell by cell, and the sum is one output; green is positive and pink negative."
            f'{loudest * (self.channel is None)}</p><div class="probe">{"".join(maps + sums)}</div>'
        )

    def _channels(self) -> str:
        means = np.array([each.magnitudes[self.layer].mean((1, 2)) for each in self.pair])
        rises = means[1] / (means[0] + 1e-9)
        tiles = (self._tile(channel) for channel in (None, *range(len(rises))))
        return (
            f"<p><b>Choose a channel of layer {self.layer + 1}.</b> Each is one filter's map, "
            f"clean beside attacked. {(rises > 1).sum()} of {len(rises)} get louder; channel "
            f"{rises.argmax() + 1} has the highest ratio, {rises.max():.1f} times.</p>"
            f'<div class="channels">{"".join(tiles)}</div>'
        )

    def _tile(self, channel: int | None) -> str:
        maps = [each.map(self.layer, channel) for each in self.pair]
        small = (heat_tag(self.scales[self.layer].shares(_reduced(each)), "") for each in maps)
        name = "All channels" if channel is None else f"Channel {channel + 1}"
        return (
            f'<button {self._choice(self.layer, channel, exact=True)} aria-label="{name}">'
            f"{''.join(small)}<b>{'all' if channel is None else channel + 1}</b>"
            f"<span>{maps[0].mean():.2f} → {maps[1].mean():.2f}</span></button>"
        )

    def _choice(self, layer: int, channel: int | None = None, *, exact: bool = False) -> str:
        chosen = layer == self.layer and (channel == self.channel or not exact)
        attributes = f'data-layer="{layer}" aria-pressed="{str(chosen).lower()}"'
        return attributes if channel is None else f'{attributes} data-channel="{channel}"'


def layers_remark(recipe: Recipe, clean: Anatomy, attacked: Anatomy) -> str:
    """How the attack changes each layer's average, and why some may fall."""
    ratios = attacked.averages / np.maximum(clean.averages, 1e-9)
    each = ", ".join(f"**{rounded(ratio)}**" for ratio in ratios)
    remark = f"Bright is loud. Layer by layer, the attack multiplies the average by {each}."
    if not (quieter := np.flatnonzero(attacked.averages < clean.averages) + 1).size:
        return remark
    if len(ratios) in quieter:
        why = "The last layer decides, so this change makes the image look more natural to it."
    elif recipe.is_stage_wise:
        why = "It was trained on other changes than this, and only the last layer decides."
    else:
        why = (
            "These layers were tuned together, to serve the last one. A channel may report how "
            "clean a place looks, and the next layer can subtract that."
        )
    which = " and ".join(f"layer {number}" for number in quieter)
    return f"{remark} The clean image is the louder in {which}. {why}"


def _title(name: str, remark: str) -> str:
    return f'<header><b>{name}</b> <span class="small">{remark}</span></header>'


def _reduced(values: np.ndarray) -> np.ndarray:
    side = min(THUMBNAIL, len(values))
    return np.asarray(Image.fromarray(values).resize((side, side), Image.Resampling.BOX))
