"""The lessons as a student reads them, and as a lecturer projects them."""

import re
from xml.etree import ElementTree

from driving import PHONE
from playwright.sync_api import expect
from support import stored_evaluation

from les_core.attacks.catalogue import PGD
from les_ui.figures.explorable import K_VALUES
from les_ui.views.lessons.chapters import chapter
from les_ui.views.lessons.contents import TITLES
from les_ui.views.lessons.questions import QUESTIONS
from les_ui.views.lessons.slides import slides
from les_ui.widgets.base_rates import BaseRates

PROJECTOR = {"width": 1280, "height": 720}


def predict(student, key, place):
    card = student.page.locator(f".st-key-question-{key}")
    card.get_by_text(QUESTIONS[key].options[place], exact=True).click()
    student.click_twice(card.get_by_role("button", name="Check my prediction"), 40)
    return card.locator(".outcome")


def drag(page, label, share):
    """The button stays down."""
    slider = page.get_by_role("slider", name=label, exact=True).last
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + share * box["width"], box["y"] + box["height"] / 2, steps=3)


def test_reading_on_a_phone(server, visit):
    student = visit(server, viewport=PHONE)
    page, figures = student.page, student.page.locator(".explorable")
    student.open("lessons")
    student.press("Check my prediction")
    student.sees("Choose an answer first")
    expect(figures).to_have_count(1)

    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_text("Just show me").first.wait_for()
    page.bring_to_front()
    verdict = predict(student, "noise-flips", 2)
    expect(verdict).to_contain_text("Not quite. The answer: under a third")
    expect(verdict).to_be_in_viewport(ratio=1)
    expect(figures.nth(1)).to_be_in_viewport()
    expect(other.locator(".outcome")).to_contain_text("Not quite")
    other.close()
    expect(predict(student, "attack-flips", 2)).to_contain_text("Right.")
    page.reload()
    expect(page.locator(".outcome")).to_have_text([re.compile("Not quite"), re.compile("Right")])
    expect(page.locator(".st-key-open-adversarial")).to_contain_text("2/3")
    drag(page, "Budget ε =", 1)
    assert "shown ×8" in figures.last.inner_text()
    page.mouse.up()

    student.press("Next: Energy")
    expect(page.get_by_role("heading", name="Energy", exact=True)).to_be_in_viewport(ratio=1)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth") == PHONE["width"]
    page.go_back()
    student.press("Clear this chapter's answers")
    page.reload()
    expect(page.get_by_text("Just show me")).to_have_count(3)
    student.press("Glossary")
    student.sees("Projected gradient descent")


def test_presenting(server, visit):
    lecturer = visit(server, viewport=PROJECTOR, scheme="dark")
    page = lecturer.page

    def arrives(place):
        expect(page).to_have_url(re.compile(rf"lesson={re.escape(place)}(&|$)"))
        page.locator(f".st-key-step-{place.replace('.', '-')} h1").wait_for()

    lecturer.open("lessons?lesson=base-rates")
    predict(lecturer, "alarm-is-real", 2)
    page.get_by_text("Present", exact=True).click()
    arrives("base-rates")
    expect(page).to_have_url(re.compile("present=1"))
    expect(page.locator(".st-key-contents")).to_have_count(0)
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    arrives("base-rates.3")
    expect(page.locator(".outcome")).to_have_count(0)
    page.get_by_role("button", name="about 95%").click()
    expect(page.locator(".outcome")).to_contain_text("Not quite. The answer: about 2%")
    page.keyboard.press("PageDown")
    drag(page, "Attacks:", 0)
    page.mouse.up()
    lecturer.sees("1 in 2")
    page.keyboard.press("ArrowLeft")
    arrives("base-rates.4")
    page.go_back()
    arrives("base-rates.5")
    page.reload()
    arrives("base-rates.5")
    page.get_by_role("slider", name="Attacks:").press("ArrowLeft")
    lecturer.sees("1 in 300")

    # The fullest steps end above the bar.
    for place in ("base-rates.7", "base-rates.11"):
        lecturer.settle()
        here = re.search(r"lesson=([\w.-]+)", page.url)[1]
        for _ in range(list(slides()).index(place) - list(slides()).index(here)):
            page.keyboard.press("PageDown")
        arrives(place)
        page.locator(".sketch").first.wait_for()
        lecturer.settle()
        slide, bar = (page.locator(f".st-key-{key}").bounding_box() for key in ("slide", "steps"))
        assert slide["y"] + slide["height"] <= bar["y"], place

    lecturer.press("Pages")
    page.get_by_role("link", name="Threshold").click()
    tick, size = page.locator(".charts text").first, "e => parseFloat(getComputedStyle(e).fontSize)"
    assert tick.evaluate(size) >= 18
    expect(page).to_have_url(re.compile("present=1"))
    expect(page.locator(".st-key-menu")).to_be_hidden()
    page.get_by_text("Present", exact=True).click()
    expect(page).not_to_have_url(re.compile("present"))
    lecturer.settle()
    assert tick.evaluate(size) < 16
    lecturer.go("Lessons")
    expect(page.locator("h1")).to_have_text(TITLES["base-rates"])
    lecturer.sees(chapter("base-rates").sections[0].point)


def test_base_rates_on_threshold(server, visit, tmp_path):
    student = visit(server)
    page, values = student.page, student.page.locator(".explorable .card b")
    evaluation = stored_evaluation("cifar10-paper")
    rates = BaseRates(*evaluation.trial_of(PGD[2]).energies(), evaluation.thresholds(K_VALUES))

    def expected(rarity, miss, k):
        return [f"{rates.precision(rarity, k):.1%}", f"{rates.cheapest_k(rarity, miss, 1):g}"]

    def follow_link():
        page.get_by_role("link", name="Drag K for any detector").click()
        expect(page).to_have_url(re.compile("alarm=1"))
        student.settle()

    student.open("lessons?lesson=choosing-k")
    follow_link()
    page.go_back()
    expect(page.locator("h1")).to_have_text(TITLES["choosing-k"])
    follow_link()
    assert values.all_inner_texts()[::2] == expected(1000, 100, 95)
    page.get_by_role("slider", name="A miss costs").press("ArrowRight")
    assert values.all_inner_texts()[::2] == expected(1000, 1000, 95)
    drag(page, "Attacks:", 0)
    assert values.all_inner_texts()[::2] == expected(2, 1000, 95)
    page.mouse.up()
    expect(page).to_have_url(re.compile("rarity=2(&|$)"))

    page.get_by_role("slider", name="K =", exact=True).last.press("Home")
    student.shows_k("50")
    student.settle()
    page.locator(".k-control input").press("ArrowRight")
    expect(values.first).to_have_text(expected(2, 1000, 50.5)[0])
    student.shows_k("50.5")
    page.go_back()
    student.shows_k("50")
    page.reload()
    expect(values.first).to_have_text(expected(2, 1000, 50)[0])
    with page.expect_download() as arriving:
        page.locator(".st-key-base-rates .download").first.click()
    assert len(ElementTree.parse(arriving.value.path()).findall(".//{*}polyline")) == 2
