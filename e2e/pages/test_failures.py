"""Failures are easy to find."""

from playwright.sync_api import expect

from e2e.pages.scenes import OTHER, heading, listed, place
from tests.support.content import traces_of
from tests.support.view import chat, say, span


def test_an_exception_s_message_is_in_the_list_the_tree_and_beside_the_call(new_page, awkward):
    page, message = new_page(awkward[1] + place(4)), "PaymentError: Card issuer declined the refund"
    expect(heading(page)).to_have_text("execute_tool refund")
    for where in ('#traces [aria-selected="true"]', '#trace [aria-selected="true"]', ".failure > summary"):
        expect(page.locator(where)).to_contain_text(message)
    page.keyboard.press("k")
    expect(page.locator(".call .result")).to_contain_text(message)


def test_a_trace_opens_on_its_failure_or_else_on_its_final_answer(new_page, awkward):
    page = new_page(awkward[1] + place(5))
    expect(page.locator(".failure")).to_contain_text("429 Too many requests")
    expect(page.get_by_role("treeitem", selected=True)).to_be_in_viewport()
    page.goto(awkward[1] + place(10))
    expect(page.locator(".assistant .text")).to_have_text("FINAL ANSWER")
    page.goto(awkward[1] + place(6))
    expect(page.get_by_role("heading", name="Output")).to_be_in_viewport()


def test_the_answer_is_scrolled_to_even_if_the_list_is_renewed_while_it_loads(new_page, service):
    service.export(traces_of(span(1, chat([say("user", "Line\n" * 200)], say("assistant", "Short"))), OTHER))
    page = new_page(f"http://{service.admin}/{place(2, 1)}")
    expect(heading(page)).to_have_text("quiz")
    page.route(f"**/{place(1, 1)[1:]}", lambda never_answered: None, times=1)
    listed(page).get_by_text("span 1").click()
    expect(page.get_by_text("Short", exact=True)).to_be_in_viewport()


def test_a_link_and_a_key_lead_to_the_next_error_even_in_a_folded_branch(new_page, saved):
    failing = span(1), span(2, parent=1), span(3, parent=2, error="first"), span(4, parent=1, error="second")
    page = new_page(saved(*failing, span(1, trace=2, name="fine")) + place(1, 2))
    branch = page.get_by_role("treeitem", name="span 2")
    expect(branch.get_by_text("1 error inside")).to_be_hidden()
    branch.locator(".fold").click()
    expect(branch.get_by_text("1 error inside")).to_be_visible()
    page.get_by_role("link", name="2 errors").click()
    expect(page.get_by_role("treeitem", selected=True)).to_contain_text("first")
    for name in ("span 4", "span 3"):
        page.keyboard.press("x")
        expect(heading(page)).to_have_text(name)
    page.keyboard.press("p")
    expect(heading(page)).to_have_text("fine")
    page.keyboard.press("x")
    expect(heading(page)).to_have_text("span 4")


def test_a_long_traceback_leaves_the_tabs_on_the_screen(new_page, awkward):
    page = new_page(awkward[1] + place(12), viewport={"width": 1280, "height": 600})
    page.locator(".failure").get_by_text("ValueError: the end", exact=True).click()
    expect(page.locator(".failure .plain")).to_be_visible()
    expect(page.get_by_role("tab", name="After")).to_be_in_viewport(ratio=1)
