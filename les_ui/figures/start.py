"""A photo beside its attacked twin, for each ε."""

from functools import partial
from html import escape

import numpy as np

from les_core.workflows.showcase import Showcase, ShowcaseHeader, Stop
from les_ui.figures.explorable import Control, Explorable, place_of, stacked
from les_ui.figures.images import around_grey, image_tag

GAIN = 8
FIRST_EPS = 4
LARGE_FROM = 128  # pixels a side; a smaller image shows its pixels as they are


def twins_book(showcase: Showcase) -> Explorable:
    header, stops = showcase.header, showcase.header.stops
    twins = (
        image_tag(pixels, f"The photo, attacked at ε = {stop.eps}")
        for stop, pixels in zip(stops, showcase.twins, strict=True)
    )
    is_large = showcase.photo.shape[-1] >= LARGE_FROM
    # The change is drawn at half the photo's size, and noise does not compress.
    thinned = showcase.changes[..., ::2, ::2] if is_large else showcase.changes
    changes = (
        image_tag(around_grey(change.astype(float), GAIN), f"The change at ε = {stop.eps}")
        for stop, change in zip(stops, thinned, strict=True)
    )
    strengths = [stop.eps for stop in stops]
    frames = partial(stacked, "eps")
    control = Control("Drag the attack's strength: ε =", strengths, FIRST_EPS, plays=True)
    return Explorable({"eps": control}).showing(f"""
    <div class="book"><div class="idea"><div class="twins{" smooth" * is_large}">
      <div class="readout clean">{_readout(stops[0], header)}</div>
      <figure class="photo"><figcaption class="natural">The photo</figcaption>
        {image_tag(showcase.photo, "The photo")}</figure>
      <figure class="change"><div>{frames(changes)}</div>
        <figcaption class="small">the change, magnified ×{GAIN}</figcaption></figure>
      <figure class="twin"><figcaption class="adversarial">Its attacked twin</figcaption>
        {frames(twins)}</figure>
      <div class="readout attacked">{frames(_readout(stop, header) for stop in stops)}</div>
      <div class="strength">{place_of("eps")}</div>
      <div class="story" aria-live="polite">{frames(story(stop, stops[0]) for stop in stops)}</div>
    </div></div></div>""")


def story(stop: Stop, clean: Stop) -> str:
    if not stop.eps:
        alarm = ", which the detector flags as it is" * stop.flagged
        return f"<b>No attack yet.</b> The twin is the photo itself{alarm}."
    heard = "flags the twin" if stop.flagged else "lets the twin pass"
    headline, seen = "The attack failed.", "the classifier keeps its answer"
    if stop.fooled:
        headline = f"Fooled and {'caught' if stop.flagged else 'missed'}."
        seen = f"the classifier now sees “{escape(stop.label)}”"
    doubt = " It flags the photo too, so that says little." * (clean.flagged and stop.flagged)
    return (
        f"<b>{headline}</b> No pixel moved by more than {stop.eps} of 255 levels; {seen}, and "
        f"the detector {heard}.{doubt}"
    )


def _readout(stop: Stop, header: ShowcaseHeader) -> str:
    every = np.log(np.maximum([header.threshold, *(each.energy for each in header.stops)], 1e-6))
    ends = (every.min() - 0.7, every.max() + 0.2)
    energy, threshold = np.interp(np.log([max(stop.energy, 1e-6), header.threshold]), ends, (0, 1))
    sure = "over 99%" if stop.confidence > 0.99 else f"{stop.confidence:.0%}"
    return f"""
      <div class="label{" alarming" * stop.fooled}"><span class="small">The classifier sees</span>
        <b>{escape(stop.label)}</b><span class="small">{sure} sure</span></div>
      <div class="verdict{" alarming" * stop.flagged}"><span class="small">The detector says</span>
        <b>{"flagged" if stop.flagged else "not flagged"}</b>
        <span class="small">energy {stop.energy:.2f}</span>
        <div class="meter"><i style="width:{energy:.1%}"></i>
          <u style="left:{threshold:.1%}"><span>threshold {header.threshold:.2f}</span></u></div>
      </div>"""
