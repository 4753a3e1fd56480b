"""What was sent is what is shown, and each call stands beside its own result."""

import json

import pytest
from playwright.sync_api import expect

from e2e.pages.scenes import AGENT, OTHER, copied, heading, listed, place, shown_text
from tests.support.view import EXAMPLES, chat, say, span, tool_run


def test_results_are_shown_exactly(new_page, awkward):
    page = new_page(awkward[1] + place(1, 2))
    code, diff, paths = shown_text(page.locator(".result .plain"))
    assert "\n    def __init__(self, *args, **kwargs):\n        self.total = a*b*c\n" in code
    assert "\n- timeout = 30\n+ timeout = 60" in diff
    assert paths == "pkg/__init__.py\npkg/__main__.py\nC:\\Users\\me\\.config\\_cache\n\\\\server\\share"


def test_numbers_in_arguments_and_results_keep_their_digits(new_page, saved):
    run = tool_run("a", "pay", {}, '{"paid": 10.50}') | {"gen_ai.tool.call.arguments": '{"rate": 1.10}'}
    page = new_page(saved(span(1, run)))
    assert shown_text(page.locator(".card dd")) == ["1.10", "10.50"]


def test_prompts_are_shown_as_written_and_answers_are_rendered_only_without_loss(new_page, awkward):
    page = new_page(awkward[1] + place(8))
    page.get_by_text("more messages").click()
    first, second, *short = shown_text(page.locator(".text > :first-child"))
    assert first == '{"id": 123456789012345678901234567890, "price": 10.50, "v": 1.10, "a":1, "a":2, "big": 1e400}'
    assert second == '{"order": 12345678901234567890123, "price": 10.50}'
    assert list(filter(None, short)) == ["[1]", "---", "42.", "+", "1)", "#", "2024."]

    page.goto(awkward[2] + place(4))
    listed, table, _ = shown_text(page.locator(".text > :first-child"))
    assert (listed, table[-36:]) == ("3. build\n7. test\n9. deploy", "string | null` is the nullable one |")

    page.goto(awkward[1] + place(6))
    page.get_by_text("System", exact=True).click()
    assert "**Ada**" in (prompt := shown_text(page.locator(".system .text"))[0])
    assert "\n   - keep  two  spaces\n\n<rules>\n    <rule>" in prompt


def test_a_message_can_be_seen_raw_and_copied_with_the_mouse_or_with_keys(new_page, publish):
    asked, answered = "\n  two\r\nlines \x1b[0m", "It **snows**:\n\n3. a\n7. 2*x*3"
    page = new_page(publish(span(1, chat([say("user", asked)], say("assistant", answered)))))
    answer = page.locator(".assistant .text")
    expect(answer.locator("strong")).to_have_text("snows")
    assert answer.locator("li").evaluate_all("items => items.map((li) => [li.value, li.innerText])") == [
        [3, "a"],
        [7, "2*x*3"],
    ]
    page.locator(".assistant").get_by_role("button", name="Raw").click()
    assert shown_text(answer) == [answered]
    page.keyboard.press("r")
    expect(answer.locator("strong")).to_be_visible()
    page.keyboard.press("y")
    assert copied(page) == answered
    page.keyboard.press("[")
    page.keyboard.press("y")
    assert copied(page) == asked


def test_a_model_call_and_a_tool_call_can_be_copied_whole(new_page, saved):
    page = new_page(saved(*AGENT) + place(1, 2))
    page.locator(".call").get_by_role("button", name="Copy JSON").click()
    whole = {"id": "c1", "name": "weather", "arguments": {"city": "Oslo"}, "result": "Light snow"}
    assert json.loads(copied(page)) == whole
    page.evaluate("() => { navigator.clipboard.writeText = undefined }")  # as over plain HTTP
    page.keyboard.press("Y")
    whole = json.loads(copied(page))
    assert (whole["model"], len(whole["tools"]), len(whole["input"])) == ("gpt-5-mini", 2, 2)
    assert whole["output"][0]["parts"][1]["arguments"] == {"city": "Oslo"}


def test_parts_stay_in_order_and_no_output_is_folded_away(new_page, awkward):
    page = new_page(awkward[2] + place(2))
    expect(page.locator(".assistant .part")).to_contain_text(["First I search.", "search", "Then the answer is 5."])
    page.goto(awkward[2] + place(3))
    expect(page.get_by_role("heading", name="Output")).to_be_visible()
    assert shown_text(page.locator(".result .plain, .assistant .text")) == ["r1", "r2", "nearly", "final"]


def test_before_shows_the_joined_log_records(new_page, page_of):
    page = new_page(page_of(EXAMPLES / "gemini-content-in-logs.jsonl"))
    page.get_by_role("tab", name="Before").click()
    page.keyboard.press("e")
    records = page.locator(".changes", has_text="Log records joined")
    expect(records).to_contain_text("It is snowing lightly", use_inner_text=True)
    page.keyboard.press("a")
    expect(records).to_be_hidden()


def test_an_image_opens_at_full_size(new_page, awkward):
    page = new_page(awkward[1] + place(6, 1))
    page.get_by_role("img", name="Image in the message").click()
    large = page.get_by_role("dialog").locator("img")
    expect(large).to_have_js_property("width", 1600)
    page.keyboard.press("Escape")
    expect(large).to_be_hidden()


@pytest.mark.parametrize(
    ("trace", "span", "results"),
    [
        (2, 2, ["rolled 2", "rolled 5"]),
        (3, 4, ["Flight SK123, 99 EUR"]),
        (3, 5, ["Hotel Bristol, 180 EUR"]),
        (11, 2, ["Timeout", "page body"]),
        (14, 2, ["deleted"]),
        (14, 4, ["deleted", "a.txt b.txt"]),
    ],
)
def test_each_call_stands_beside_its_own_result(new_page, awkward, trace, span, results):
    page = new_page(awkward[1] + place(trace, span))
    expect(page.locator(".result > :not(h4)")).to_have_text(results)


def test_a_tool_call_shows_its_result(new_page, publish):
    page = new_page()
    page.goto(publish(*AGENT))
    expect(heading(page)).to_have_text("span 4")
    expect(page.locator(".user .text")).to_have_text("Weather in **Oslo**?")

    page.get_by_role("treeitem", name="span 2").click()
    expect(page.locator(".call .number")).to_have_text("1")
    expect(page.locator(".call .arguments")).to_contain_text('"Oslo"')
    expect(page.locator(".call .result")).to_contain_text("Light snow")
    arguments, answer = (page.locator(f".call .{side}").bounding_box() for side in ("arguments", "result"))
    assert answer["y"] == arguments["y"]

    page.get_by_text("2 tools").click()
    expect(page.locator("details.tool > summary")).to_have_text(["1weather 1 call", "2clock 0 calls"])
    page.get_by_role("link", name="tool span").click()
    expect(page.locator(".card .part")).to_have_text(['city "Oslo"', "Light snow"], use_inner_text=True)
    page.go_back()
    expect(heading(page)).to_have_text("span 2")


def test_everything_can_be_reached_with_the_keyboard(new_page, publish):
    page = new_page()
    page.goto(publish(*AGENT, OTHER))
    press = page.keyboard.press
    expect(heading(page)).to_have_text("quiz")

    press("/")
    page.keyboard.type("LIGHT oslo")
    expect(listed(page)).to_have_count(1)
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
    expect(page.locator(".totals tbody tr")).to_contain_text("gpt-5-mini 2 300 0 0 30 0 $0.0001", use_inner_text=True)
    press("?")
    expect(page.get_by_role("dialog")).to_be_visible()
    press("Escape")
    press("/")
    page.keyboard.type("nowhere")
    expect(page.get_by_text("No trace matches")).to_be_visible()
    press("Escape")
    expect(listed(page)).to_have_count(2)


def test_the_theme_follows_the_system(new_page, saved):
    page = new_page(saved(OTHER), color_scheme="light")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 23, 27)")
