"""The controls off the main path."""

from driving import serving
from playwright.sync_api import expect

from les_core.attacks.catalogue import CATALOGUE
from les_core.detector.library import detector_names
from les_core.studies.definitions import STUDIES


def test_every_stored_view_draws(server, visit):
    visitor = visit(server)
    links = [
        *(
            f"{page}?detector={name}&box=white"
            for name in detector_names()
            for page in ("energies", "threshold")
        ),
        *(f"studies?study={name}" for name in STUDIES),
        *(f"attack?attack={name}&detector=cifar10" for name in CATALOGUE),
        "studies?view=Compare+runs",
        "break_it?view=Everyday+changes&detector=cifar10",
        "break_it?view=A+whole+test+set",
    ]
    for link in links:
        visitor.open(link)
        assert not visitor.page.get_by_test_id("stAlertContentError").count(), link
        visitor.page.locator(".js-plotly-plot, .outcome, .matrix").first.wait_for()


def test_stage_by_stage_then_stress_and_a_study(visit, tmp_path):
    with serving(tmp_path / "home") as server:
        visitor = visit(server)
        frozen = visitor.page.locator(".card.frozen")
        visitor.open("train")
        visitor.pick("Recipe", "paper-sgd")
        visitor.sees("The stages will take about")
        visitor.pick("Recipe", "fast")
        visitor.press("Stage 1 only")
        visitor.press("Stage 2 only")
        expect(frozen).to_have_count(2)
        visitor.press("Redo a stage")
        visitor.press("Redo")
        visitor.sees("Stage 2 only")
        expect(frozen).to_have_count(1)
        visitor.press("Resume")
        visitor.sees("Finished, evaluated and saved")

        visitor.open("break_it?view=A+whole+test+set")
        visitor.press("Evaluate")
        expect(visitor.page.locator(".matrix")).to_contain_text("my fast")
        visitor.open("studies?study=percentile")
        visitor.press("Run on the quick budget")
        visitor.sees("Your last run, on photo-tiles")
        visitor.sees("Clean images accepted")

        visitor.go("Train")
        visitor.press("Delete")
        visitor.press("Delete it for good")
        visitor.sees("Training first attacks real images")
        assert not list((tmp_path / "home").rglob("my fast*"))
