"""A new student's way through the app."""

import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from driving import LAPTOP, PHONE, serving
from playwright.sync_api import expect
from support import stored_evaluation

from les_core import load_detector, read_image
from les_core.attacks.catalogue import PGD
from les_core.data.tiles import bundled_photos

MAIN_RESULTS = {
    "Lessons": ".flow",
    "Train": ".card",
    "Energies": ".layers > :last-child .sketch",
    "Threshold": ".charts .sketch:last-child",
    "Attack lab": ".st-key-marked .sketch",
    "Break it": ".st-key-path .sketch",
    "Look inside": ".layer-flow",
    "Compare": ".heat a",
    "Studies": ".sketch",
    "Start": ".idea",
}


def test_a_lecture_s_detours_fit_the_projector(server, visit):
    lecturer = visit(server, viewport={"width": 1280, "height": 720})
    for link, selector in {"inside": "output b", "compare": ".heat td"}.items():
        lecturer.open(f"{link}?present=1")
        last, bar = (
            lecturer.page.locator(selector).last,
            lecturer.page.locator(".st-key-navigation"),
        )
        expect(last).to_be_in_viewport(ratio=1)
        assert last.bounding_box()["y"] + last.bounding_box()["height"] <= bar.bounding_box()["y"]


def test_a_link_opened_first_and_the_k_control(server, visit):
    student = visit(server)
    page = student.page
    student.open("threshold?attack=PGD1&k=90&detector=gone")
    student.sees("The link's detector is not available")
    slider, histogram = page.locator(".k-control input"), page.locator(".charts .sketch").first
    student.shows_k("90")
    expect(page.locator(".charts g[data-part] > :is(line, circle)")).to_have_count(11)
    precision = page.locator(".st-key-base-rates .card b").first
    before = precision.inner_text()

    box = slider.bounding_box()
    page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.4 * box["width"], box["y"] + box["height"] / 2, steps=4)
    k, evaluation = (
        float(slider.get_attribute("aria-valuetext")),
        stored_evaluation("cifar10-paper"),
    )
    threshold = np.percentile(evaluation.calibration, k)
    caught = (evaluation.trial_of(PGD[1]).energies()[1] > threshold).sum()
    # The button is still down.
    assert k < 80
    assert page.locator("[data-shows=caught]").inner_text() == f"{caught:,}"
    assert precision.inner_text() != before
    # The line stands where the chart's own ticks say.
    ticks, line = histogram.locator("svg > svg > text").all(), histogram.locator("g line")
    places = [(b := tick.bounding_box())["x"] + b["width"] / 2 for tick in ticks]
    expected = np.interp(
        np.log(threshold), np.log([float(t.text_content()) for t in ticks]), places
    )
    assert line.bounding_box()["x"] == pytest.approx(expected, abs=3)
    page.mouse.up()

    slider.press("ArrowRight")
    student.sees(f"Every attack at K = {k + 0.5:g}")
    student.go("Energies")
    student.sees(f"the threshold for K = {k + 0.5:g}")
    assert f"k={k + 0.5:g}" in page.url


@pytest.mark.parametrize(
    ("viewport", "scheme"), [(LAPTOP, "light"), (PHONE, "dark")], ids=["laptop", "phone"]
)
def test_every_page_shows_its_result(server, visit, viewport, scheme):
    student = visit(server, viewport=viewport, scheme=scheme)
    student.open()
    for name, selector in MAIN_RESULTS.items():
        student.go(name)
        result = student.page.locator(selector).first
        result.wait_for()
        box = result.bounding_box()
        assert box["x"] + box["width"] <= viewport["width"], name
        assert viewport is PHONE or box["y"] + box["height"] <= viewport["height"], name


def test_attack_an_upload_and_bring_it_back(server, visit, tmp_path, resnet18):
    student = visit(server)
    banner = student.page.locator(".outcome")
    student.open("attack")
    expect(banner).to_contain_text("Fooled and caught")
    student.press("Upload")
    read_image(bundled_photos()[2]).save(photo := tmp_path / "=mon *chat* é.webp")
    (empty := tmp_path / "**empty**.png").touch()
    student.upload(photo, empty)
    student.sees("**empty**.png: the file is empty")
    student.press("Attack")
    student.sees("Resized and cropped from 451×300")
    label, energy = re.search(
        r"became (“.*”)\. (Its energy, [\d.]+,)", banner.inner_text()
    ).groups()
    student.press("Sweep ε from 1 to 16")
    student.sees("Confidence in the original label")

    student.upload(student.download("Attacked PNG", tmp_path / "attacked.png"))
    expect(banner).to_contain_text(f"Flagged The classifier sees {label}. {energy}")
    student.sees("takes it as it is")
    student.pick("Which one", "chat")

    student.press("Attack")
    student.pick("Attack", "OnePixel")
    student.expand("More controls of OnePixel")
    student.pick("Aim at a class", "goldfish")
    attack = student.page.get_by_role("button", name="Attack", exact=True)
    attack.click()
    student.press("Cancel")
    student.sees("Attacked with PGD8")
    student.sees("the result of your earlier settings")
    expect(student.page.get_by_role("combobox", name="Aim at a class")).to_have_value("goldfish")
    attack.click()
    student.button("Cancel").wait_for()
    student.page.get_by_role("slider", name="Magnification").press("ArrowRight")
    student.sees("Attacked with OnePixel")

    student.press("Check many")
    table = pd.read_csv(student.download("CSV", tmp_path / "checked.csv"))
    assert table[["file", "verdict"]].values.tolist() == [
        ["'=mon *chat* é.webp", "not flagged"],
        ["attacked.png", "flagged"],
        ["**empty**.png", "none"],
    ]
    student.press("Attack one image")
    expect(student.page.get_by_role("combobox", name="Which one")).to_have_value(photo.name)
    student.press("Recalibrate")
    expect(student.page.get_by_test_id("stAlert")).to_have_count(0)
    other = visit(server)
    other.open("attack")
    other.press("Check many")
    other.sees("Drop images on the left")


def test_clicks_while_uploads_are_read_lose_nothing(server, visit, tile_folder):
    student = visit(server)
    student.open("attack?view=Check+many")
    student.page.locator("input[type=file]").set_input_files(bundled_photos()[:20])
    for _ in range(12):
        student.page.get_by_role("slider", name="K").press("ArrowLeft")
        student.page.wait_for_timeout(120)
    student.sees("of 20 flagged")
    student.upload(*sorted(tile_folder.iterdir())[:33])
    student.sees("of 50 flagged, and 3 with no verdict")

    student.press("Recalibrate")
    student.upload(*sorted(tile_folder.iterdir())[:53])
    student.sees("With 53 calibration images")
    student.press("Save the detector")
    saved = server.log.parent / "detectors" / "general own images.safetensors"
    assert len(load_detector(saved).calibration) == 53
    student.press("Remove my uploads (53)")
    student.press("Check many")
    student.sees("of 50 flagged")


def test_leaving_while_files_arrive_says_that_the_upload_stopped(server, visit):
    student = visit(server)
    student.open("attack?view=Check+many")
    held = []
    student.page.route("**/upload_file/**", lambda route: held.append(route))
    student.page.locator("input[type=file]").set_input_files(bundled_photos()[:3])
    student.page.get_by_test_id("stFileChipIconSpinner").first.wait_for()
    student.go("Threshold")
    student.sees("The upload stopped")


def test_every_member_of_a_zip_is_accounted_for(server, visit, tmp_path):
    with zipfile.ZipFile(album := tmp_path / "album.zip", "w") as archive:
        archive.write(bundled_photos()[0], "photo.jpg")
        archive.writestr("raw.cr2", b"not read here")
        archive.writestr("notes.txt", b"words")
    student = visit(server, viewport={"width": 1280, "height": 720})
    student.open("attack?view=Check+many")
    student.upload(album)
    student.sees("of 1 flagged, and 2 with no verdict")
    student.sees(re.compile("raw.cr2.*not an image of a kind that is read here"))


def test_on_a_phone_the_result_comes_into_view(server, visit):
    student = visit(server, viewport=PHONE)
    student.open("attack?classifier=cifar10-vgg")
    student.press("Attack")
    expect(student.page.locator(".outcome")).to_be_in_viewport()


def test_training_outlives_a_reload_and_a_killed_server(visit, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "no models")}
    with serving(tmp_path / "home", **offline) as first:
        student = visit(first)
        student.open()
        student.press("Train your own detector")
        student.use_few_pairs()
        student.press("Train all stages")
        student.page.reload()
        student.page.locator(".st-key-stages .card.frozen").first.wait_for()
        student.page.close()
    with serving(tmp_path / "home", **offline) as second:
        student = visit(second)
        student.open("train")
        student.sees("This job was interrupted")
        student.page.get_by_role("button", name=re.compile("Resume|Evaluate and save")).click()
        student.sees("Finished, evaluated and saved")
        report = student.download("Report", tmp_path / "report.html")
        exported = student.download("Detector file", tmp_path / "handed in.safetensors")
        student.page.get_by_text("Import a detector").click()
        student.upload(report, exported)
        student.sees("report.html is not a usable detector file")
        expect(student.page).to_have_url(re.compile("run=handed"))
        student.pick("Your runs", "my fast")
        student.press("Choose its threshold")
        student.sees("Prediction changed and missed")
        expect(student.page.locator(".pictures img").first).to_be_visible()
        student.go("Attack lab")
        student.sees("the bundled CIFAR-10 classifier serves")
        student.page.goto(report.as_uri())
        expect(student.page.locator(".sketch")).to_have_count(7)
