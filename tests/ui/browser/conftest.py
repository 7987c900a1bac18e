import os

import pytest
from driving import CHROMIUM, Visitor, chromium, serving


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory, worker_id):
    """Every server would otherwise attack the same built-in tiles when Train is opened."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "shared cache"
    folder.mkdir(exist_ok=True)
    os.environ["LES_TEST_CACHE"] = str(folder)


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        pytest.skip("needs chromium on the path, or LES_CHROMIUM")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """As on a fresh clone: no data set is at hand."""
    home = tmp_path_factory.mktemp("server")
    with serving(home, LES_DATA_DIR=str(home / "none")) as started:
        yield started


@pytest.fixture
def visit(browser, tmp_path):
    visitors = []

    def start(server, **settings):
        visitors.append(Visitor(browser, server, **settings))
        return visitors[-1]

    yield start
    faults = [fault for visitor in visitors for fault in visitor.faults]
    for number, visitor in enumerate(visitors):
        if os.environ.get("LES_TEST_SCREENSHOTS") and not visitor.page.is_closed():
            visitor.page.screenshot(path=tmp_path / f"visitor-{number}.png")
        visitor.page.context.close()
    assert faults == []
