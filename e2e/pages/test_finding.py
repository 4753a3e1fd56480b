"""The search, the filters, the order, and the totals that follow them."""

import json
import re

from playwright.sync_api import expect

from e2e.pages.scenes import listed, place
from tests.support.content import traces_of
from tests.support.service import Service
from tests.support.view import AWKWARD, EXAMPLES, chat, say, span, tool_run


def asking(number, name, model, cost, *, session=None, **options):
    attributes = chat([say("user", name)], say("assistant", "Yes"), model=model, tokens=(100, 10))
    extra = {"gen_ai.usage.cost": cost, "gen_ai.conversation.id": session, "gen_ai.response.model": f"{model[0]}-2025"}
    return span(1, attributes | {k: v for k, v in extra.items() if v}, name=name, trace=number, **options)


NESTED = json.dumps({"body": json.dumps({"city": "Zürich"})})
TRACES = (
    asking(1, "dear", "large", 3.0, session="monday"),
    asking(2, "slow", "small", 0.5, millis=9000),
    span(2, tool_run("a", "fetch", {}, NESTED), trace=2, parent=1),
    asking(3, "broken", "small", 1.0, session="monday", error="boom"),
    asking(4, "unpriced", "own", None),
)


def test_totals_follow_the_search(new_page, publish):
    page = new_page(publish(*TRACES) + "#totals")
    summary, rows = page.locator(".summary"), page.locator(".totals tbody tr")
    expect(summary).to_have_text("Totals ≥ $4.50 4 traces 440 tokens", use_inner_text=True)
    expect(rows).to_have_text([re.compile(row) for row in (r"l-2025.*\$3.00", r"s-2025.*\$1.50", "o-2025.*no price")])
    expect(page.locator(".chart rect")).to_have_count(4)

    page.get_by_role("searchbox").fill("SMALL")
    expect(summary).to_have_text("Totals $1.50 2 of 4 traces 220 tokens", use_inner_text=True)
    expect(rows).to_have_count(1)
    tall, short = (bar.bounding_box() for bar in page.locator(".chart rect").all())
    assert (round(tall["height"] / short["height"]), tall["x"] > short["x"]) == (2, True)
    page.get_by_role("searchbox").fill("zürich")
    expect(listed(page)).to_have_text(["slow"])


def test_filters_and_orders(new_page, saved):
    page = new_page(saved(*TRACES))
    expect(listed(page)).to_have_text(["unpriced", "broken", "slow", "dear"])
    for order, names in (("Cost", "dear broken slow unpriced"), ("Duration", "slow unpriced broken dear")):
        page.get_by_label("Order").select_option(order)
        expect(listed(page)).to_have_text(names.split())
    page.get_by_label("Model").select_option("small")
    expect(listed(page)).to_have_text(["slow", "broken"])
    page.get_by_role("button", name="Errors").click()
    expect(listed(page)).to_have_text(["broken"])
    expect(page.locator(".summary")).to_contain_text("$1.00")


def test_the_filter_for_a_service(new_page, page_of):
    page = new_page(page_of(AWKWARD[1], EXAMPLES / "strands-bedrock-agent.jsonl"))
    expect(listed(page)).to_have_count(5)
    page.get_by_label("Service").select_option("demo-app")
    expect(listed(page)).to_have_text(["invoke_agent assistant"])


def test_a_session_s_traces_stand_together(new_page, saved):
    page = new_page(saved(*TRACES) + place(1))
    page.get_by_label("Order").select_option("Sessions")
    expect(listed(page)).to_have_text(["unpriced", "broken", "dear", "slow"])
    expect(page.locator("#traces h2")).to_have_text("monday 2 traces $4.00", use_inner_text=True)
    page.locator("#trace").get_by_role("button", name="Session monday").click()
    expect(listed(page)).to_have_text(["broken", "dear"])
    page.locator("#finder").get_by_role("button", name="Session monday").click()
    expect(listed(page)).to_have_count(4)


def test_live_totals_count_each_call_once_by_dimension_and_agree_with_the_metrics(new_page):
    def calling(trace, cost, number=2, parent=1):
        facts = {"gen_ai.usage.cost": cost, "gen_ai.response.id": f"answer-{trace}"}
        return span(number, chat([], tokens=(100, 10)) | facts, trace=trace, parent=parent, start=2)

    without_usage = span(3, chat([say("user", "Hi")], say("assistant", "Hello")), trace=2, parent=1)
    twin = calling(1, 2.0, number=3, parent=2)
    roots = span(1, {"team": "red"}, trace=1), span(1, {"team": "blue"}, trace=2)
    with Service("--ui", config={"dimensions": ["team"]}) as service:
        page = new_page(f"http://{service.admin}/#totals")
        for each in (twin, calling(1, 2.0), calling(2, 1.0), calling(2, 1.0), without_usage):
            service.export(traces_of(each))
        page.get_by_role("button", name="team").click()
        expect(page.locator(".totals tbody th")).to_have_text(["(none)"])
        service.export(traces_of(*roots))
        rows = ["red 1 100 0 0 10 0 $2.00", "blue 2 ≥ 100 0 0 ≥ 10 0 ≥ $1.00"]
        expect(page.locator(".totals tbody tr")).to_have_text(rows, use_inner_text=True)
        expect(page.get_by_text("leaves out 1 call without usage")).to_be_visible()
        assert [service.metric(f"spanform_genai_{name}_total") for name in ("calls", "cost_usd")] == [3, 3.0]
