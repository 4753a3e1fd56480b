"""Content that is hostile, or huge."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from e2e.pages.scenes import OTHER, heading
from tests.support.view import chat, hostile_spans, long_chat, say, span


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


# Escaping must hold by itself, so the test also runs with the content security policy switched off.
@pytest.mark.parametrize("bypass_csp", [False, True])
def test_hostile_content_runs_nothing_and_requests_nothing(new_page, publish, bait, bypass_csp):
    url, asked = bait
    address = publish(*hostile_spans(url))
    page, requested = new_page(bypass_csp=bypass_csp), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(address + f"#{1:032x}/{1:016x}")
    expect(page.locator(".user .text")).to_contain_text("<script>window.ran = 1</script>")
    expect(page.locator(".user .text")).to_contain_text("[click](javascript:window.ran=1)")
    expect(page.get_by_role("link", name="Image: remote").first).to_have_attribute("href", url)

    page.keyboard.press("e")
    for row in page.get_by_role("treeitem").all():
        row.click()
        expect(page.locator("#span .provenance")).to_contain_text(row.get_attribute("data-id"))
        for key in "bacr":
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


def test_a_thousand_messages_stay_responsive(new_page, saved):
    page = new_page()
    page.goto(saved(span(1, long_chat(1000), name="long", trace=3), OTHER))
    expect(page.locator(".turn")).to_have_count(1000)
    assert laid_out(page.locator(".bubble")) == 3

    page.get_by_text("997 more messages").click()
    page.get_by_text("Turn **500**:").first.scroll_into_view_if_needed()
    assert laid_out(page.locator(".bubble")) < 150
    page.keyboard.press("n")
    expect(heading(page)).to_have_text("quiz")


def test_a_five_megabyte_message_stays_responsive_and_whole(new_page, saved):
    text = "some words " * 460_000 + "The last line"
    page = new_page()
    page.goto(saved(span(1, chat([say("user", text)], say("assistant", "Read")), trace=3), OTHER))
    message = page.locator(".user .long")
    expect(message).to_be_visible()
    assert message.evaluate("box => box.textContent.length") == len(text)
    assert message.locator("div").evaluate_all("blocks => blocks.length") > 300
    assert message.evaluate("box => getComputedStyle(box.firstChild).contentVisibility") == "auto"

    message.locator("div").last.scroll_into_view_if_needed()
    expect(message.locator("div").last).to_be_in_viewport()
    page.keyboard.press("n")
    expect(heading(page)).to_have_text("quiz")
