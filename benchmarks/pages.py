"""What a visitor waits for, in Chromium."""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from les_core import read_image
from les_core.data.tiles import bundled_photos
from tests.driving import Visitor, chromium, serving

READING_SECONDS = 5
# What must be on the screen for a page to count as open.
DRAWN = {
    "Lessons": ".flow",
    "Train": ".card",
    "Energies": ".layers .sketch",
    "Threshold": ".charts g circle",
    "Attack lab": ".st-key-marked .sketch",
    "Break it": ".st-key-path .sketch",
    "Look inside": ".layer-flow",
    "Compare": ".heat a",
    "Studies": ".st-key-part-layers-0 .sketch",
    "Start": ".idea",
}
# From the input event to the task after the next painted frame.
MOVE_K = """async () => {
  const slider = document.querySelector(".k-control input"), times = [];
  for (let move = 0; move < 200; move++) {
    const began = performance.now();
    slider.value = (move * 7) % 100;
    slider.dispatchEvent(new Event("input"));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    times.push(performance.now() - began);
  }
  return times;
}"""
CLICK_UNTIL = """async (element, [selector, text]) => {
  const began = performance.now();
  const drawn = () => [...document.querySelectorAll(selector)].some(
    (found) => !found.closest("[data-stale=true]") && found.textContent.includes(text));
  element.click();
  while (!drawn()) await new Promise((done) => setTimeout(done, 10));
  await new Promise(requestAnimationFrame);
  return (performance.now() - began) / 1000;
}"""


def time_pages(visitor):
    times = {name: [] for name in DRAWN}
    for _ in range(4):
        for name, selector in DRAWN.items():
            link = visitor.page.locator(".st-key-navigation").get_by_role("link", name=name)
            times[name].append(link.evaluate(CLICK_UNTIL, [selector, ""]))
            visitor.settle()
    for name, (first, *warm) in times.items():
        print(f"{name}: {statistics.median(warm):.2f} s warm, {first:.2f} s the first time")


def time_attacks(visitor, folder):
    visitor.go("Attack lab")
    visitor.press("Upload")
    for attack in ("FGSM", "PGD"):
        visitor.pick("Attack", f"{attack} ·")
        times = []
        for path in bundled_photos()[:5]:
            read_image(path).resize((4000, 3000)).save(photo := folder / path.name, quality=92)
            visitor.upload(photo)
            visitor.sees("As given")
            visitor.settle()
            button = visitor.page.get_by_role("button", name="Attack", exact=True)
            times.append(button.evaluate(CLICK_UNTIL, ["figcaption", "Attacked with"]))
            visitor.settle()
        print(
            f"{attack} on a 12-megapixel upload: {statistics.median(times):.2f} s, at most "
            f"{max(times):.2f} s"
        )
    visitor.press("Check many")
    for count in (4, 40):
        visitor.page.get_by_role("button", name="Remove my uploads").click()
        visitor.settle()
        began = time.perf_counter()
        visitor.page.locator("input[type=file]").set_input_files([photo] * count)
        visitor.sees(f"of {count} flagged")
        print(f"Checking {count} such uploads: {time.perf_counter() - began:.1f} s")


with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
    visitor = Visitor(browser, None)
    began = time.perf_counter()
    with serving(Path(scratch)) as visitor.server:
        visitor.page.goto(visitor.server.url)
        visitor.page.wait_for_selector(".idea")
        print(f"From launch to the start page: {time.perf_counter() - began:.2f} s")
        time_pages(visitor)
        visitor.go("Threshold")
        visitor.page.wait_for_selector(DRAWN["Threshold"])
        print(
            f"A move of K: {np.percentile(visitor.page.evaluate(MOVE_K), 95):.0f} ms (95th "
            "percentile)"
        )
        time_attacks(visitor, Path(scratch))
        for run in ("first", "second"):
            visitor.go("Train")
            time.sleep(READING_SECONDS)
            began = time.perf_counter()
            visitor.button("Train all stages").click()
            visitor.page.wait_for_selector(".st-key-stages .card.active")
            moving = time.perf_counter() - began
            visitor.sees("Finished, evaluated and saved")
            seconds = time.perf_counter() - began
            print(
                f"The {run} default run: a histogram after {moving:.1f} s, "
                f"evaluated after {seconds:.1f} s"
            )
