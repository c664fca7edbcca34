import os

import pytest

from tests.browser.driver import CHROMIUM, Visitor, running_browser, running_server


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        if os.environ.get("CI"):
            pytest.fail("chromium is not on PATH, and CI must run the browser tests")
        pytest.skip("chromium is not on PATH")
    with running_browser() as browser:
        yield browser


@pytest.fixture(scope="package")
def server(browser, tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("server") / "log") as server:
        yield server


@pytest.fixture
def visit(browser, server):
    """Opens the dashboard for a new visitor. No visit may reach another host or cause a traceback."""
    visitors, logged = [], len(server.log.read_text())

    def open_page(path="", at=server, **options):
        visitors.append(Visitor(browser, at, path, **options))
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.leave()
    assert [url for visitor in visitors for url in visitor.strays] == []
    assert "Traceback" not in server.log.read_text()[logged:]
