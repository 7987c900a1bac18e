"""Dragging ε on the start page, and pointing inside a detector."""

import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from driving import PHONE
from PIL import Image
from playwright.sync_api import expect

from les_core import Attack, load_detector, read_image
from les_core.base.workspace import ASSETS
from les_core.data.tiles import bundled_photos
from les_core.detectors.les.recipe import Stage
from les_core.workflows.lab import Lab
from les_core.workflows.showcase import Showcase


def point(page, element, across, down=0.5):
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"], steps=2)


def test_the_start_page_follows_the_drag_then_takes_a_photo(server, visit, tmp_path, resnet18):
    visitor, stops = visit(server), Showcase.read().header.stops
    page = visitor.page
    visitor.open()
    slider, twin = page.get_by_role("slider"), page.locator(".twin .shown img")
    point(page, slider, 0.5)
    page.mouse.down()
    for index in (1, len(stops) - 1, 0):
        point(page, slider, index / (len(stops) - 1))
        # The button is still down.
        stop, readout = stops[index], page.locator(".readout.attacked")
        word = "flagged" if stop.flagged else "not flagged"
        assert readout.locator("b:visible").all_inner_texts() == [stop.label, word]
        assert f"energy {stop.energy:.2f}" in readout.inner_text()
        assert twin.get_attribute("alt").endswith(f"ε = {stop.eps}")
    page.mouse.up()

    visitor.press("Try your own photo")
    read_image(bundled_photos()[4]).resize((32, 32)).save(photo := tmp_path / "mine.png")
    visitor.upload(photo)
    lab = Lab.for_image((32, 32))
    own = lab.attack(photo)
    aimed = lab.attack(photo, Attack.of("pgd", target=int(np.argsort(own.before.probabilities)[5])))
    visitor.sees(f"aiming at “{aimed.after.label}”")
    expect(page.locator(".readout.clean b").first).to_have_text(own.before.label)
    slider.press("ArrowRight")
    expect(page.locator(".readout.attacked .shown")).to_contain_text(f"{aimed.after.energy:.2f}")

    page.get_by_role("link", name="Look inside the detector").click()
    expect(page.locator(".total.attacked")).to_contain_text(f"{own.after.energy:.3f}")
    second_tab = page.context.new_page()
    second_tab.goto(server.url)
    expect(second_tab.locator(".readout.clean b").first).to_have_text(stops[0].label)
    page.reload()
    expect(page.get_by_role("combobox", name="Photo")).to_have_value("cat")


@pytest.fixture
def odd_detector(server):
    """Padded and clipped, with two strides and 1×1 kernels at both ends."""
    base, random = load_detector("cifar10-paper"), np.random.default_rng(0)
    stages = [
        Stage(width=width, kernel=kernel, stride=stride, target=1, steps=1, rate=0.01)
        for width, kernel, stride in [(5, 1, 2), (4, 3, 2), (6, 3, 1), (2, 1, 1)]
    ]
    recipe = base.recipe.changed(stages=stages, saturate=True)
    layers = tuple(
        tuple(random.normal(size=size).astype(np.float32) for size in (shape, shape[0]))
        for shape in recipe.shapes
    )
    path = server.log.parent / "detectors" / "odd.safetensors"
    replace(base, recipe=recipe, layers=layers, traces=base.traces[:1] * 4).save(path)
    yield path
    path.unlink()


@pytest.mark.parametrize("name", ["general", "odd"])
def test_pointing_gives_the_detector_s_own_outputs(server, visit, odd_detector, resnet18, name):
    lab = Lab.for_image((600, 400), detector=odd_detector if name == "odd" else name)
    result = lab.attack(ASSETS / "photos" / "cat.jpg")
    pixels = torch.tensor(np.stack([result.before.pixels, result.after.pixels])) / 255
    outputs = [output.numpy().copy() for output in lab.detector.network.outputs(pixels)]
    visitor = visit(server)
    page = visitor.page
    visitor.open(f"inside?detector={name}")
    for layer in (0, 2, len(outputs) - 1):
        page.locator(".layer-flow button").nth(layer).click()
        visitor.sees(f"Choose a channel of layer {layer + 1}")
        page.get_by_role("button", name="Channel 2", exact=True).click()
        visitor.sees("× filter 2")
        expect(page.locator(".probe figcaption").first).to_contain_text("channel 2")
        size, target = outputs[layer].shape[-1], page.locator(".map").last
        target.hover(position={"x": 1, "y": 100})
        target.press("ArrowLeft")  # It stays at the edge, where padding counts.
        for _ in range(2):
            where = page.locator(".where").first.inner_text()
            row, column = (int(number) - 1 for number in re.findall(r"\d+", where)[:2])
            shown = [float(b.replace("−", "-")) for b in page.locator("output b").all_inner_texts()]
            assert shown == pytest.approx(outputs[layer][:, 1, row, column], abs=0.011)
            target.hover()
        assert (row, column) == pytest.approx((size / 2, size / 2), abs=1)

    visitor.press("Why it works")
    page.get_by_role("slider", name="Training step").press("End")
    expect(page.locator(".training .shown header").first).to_contain_text("at step 300")
    page.go_back()
    visitor.sees(f"Choose a channel of layer {len(outputs)}")


def test_a_blank_upload_on_a_phone(server, visit, tmp_path):
    visitor = visit(server, viewport=PHONE, has_touch=True)
    page = visitor.page
    visitor.open()
    expect(page.get_by_role("slider")).to_be_in_viewport()
    assert page.locator(".twin .shown img").bounding_box()["width"] > 0.4 * PHONE["width"]
    visitor.open("inside")
    visitor.press("Upload")
    Image.new("L", (24, 30)).save(photo := tmp_path / "black.png")
    visitor.upload(photo)
    expect(page.locator(".layer-flow header").first).to_contain_text("32×32")
    page.locator(".map").first.tap(position={"x": 2, "y": 2})
    visitor.sees("row 1, column 1 sees")
    for view, last in [("Why it works", ".training"), ("Why it fails", ".st-key-fails-adaptive")]:
        visitor.press(view)
        page.locator(last).wait_for()
        main = page.get_by_test_id("stMain")
        assert not re.search(r"\b(nan|inf)\b", main.inner_text())
        assert main.evaluate("main => main.scrollWidth") <= PHONE["width"]
        expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
