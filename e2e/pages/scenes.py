"""Traces, and the places on the page, that several tests use."""

from tests.support.view import call, chat, result, say, span, tool_run

QUESTION = [say("system", "Be brief"), say("user", "Weather in **Oslo**?")]
CALLING = say("assistant", {"type": "reasoning", "content": "Needs a look-up"}, call("c1", "weather", city="Oslo"))
ANSWER = chat([*QUESTION, CALLING, result("c1", "Light snow")], say("assistant", "It **snows**"), tokens=(200, 20))
AGENT = (
    span(1, name="request", millis=5000),
    span(2, chat(QUESTION, CALLING, tokens=(100, 10), tools=[{"name": "clock"}, {"name": "weather"}]), parent=1),
    span(3, tool_run("c1", "weather", {"city": "Oslo"}, "Light snow"), parent=1),
    span(4, ANSWER, parent=1),
)
OTHER = span(1, chat([say("user", "Name a prime")], say("assistant", "Seven")), name="quiz", trace=2)
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}


def place(trace, span=None):
    return f"#{trace:032x}" + (f"/{span:016x}" if span else "")


def heading(page):
    return page.locator("#span > header h2")


def listed(page):
    return page.locator("#traces .list > a .name")


def shown_text(locator):
    """With its spaces and line breaks, which Playwright's own checks ignore."""
    locator.first.wait_for()
    return locator.all_inner_texts()


def copied(page):
    page.get_by_text("Copied", exact=True).wait_for()
    page.locator("#toast").evaluate("toast => toast.replaceChildren()")
    return page.evaluate("navigator.clipboard.readText()")
