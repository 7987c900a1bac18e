"""Compare, and a visitor's own images and evaluations."""

import re

import numpy as np
from playwright.sync_api import expect
from support import stored_evaluation

from les_core import detect_files, evaluate


def test_k_is_live_and_a_cell_opens_on_threshold(server, visit, tmp_path):
    student = visit(server)
    page = student.page
    student.open("compare")
    evaluation = stored_evaluation("feature-squeezing", "comparison")
    (trial,) = (t for c, t in evaluation.trials("white").items() if c.title == "DeepFool")
    cell = page.get_by_title("feature-squeezing, DeepFool")

    def expected(k):
        row = trial.row(evaluation.threshold(k))
        low, high = (
            np.floor(100 * row["detection_rate_low"]),
            np.ceil(100 * row["detection_rate_high"]),
        )
        return f"{row['detection_rate']:.0%}{low:.0f}–{high:.0f}"

    expect(cell).to_have_text(expected(95))
    page.get_by_role("slider", name="K =").evaluate(
        "s => { s.value = 60; s.dispatchEvent(new Event('input')) }"
    )
    assert cell.text_content() == expected(80)
    student.click_twice(cell, 30)
    expect(page.locator(".st-key-current-page")).to_have_text(["Threshold"])
    caught = f"{trial.figures(evaluation.threshold(80))['detection_rate']:.1%}"
    for _ in range(2):
        expect(page.locator("[data-shows=detection_rate]")).to_have_text(caught)
        student.settle()
        page.reload()
    student.go("Energies")
    student.sees("Its score stands in")
    student.go("Compare")
    expect(cell).to_have_text(expected(80))
    assert b"\\toprule" in student.download("LaTeX", tmp_path / "t").read_bytes()
    chart = student.download("SVG", tmp_path / "s").read_text("utf-8")
    assert chart.startswith("<svg")
    assert "feature-squeezing" in chart


def test_the_rows_are_in_the_link_and_a_harmless_cell_stays_harmless(server, visit):
    student = visit(server)
    page, rows = student.page, student.page.locator(".heat th[scope=row]")
    student.open("compare?rows=high-pass*cifar10")
    expect(rows).to_have_text([re.compile("^cifar10"), re.compile("^high-pass")])
    student.pick("Detectors", "fourier")
    expect(page).to_have_url(re.compile("rows=[^&]*fourier"))
    other = visit(server)
    other.open(page.url.rpartition("/")[2])
    expect(other.page.locator(".heat th[scope=row]")).to_have_count(3)
    page.keyboard.press("Escape")
    page.go_back()
    expect(rows).to_have_count(2)

    page.get_by_title(re.compile("^cifar10, JPEG")).first.click()
    confusion = page.get_by_role("table", name="Confusion matrix")
    expect(confusion).to_contain_text("false alarms")
    assert not re.search("attacked|missed|caught", confusion.inner_text())


def test_own_images_and_a_saved_evaluation(server, visit, tiles, tile_folder, tmp_path):
    np.save(attacked := tmp_path / "attacked.npy", tiles[:50] ^ 1)
    (broken := tmp_path / "broken.png").write_bytes(b"no image")
    student = visit(server)
    page = student.page
    student.open("threshold?images=uploads")
    student.upload(*tile_folder.iterdir())
    student.sees("Remove my uploads (80)")
    second = page.get_by_role("region", name="Attacked images").locator("input[type=file]")
    second.set_input_files([attacked, broken])
    student.sees("80 clean and 50 attacked images")
    student.sees("broken.png")
    caught = sum(row["adversarial"] for row in detect_files([attacked], "general"))
    expect(page.locator("[data-shows=caught]")).to_have_text(str(caught))
    student.pick("Detector", "high-pass")
    student.sees("scored by high-pass")
    student.go("Energies")
    student.sees("80 clean and 50 attacked images")

    def below_zero(images):
        return images.diff(dim=3).abs().mean((1, 2, 3)) - 1

    result = evaluate(below_zero, tiles[:60], {"<b>mine</b>": tiles[:40] ^ 7}, name="*ours*")
    student.go("Threshold")
    student.pick("Images", "A saved evaluation")
    student.upload(broken, result.save(tmp_path / "result.safetensors"))
    student.sees("scored by *ours*")
    assert not page.get_by_text("not available").count()
    student.sees("attacked: <b>mine</b>")
    expect(page.locator("[data-shows=roc_auc]")).to_have_text(f"{result.table()['roc_auc'][0]:.3f}")
    expect(page.locator(".charts .sketch").first).to_contain_text("-0.9")
    student.go("Compare")
    expect(page.get_by_title("result (saved), <b>mine</b>")).to_be_visible()
