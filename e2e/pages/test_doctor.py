"""The doctor's findings on the live page."""

from playwright.sync_api import expect

from tests.support.spans import CHAT, Sent, request_of, usage


def test_a_finding_appears_grows_and_leads_to_its_example(new_page, service):
    page = new_page(f"http://{service.admin}/")
    call = CHAT | usage(9, 9) | {"gen_ai.request.model": "<b>house</b>"}
    service.export(request_of(Sent(call, name="first", id=1)))
    page.get_by_role("link", name="Findings").click()
    finding = page.locator("article", has_text="model_unpriced")
    expect(finding).to_contain_text("No price is known for <b>house</b>")
    expect(finding.locator(".tag")).to_have_text("1 call")

    service.export(request_of(Sent(call, name="second", id=2, start=60, end=61)))
    expect(finding.locator(".tag")).to_have_text("2 calls")
    finding.get_by_role("link", name="Latest example").click()
    expect(page.get_by_role("treeitem", selected=True)).to_contain_text("second")
