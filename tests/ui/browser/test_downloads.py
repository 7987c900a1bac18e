"""A download works whenever it is on screen, and only for the person whose screen that is."""

import pandas as pd
from driving import serving
from playwright.sync_api import expect

from les_core.data.tiles import bundled_photos


def test_a_click_before_the_redrawn_page_has_arrived(server, visit, tmp_path):
    student, is_slow, held = visit(server), [], []

    def connect(browser_end):
        browser_end.connect_to_server().on_message(
            lambda message: held.append(message) if is_slow else browser_end.send(message)
        )

    student.page.route_web_socket("**/stream", connect)
    student.open("compare?rows=cifar10*fourier")
    before = student.download("CSV", tmp_path / "before.csv").read_bytes()
    is_slow.append(True)
    student.page.keyboard.press("r")  # Streamlit's key for a redraw
    student.page.wait_for_timeout(2000)
    assert held
    assert student.download("CSV", tmp_path / "during.csv").read_bytes() == before


def test_a_copied_link_serves_nobody_else(visit, home, tmp_path):
    with serving(home, "--classroom", "--host", "127.0.0.1") as server:
        ada, bo = visit(server), visit(server)
        bo.join(server.code("Join"), "Bo")
        ada.join(server.code("Join"), "Ada", "attack?view=Check+many")
        ada.upload(bundled_photos()[0])
        assert len(pd.read_csv(ada.download("CSV", tmp_path / "checked.csv"))) == 1
        link = ada.page.get_by_role("link", name="CSV").evaluate("link => link.href")
        assert ada.page.request.get(link).ok
        assert ada.page.request.get(f"{link}-other").status == 404
        assert bo.page.request.get(link).status == 404

        ada.press("Remove my uploads (1)")
        assert ada.page.request.get(link).status == 404
        ada.upload(bundled_photos()[0])
        ada.download("CSV", tmp_path / "again.csv")

        cookies = ada.page.context.cookies()
        ada.go("Class")
        ada.press("Sign out")
        ada.press("Sign out of this browser")
        expect(ada.page.locator("h1")).to_have_text("Join the class")
        bo.page.close()
        bo.page.context.add_cookies(cookies)
        assert bo.page.request.get(link).status == 404
