"""The saved page and the live page, in a real browser."""

import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from e2e.tools import on_path
from spanform.otlp.json import to_json
from tests.support.content import traces_of
from tests.support.service import SPANFORM, Service
from tests.support.view import EXAMPLES, PIXEL, call, chat, hostile_spans, long_chat, result, say, span, tool_run

expect.set_options(timeout=60_000)

QUESTION = [say("system", "Be brief"), say("user", "Weather in **Oslo**?")]
CALLING = say("assistant", {"type": "reasoning", "content": "Needs a look-up"}, call("c1", "weather", city="Oslo"))
AGENT = (
    span(1, name="request", millis=5000),
    span(2, chat(QUESTION, CALLING, tokens=(100, 10), tools=[{"name": "clock"}, {"name": "weather"}]), parent=1),
    span(3, tool_run("c1", "weather", {"city": "Oslo"}, "Light snow"), parent=1),
    span(
        4,
        chat([*QUESTION, CALLING, result("c1", "Light snow")], say("assistant", "It snows"), tokens=(200, 20)),
        parent=1,
    ),
)
OTHER = span(1, chat([say("user", "Name a prime")], say("assistant", "Seven")), name="quiz", trace=2)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=on_path("chromium"), args=["--disable-quic"])


@pytest.fixture
def new_page(browser):
    """Opens pages, and fails the test if one of them throws or breaks its content security policy."""
    pages, problems = [], []

    def opened(**options):
        page = browser.new_page(**{"viewport": {"width": 1400, "height": 900}} | options)
        page.set_default_timeout(60_000)
        page.on("pageerror", problems.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        pages.append(page)
        return page

    yield opened
    for page in pages:
        page.close()
    assert problems == []


@pytest.fixture
def service():
    with Service("--ui") as running:
        yield running


@pytest.fixture(params=["saved", "live"])
def publish(request, tmp_path):
    """Gives the address of a page that shows the spans."""

    def saved(*spans):
        command = [SPANFORM, "view", "-", "--html", tmp_path / "page.html"]
        subprocess.run(command, input=to_json(traces_of(*spans)), check=True)
        return (tmp_path / "page.html").as_uri()

    def live(*spans):
        service = request.getfixturevalue("service")
        service.export(traces_of(*spans))
        return f"http://{service.admin}/"

    return saved if request.param == "saved" else live


@pytest.fixture
def bait():
    """A server of the test's own that notes what is asked of it."""
    asked = []

    class Noting(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Noting) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/bait", asked
        server.shutdown()


def heading(page):
    return page.locator("#span > header h2")


def test_spans_appear_as_they_are_sent(new_page, service):
    page = new_page()
    page.goto(f"http://{service.admin}/")
    expect(page.get_by_text("send examples/*.jsonl")).to_be_visible()

    service.export(traces_of(AGENT[1]))
    expect(page.locator(".call .result")).to_contain_text("None recorded")
    service.export(traces_of(AGENT[0], AGENT[2]))
    expect(page.get_by_role("treeitem")).to_have_count(3)
    expect(page.locator(".call .result")).to_contain_text("Light snow")

    page.get_by_text("Reasoning", exact=True).click()
    service.export(traces_of(OTHER, span(5, parent=1)))
    expect(page.get_by_role("option")).to_have_count(2)
    expect(page.get_by_role("treeitem")).to_have_count(4)
    expect(page.locator("#span")).to_have_attribute("aria-busy", "false")
    expect(page.locator(".reasoning .inside")).to_be_visible()  # what arrives does not disturb the reader

    service.stop()
    expect(page.get_by_role("status")).to_have_text("Disconnected")
    service.start()
    expect(page.get_by_text("Waiting for spans")).to_be_visible()


def test_the_command_on_the_empty_page_fills_it(new_page, service):
    page = new_page()
    page.goto(f"http://{service.admin}/")
    command = page.locator(".notice code").first.inner_text()
    subprocess.run(command, shell=True, cwd=EXAMPLES.parent, check=True)
    expect(page.get_by_role("option", name="invoke_agent").first).to_be_visible()


def test_a_browser_signs_in_with_the_token(new_page):
    with Service("--ui", config={"ui": {"token": "open-sesame"}}) as service:
        service.export(traces_of(OTHER))
        page = new_page(http_credentials={"username": "me", "password": "open-sesame"})
        page.goto(f"http://{service.admin}/")
        expect(page.locator(".assistant .bubble")).to_have_text("Seven")


def test_a_tool_call_shows_its_result(new_page, publish):
    page = new_page()
    page.goto(publish(*AGENT))
    expect(heading(page)).to_have_text("span 4")
    expect(page.locator(".user strong")).to_have_text("Oslo")

    page.get_by_role("treeitem", name="span 2").click()
    expect(page.locator(".call .number")).to_have_text("1")
    expect(page.locator(".call .arguments")).to_contain_text('"Oslo"')
    expect(page.locator(".call .result")).to_contain_text("Light snow")
    arguments, answer = (page.locator(f".call .{side}").bounding_box() for side in ("arguments", "result"))
    assert answer["y"] == arguments["y"]

    page.get_by_text("2 tools").click()
    expect(page.locator("details.tool > summary")).to_have_text(["1weather 1 call", "2clock 0 calls"])
    page.get_by_role("link", name="from a later span").click()
    expect(page.locator(".card")).to_have_text(['Input city "Oslo"', "Output Light snow"], use_inner_text=True)
    page.go_back()
    expect(heading(page)).to_have_text("span 2")


def test_everything_can_be_reached_with_the_keyboard(new_page, publish):
    page = new_page()
    page.goto(publish(*AGENT, OTHER))
    press = page.keyboard.press
    expect(heading(page)).to_have_text("quiz")

    press("/")
    page.keyboard.type("LIGHT oslo")
    expect(page.get_by_role("option")).to_have_count(1)
    press("Enter")
    expect(heading(page)).to_have_text("span 4")
    press("Enter")
    expect(page.get_by_role("treeitem", name="span 4")).to_be_focused()
    press("ArrowUp")
    press("k")
    expect(heading(page)).to_have_text("span 2")

    press("e")
    expect(page.locator(".system .inside")).to_be_visible()
    press("o")
    expect(page.locator(".call")).to_be_hidden()
    press("a")
    expect(page.get_by_text("gen_ai.usage.cost")).to_be_visible()
    press("b")
    expect(page.get_by_text("gen_ai.usage.cost")).to_be_hidden()

    press("ArrowLeft")
    expect(heading(page)).to_have_text("request")
    press("ArrowLeft")
    expect(page.get_by_role("treeitem")).to_have_count(1)

    press("t")
    expect(page.locator(".totals tbody tr")).to_contain_text("gpt-5-mini 2 300 0 0 30 0 $0.0001")
    press("?")
    expect(page.get_by_role("dialog")).to_be_visible()
    press("Escape")
    press("/")
    page.keyboard.type("nowhere")
    expect(page.get_by_text("No trace matches")).to_be_visible()
    press("Escape")
    expect(page.get_by_role("option")).to_have_count(2)


# Escaping must hold by itself, so the test also runs with the content security policy switched off.
@pytest.mark.parametrize("bypass_csp", [False, True])
def test_hostile_content_runs_nothing_and_requests_nothing(new_page, publish, bait, bypass_csp):
    url, asked = bait
    address = publish(*hostile_spans(url))
    page, requested = new_page(bypass_csp=bypass_csp), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(address)
    expect(page.locator(".user .bubble")).to_contain_text("<script>window.ran = 1</script>")
    expect(page.locator(".user .bubble")).to_contain_text("[click](javascript:window.ran=1)")
    expect(page.get_by_role("link", name="Image: remote").first).to_have_attribute("href", url)

    page.keyboard.press("e")
    for row in page.get_by_role("treeitem").all():
        row.click()
        expect(page.locator("#span .provenance")).to_contain_text(row.get_attribute("data-id"))
        for key in "bac":
            page.keyboard.press(key)
        assert page.locator("#sidebar, main").locator("script, style, iframe, [onerror], [onmouseover]").count() == 0
        for link in page.locator("a[href]").evaluate_all("links => links.map((a) => a.getAttribute('href'))"):
            assert link.startswith(("#", url, "data:application/octet-stream;base64,"))
    page.keyboard.press("t")
    expect(page.locator(".totals tbody")).to_contain_text("<script>")

    assert page.evaluate("window.ran") is None
    assert [each for each in requested if not each.startswith((address, "data:"))] == asked == []


def test_the_security_policy_would_stop_what_escaping_missed(browser, publish, bait):
    url, asked = bait
    page = browser.new_page()
    page.goto(publish(OTHER))
    blocked = page.evaluate(
        """(url) => new Promise((done) => {
            const blocked = new Set();
            addEventListener("securitypolicyviolation", (event) => {
                if (blocked.add(event.effectiveDirective).size === 2) done([...blocked].sort());
            });
            document.body.insertAdjacentHTML("beforeend", `<img src="${url}" onerror="window.ran = 1">`);
        })""",
        url,
    )
    assert (blocked, page.evaluate("window.ran"), asked) == (["img-src", "script-src-attr"], None, [])
    page.close()


def laid_out(locator):
    """How many of the elements the browser has to lay out, which is what makes a page slow."""
    return locator.evaluate_all("all => all.filter((e) => e.checkVisibility({contentVisibilityAuto: true})).length")


def test_a_thousand_messages_stay_responsive(new_page, publish):
    page = new_page()
    page.goto(publish(span(1, long_chat(1000), name="long", trace=3), OTHER))
    expect(page.locator(".turn")).to_have_count(1000)
    assert laid_out(page.locator(".bubble")) == 3

    page.get_by_text("997 more messages").click()
    page.get_by_text("Turn **500**:").first.scroll_into_view_if_needed()
    assert laid_out(page.locator(".bubble")) < 150
    page.keyboard.press("n")
    expect(heading(page)).to_have_text("quiz")


def test_a_five_megabyte_message_stays_responsive_and_whole(new_page, publish):
    text = "some words " * 460_000 + "The last line"
    page = new_page()
    page.goto(publish(span(1, chat([say("user", text)], say("assistant", "Read")), trace=3), OTHER))
    message = page.locator(".user .long")
    expect(page.get_by_text("too large for Markdown")).to_be_visible()
    assert message.evaluate("box => box.textContent.length") == len(text)
    assert message.locator("div").evaluate_all("blocks => blocks.length") > 300
    assert message.evaluate("box => getComputedStyle(box.firstChild).contentVisibility") == "auto"

    message.locator("div").last.scroll_into_view_if_needed()
    expect(message.locator("div").last).to_be_in_viewport()
    page.keyboard.press("n")
    expect(heading(page)).to_have_text("quiz")


def test_inline_images_are_drawn_and_the_theme_follows_the_system(new_page, publish):
    image = {"type": "blob", "modality": "image", "mime_type": "image/png", "content": PIXEL}
    page = new_page(color_scheme="light")
    page.goto(publish(span(1, chat([say("user", image)]))))
    expect(page.locator(".bubble img")).to_have_js_property("naturalWidth", 1)
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 23, 27)")


def test_a_narrow_window_shows_one_thing_at_a_time(new_page, publish):
    page = new_page(viewport={"width": 390, "height": 800})
    page.goto(publish(*AGENT, OTHER))
    expect(heading(page)).to_have_text("quiz")
    page.get_by_role("button", name="Traces").click()
    page.get_by_role("option", name="request").click()
    expect(page.locator(".call")).to_be_visible()
    assert page.locator("main").evaluate("pane => pane.scrollWidth") <= 390
