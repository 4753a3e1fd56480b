"""Watching a running service."""

import signal
import subprocess

from playwright.sync_api import expect

from e2e.pages.scenes import AGENT, CALLING, OTHER, PHONE, QUESTION, heading, listed, place
from tests.support.content import traces_of
from tests.support.service import Service
from tests.support.view import EXAMPLES, chat, say, span


def test_an_agent_s_trace_arrives_span_by_span_and_the_reader_keeps_their_place(new_page, service):
    page = new_page(f"http://{service.admin}/")
    expect(page.get_by_text("Waiting for spans")).to_be_visible()
    long_question = say("user", "\n".join(f"Line {number}" for number in range(80)))
    service.export(traces_of(span(2, chat([QUESTION[0], long_question], CALLING), parent=1)))
    expect(page.locator(".call .result")).to_contain_text("None recorded")
    expect(page).to_have_url(f"http://{service.admin}/{place(1, 2)}")

    page.get_by_text("System", exact=True).click()
    page.get_by_text("Reasoning", exact=True).click()
    page.locator(".user").get_by_role("button", name="Raw").click()
    page.locator("#span").evaluate("pane => pane.scrollTo(0, 500)")
    select = "({firstChild: text}) => getSelection().setBaseAndExtent(text, 0, text, 6)"
    page.locator(".user .plain").evaluate(select)
    for count, arriving in enumerate((AGENT[2], AGENT[3], AGENT[0]), 2):
        service.export(traces_of(arriving))
        expect(page.get_by_role("treeitem")).to_have_count(count)
        expect(page.locator(".call .result")).to_contain_text("Light snow")
        expect(page.get_by_role("treeitem", selected=True)).to_contain_text("span 2")
        assert page.locator("#span").evaluate("pane => [pane.scrollTop, `${getSelection()}`]") == [500, "Line 0"]
    expect(page.locator("#span details[open] > summary b")).to_have_text(["System", "Reasoning"])
    expect(page.locator(".user").get_by_role("button", name="Raw")).to_have_attribute("aria-pressed", "true")
    expect(page).to_have_url(f"http://{service.admin}/{place(1, 2)}")
    expect(listed(page)).to_have_text(["request"])


def test_the_list_does_not_slide_under_the_pointer(new_page, service):
    service.export(traces_of(AGENT[1]))
    page = new_page(f"http://{service.admin}/")
    row = page.locator("#traces .list > a").first
    row.hover()
    before = row.bounding_box()
    service.export(traces_of(OTHER, AGENT[0]))
    expect(page.get_by_role("button", name="1 new trace")).to_be_visible()
    expect(listed(page)).to_have_text(["request"])
    assert row.bounding_box() == before
    heading(page).hover()
    expect(listed(page)).to_have_text(["quiz", "request"])


def test_a_link_opens_its_own_trace_or_says_that_it_is_gone(new_page, service):
    service.export(traces_of(*AGENT, OTHER))
    address = f"http://{service.admin}/"
    page = new_page()
    for pasted, opened in ((place(1) + ".", 4), (place(1) + "/", 4), (place(1, 3) + ").", 3), (place(1, 2) + "%20", 2)):
        page.goto(address + pasted)
        expect(page).to_have_url(address + place(1, opened))
        expect(heading(page)).to_have_text(f"span {opened}")
    page.goto(address + "#nonsense")
    expect(page.get_by_text("This address names no trace")).to_be_visible()

    page.goto(address + place(1, 4))
    expect(heading(page)).to_have_text("span 4")
    service.stop()
    expect(page.get_by_role("status")).to_have_text("Disconnected")
    service.start()
    expect(page.get_by_text("This is the page's last copy")).to_be_visible()
    expect(heading(page)).to_have_text("span 4")
    page.reload()
    expect(page.get_by_role("heading", name="This trace is gone")).to_be_visible()
    service.export(traces_of(*AGENT))
    expect(heading(page)).to_have_text("span 4")


def test_ordinary_traces_go_first_and_what_was_let_go_is_said(new_page):
    with Service("--ui", config={"ui": {"max_size": "8KiB", "max_traces": 5}}) as service:
        service.export(traces_of(*AGENT))
        for number in range(10, 215):  # while nobody looks
            service.export(traces_of(span(1, name="GET /healthz", trace=number)))
        page = new_page(f"http://{service.admin}/{place(10)}")
        expect(page.get_by_role("heading", name="This trace was let go")).to_be_visible()
        expect(listed(page)).to_have_text([*["GET /healthz"] * 4, "request"])
        expect(page.get_by_text("Older traces were let go")).to_be_visible()

        page.goto(f"http://{service.admin}/{place(1)}")
        expect(page.get_by_role("treeitem")).to_have_count(4)
        service.export(traces_of(span(5, chat([say("user", "word " * 1500)]), parent=1)))
        expect(page.get_by_text("Part of this trace was let go to make room: 4 spans")).to_be_visible()


def test_the_status_tells_a_hung_service_and_a_refusal_from_a_lost_one(new_page, service):
    page = new_page(f"http://{service.admin}/")
    status = page.get_by_role("status")
    expect(status).to_have_text("Live")
    service.process.send_signal(signal.SIGSTOP)
    expect(status).to_have_text("Not answering")
    service.process.send_signal(signal.SIGCONT)
    expect(status).to_have_text("Live")
    for code, words in ((400, "Refused (400)"), (503, "Service error (503)"), (401, "Signed out: reload")):
        page.route("**/ui/**", lambda route, _, code=code: route.fulfill(status=code))
        expect(status).to_have_text(words)


def test_on_a_phone_the_status_and_the_cost_are_in_sight_and_back_leads_to_the_list(new_page, service):
    service.export(traces_of(*AGENT, OTHER))
    page = new_page(f"http://{service.admin}/", **PHONE)
    listed(page).get_by_text("request").tap()
    expect(heading(page)).to_have_text("span 4")
    expect(page.get_by_role("status")).to_be_in_viewport()
    assert page.locator("main").evaluate("pane => pane.scrollWidth") <= 390
    page.go_back()
    listed(page).get_by_text("quiz").tap()
    page.get_by_role("link", name="Traces").tap()
    page.get_by_role("link", name="Totals").tap()
    expect(page.locator(".totals tbody td").last).to_be_in_viewport(ratio=1)
    page.go_back()
    expect(listed(page).first).to_be_in_viewport()


def test_the_command_on_the_empty_page_fills_it(new_page):
    with Service("--ui", installed=True) as service:
        page = new_page(f"http://{service.admin}/")
        command = page.locator(".notice code").first.inner_text()
        subprocess.run(command, shell=True, cwd=EXAMPLES.parent, check=True)
        expect(page.get_by_role("option", name="invoke_agent").first).to_be_visible()


def test_a_browser_signs_in_with_the_token(new_page):
    with Service("--ui", config={"ui": {"token": "open-sesame"}}) as service:
        service.export(traces_of(OTHER))
        page = new_page(http_credentials={"username": "me", "password": "open-sesame"})
        page.goto(f"http://{service.admin}/")
        expect(page.locator(".assistant .bubble")).to_have_text("Seven")
