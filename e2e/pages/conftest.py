import pytest
from playwright.sync_api import expect, sync_playwright
from typer.testing import CliRunner

from e2e.tools import on_path
from spanform.cli import app
from tests.support.content import traces_of
from tests.support.service import Service
from tests.support.view import AWKWARD, save

expect.set_options(timeout=60_000)


@pytest.fixture(scope="package")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="package")
def browser(playwright):
    return playwright.chromium.launch(executable_path=on_path("chromium"), args=["--disable-quic"])


@pytest.fixture
def new_page(browser):
    """Opens pages, and fails the test if one of them throws or breaks its content security policy."""
    pages, problems = [], []

    def opened(address=None, **options):
        defaults = {"viewport": {"width": 1400, "height": 900}, "permissions": ["clipboard-read", "clipboard-write"]}
        page = browser.new_page(**defaults | options)
        page.set_default_timeout(60_000)
        page.on("pageerror", problems.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        pages.append(page)
        if address:
            page.goto(address)
        return page

    yield opened
    for page in pages:
        page.close()
    assert problems == []


@pytest.fixture(scope="package")
def page_of(tmp_path_factory):
    """Gives the address of the page that `spanform view` makes of these arguments."""

    def made(*arguments):
        path = tmp_path_factory.mktemp("page") / "page.html"
        assert CliRunner().invoke(app, ["view", *map(str, arguments), "--html", str(path)]).exit_code == 0
        return path.as_uri()

    return made


@pytest.fixture(scope="package")
def awkward(page_of):
    """The pages of tests/corpus/page, by the files' numbers."""
    return {number: page_of(file) for number, file in enumerate(AWKWARD, 1)}


@pytest.fixture
def saved(page_of, tmp_path):
    return lambda *spans: page_of(save(tmp_path / "spans.jsonl", *spans))


@pytest.fixture
def service():
    with Service("--ui") as running:
        yield running


@pytest.fixture(params=["saved", "live"])
def publish(request, saved):
    """Gives the address of a page that shows the spans."""

    def live(*spans):
        service = request.getfixturevalue("service")
        service.export(traces_of(*spans))
        return f"http://{service.admin}/"

    return saved if request.param == "saved" else live
