import pytest

from tests import browser


@pytest.fixture(scope="module")
def chromium():
    with browser.chromium() as running:
        yield running


@pytest.fixture
def page(chromium):
    with browser.tab(chromium, reduced_motion="reduce") as tab:
        yield tab.page
        assert tab.errors == []
        assert tab.requests == []


@pytest.fixture
def show(page, tmp_path):
    return lambda steps, **options: page.goto(steps.save(tmp_path / "page.html", **options).as_uri())
