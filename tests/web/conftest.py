import pytest
from hosting import hosting
from lab import PATIENCE, launched

from morpion_lib.cli import main

# To save time, Firefox gets only the tests of what browsers may do differently.
IN_FIREFOX = (
    "think_alike[firefox-five",
    "are_pythons[firefox-5T",
    "failed_download",
    "keys",
    "keyboard",
    "iframe",
)


def pytest_collection_modifyitems(items):
    items[:] = [
        item
        for item in items
        if "[firefox" not in item.name or any(part in item.name for part in IN_FIREFOX)
    ]


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    with launched(request.param) as each:
        yield each


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blog") / "play"
    assert main(["web", "--no-agents", "--out", str(folder)]) == 0
    return folder


@pytest.fixture
def host(site):
    with hosting(site) as server:
        yield server


@pytest.fixture
def page(host, browser):
    """A blank tab at a phone's width. It must ask nothing of another site."""
    asked, errors = [], []
    is_chromium = browser.browser_type.name == "chromium"
    context = browser.new_context(viewport={"width": 360, "height": 740}, has_touch=is_chromium)
    context.set_default_timeout(1000 * PATIENCE)
    context.on("request", lambda request: asked.append(request.url))
    opened = context.new_page()
    opened.on("pageerror", lambda error: errors.append(error))
    yield opened
    context.close()
    assert asked and all(url.startswith((host.home, "data:", "blob:")) for url in asked)
    assert not errors
