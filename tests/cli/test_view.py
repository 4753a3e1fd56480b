import re
import sys

import pytest
from typer.testing import CliRunner

from spanform.cli import app
from spanform.otlp.json import to_json
from tests.support.content import CORPUS, MARKER, leaks, traces_of
from tests.support.view import AWKWARD, EXAMPLES, call, chat, hostile_spans, long_chat, save, say, span


def view(*arguments, **env):
    environment = {"COLUMNS": "140", "FORCE_COLOR": None, "NO_COLOR": None} | env
    return CliRunner().invoke(app, ["view", *map(str, arguments)], env=environment, catch_exceptions=False)


def test_a_trace_shows_its_tree_and_tells_its_story_once():
    shown = view(EXAMPLES / "strands-bedrock-agent.jsonl")
    assert shown.exit_code == 0
    assert re.search(r"├ chat +\S*claude\S* +1,213 +97 +\$0\.\d+ +\S+ m?s", shown.stdout)
    assert re.search(r'#1 get_weather \{"city":"Zürich"\}.*\n +↳ Light snow', shown.stdout)
    assert shown.stdout.count("You are a concise travel assistant.") == 1
    assert re.search(r"claude\S* +2 +2,622 +180 +\$0\.\d+\s*$", shown.stdout)


def test_content_that_was_sent_as_logs_is_joined():
    assert "It is snowing lightly" in view(EXAMPLES / "gemini-content-in-logs.jsonl").stdout


def test_twins_are_marked_and_not_counted():
    shown = view(CORPUS / "captures" / "pydanticai-anthropic.weather.jsonl").stdout
    assert len(re.findall(r"anthropic\.messages\.create .* twin ", shown)) == 2
    assert re.search(r" 2 +2,622 +180 +\$0\.\d+\s*$", shown)


def test_explain_names_the_place_the_attributes_and_the_warnings(tmp_path):
    sent = {"openinference.span.kind": "LLM", "input.value": '{"messages": [{"role": "us', "output.value": "Hi"}
    shown = view(save(tmp_path / "a.jsonl", span(1, sent)), "--explain").stdout
    assert re.search(r"read as +openinference generation\n +input from +.*\n +output from +.*output\.value", shown)
    assert re.search(r"removed +output\.value\n", shown)
    assert re.search(r"kept +openinference\.span\.kind, input\.value\n", shown)
    assert re.search(r"warning +input\.truncated_json: \w+ \w+", shown)


def test_no_field_reaches_the_terminal_as_a_command(tmp_path):
    hostile = save(tmp_path / "a.jsonl", *hostile_spans("https://bait.invalid/"))
    shown = view(hostile, "--explain", FORCE_COLOR="1", TERM="xterm").stdout
    without_colours, colours = re.subn(r"\x1b\[[\d;]+m", "", shown)
    assert colours
    assert without_colours.replace("\n", "").isprintable()
    assert "\\u001b[2J" in without_colours
    assert "[bold]markup[/bold]" in without_colours


def test_nothing_is_cut_off(tmp_path):
    large = span(2, chat([say("user", "word " * 100_000)]), trace=2)
    shown = view(save(tmp_path / "a.jsonl", span(1, long_chat(200)), large)).stdout
    assert shown.count("Turn **") == 199
    assert shown.count("word ") == 100_000


@pytest.mark.parametrize("flags", [[], ["--html", "-"]])
@pytest.mark.parametrize("mode", ["normalize", "observe"])
def test_the_configuration_applies(tmp_path, flags, mode):
    (tmp_path / "config.yaml").write_text(f"mode: {mode}\nredaction: {{detectors: [email]}}")
    sent = {"openinference.span.kind": "LLM", "input.value": f'[{{"role": "user", "content": "Write to {MARKER}"}}]'}
    shown = view(save(tmp_path / "a.jsonl", span(1, sent)), "--config", tmp_path / "config.yaml", *flags).stdout
    assert re.search(r"user\b.*Write to", shown, re.DOTALL)
    assert not leaks(shown)


def test_a_bad_line_is_reported_and_the_rest_is_shown(tmp_path):
    file = save(tmp_path / "a.jsonl", span(1, name="survivor"))
    file.write_text("oops\n" + file.read_text())
    shown = view(file)
    assert (shown.exit_code, "survivor" in shown.stdout) == (1, True)
    assert shown.stderr.startswith(f"{file}:1: ")


def test_a_file_without_spans_says_so(tmp_path):
    (tmp_path / "a.jsonl").touch()
    shown = view(tmp_path / "a.jsonl")
    assert (shown.exit_code, shown.stdout) == (1, "")
    assert shown.stderr.endswith("spanform: no spans to show\n")


def test_a_missing_file_leaves_an_earlier_page_alone(tmp_path):
    (tmp_path / "page.html").write_text("earlier")
    shown = view(tmp_path / "missing.jsonl", "--html", tmp_path / "page.html")
    assert (shown.exit_code, (tmp_path / "page.html").read_text()) == (2, "earlier")
    assert "missing.jsonl: No such file" in shown.stderr


def test_html_before_a_glob_does_not_overwrite_the_first_file(tmp_path):
    first, second = (save(tmp_path / name, span(1)) for name in ("a.jsonl", "b.jsonl"))
    shown = view("--html", first, second)
    assert (shown.exit_code, first.read_bytes()) == (2, second.read_bytes())
    assert "--html takes the name of the page" in shown.stderr


def test_the_page_is_not_written_over_the_configuration(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("content: none")
    shown = view(EXAMPLES / "langgraph-agent.jsonl", "--config", config, "--html", config)
    assert (shown.exit_code, config.read_text()) == (2, "content: none")


def test_explain_keeps_a_long_key_in_one_piece():
    shown = view(EXAMPLES / "openinference-openai.jsonl", "--explain", COLUMNS="80").stdout
    assert "llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments," in shown


def test_results_keep_their_shape_and_parts_their_order():
    shown = view(AWKWARD[0], "--search", "Fix the cart").stdout
    assert re.search(r"↳ # helpers for the cart\n( +)class Cart:\n\1    def __init__\(self, \*args", shown)
    assert re.search(r"\n( +)- timeout = 30\n\1\+ timeout = 60\n", shown)
    assert '"price": 10.50, "v": 1.10, "a":1, "a":2' in view(AWKWARD[0], "--search", "10.50").stdout
    assert re.search(r"First I search.\s+#1 search .*\s+Then the answer", view(AWKWARD[1]).stdout)


def test_a_pipe_gets_each_line_as_it_was_sent(tmp_path):
    line = "\tcc " + "-flag " * 60
    assert f" {line}\n" in view(save(tmp_path / "a.jsonl", span(1, chat([say("user", f"all:\n{line}")])))).stdout


def test_code_in_arguments_is_shown_without_escapes(tmp_path):
    edit = say("assistant", call("c1", "edit", path="a.py", new='if a:\n    print("b")'))
    shown = view(save(tmp_path / "a.jsonl", span(1, chat([], edit)))).stdout
    assert re.search(r'#1 edit c1\n +path: "a.py"\n +new:\n( +)if a:\n\1    print\("b"\)\n', shown)


def test_a_failure_s_message_is_in_the_heading_the_tree_and_beside_the_call():
    shown = view(AWKWARD[0], "--search", "refund", COLUMNS="200").stdout
    assert re.findall(r"(\S+) PaymentError: Card issuer", shown)[:3] == ["error:", "error", "failed:"]
    assert re.search(r"↳ failed: Timeout\n +↳ page body", view(AWKWARD[0], "--search", "timeout fetch").stdout)


@pytest.fixture(scope="module")
def month(tmp_path_factory):
    """Thirty traces, named after their numbers. The higher, the dearer and the quicker."""
    lines = []
    for number in range(1, 31):
        asked = chat([say("user", f"Question {number}.")], model=("large", "small")[number % 2], tokens=(10, 1))
        facts = {"gen_ai.usage.cost": float(number), "gen_ai.conversation.id": f"s{number % 3}"}
        failed = "boom" if number in (4, 5) else None
        request = traces_of(span(1, asked | facts, name=f"t{number}", trace=number, millis=99 - number, error=failed))
        resource = request.resource_spans[0].resource
        resource.Clear()
        resource.attributes.add(key="service.name").value.string_value = "shop" if number < 3 else "desk"
        lines.append(to_json(request))
    path = tmp_path_factory.mktemp("month") / "month.jsonl"
    path.write_bytes(b"\n".join(lines))
    return path


@pytest.mark.parametrize(
    ("flags", "numbers"),
    [
        ("--errors", [4, 5]),
        ("--errors --model LARGE", [4]),
        ("--service shop", [1, 2]),
        ("--session s1 --limit 3", [1, 4, 7]),
        ("--search 17.", [17]),
        ("--sort cost --limit 2", [30, 29]),
        ("--sort duration --limit 2 --model small", [1, 3]),
        ("--sort session --limit 11", [*range(1, 30, 3), 2]),
        ("--all", [*range(1, 31)]),
    ],
)
def test_filters_and_orders(month, flags, numbers):
    shown = view(month, *flags.split()).stdout
    assert [int(number) for number in re.findall(r"^t(\d+) ─", shown, re.MULTILINE)] == numbers
    assert shown.endswith(f" ${sum(numbers)}.00\n")


def test_a_filter_that_nothing_passes_says_so(month):
    shown = view(month, "--model", "medium")
    assert (shown.stdout, shown.stderr) == ("", "spanform: no trace matches, of 30\n")


def test_too_many_traces_to_read_get_a_summary(month):
    shown = view(month)
    assert shown.stdout.startswith("30 traces, 30 spans, 2 with errors\n")
    assert "Question" not in shown.stdout
    for row in (
        rf"t30 +{30:032x} +\$30.00",
        "boom +2",
        r"\$30.00 +▇{30}",
        r"shop +2 +20 +2 +\$3.00",
        r"Total +30 .*465",
    ):
        assert re.search(row, shown.stdout)
    assert (shown.exit_code, "--errors" in shown.stderr, "spanform report" in shown.stderr) == (0, True, True)


@pytest.mark.parametrize(("limit", "value"), [("_MAX_PAGE_SPANS", 20), ("_MAX_PAGE_CHARACTERS", 2000)])
def test_a_page_that_would_be_too_large_is_refused_and_the_filters_help(month, tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(sys.modules["spanform.cli.view"], limit, value)
    page = tmp_path / "page.html"
    page.write_text("earlier")
    for flags in ([], ["--service", "desk"]):
        refused = view(month, "--html", page, *flags)
        assert (refused.exit_code, page.read_text()) == (2, "earlier")
        assert "for one page. Choose traces with --errors" in refused.stderr
    for flag, rows in (("--errors", 2), ("--all", 30)):
        assert view(month, "--html", page, flag).exit_code == 0
        assert page.read_text().count('<a role="option"') == rows


def test_totals_are_split_by_the_dimensions_as_the_policy_leaves_them(tmp_path):
    (tmp_path / "config.yaml").write_text("dimensions: [team, user]\nredaction: {detectors: [email]}")
    calls = [span(2, chat([], tokens=(10, 1)) | {"gen_ai.usage.cost": 1.0 * n}, trace=n, parent=1) for n in (1, 2, 4)]
    roots = span(1, {"team": "red", "user.id": MARKER}, trace=1), span(1, {"team": "blue"}, trace=2)
    files = save(tmp_path / "calls.jsonl", *calls), save(tmp_path / "roots.jsonl", *roots)
    shown = view(*files, files[0], "-c", tmp_path / "config.yaml").stdout
    rows = re.findall(r"(?m)^(\S+) +\d+ +\d+ +\d+ +\$(\d)", shown.partition("\nteam ")[2])
    assert rows[:4] == [("(none)", "4"), ("blue", "2"), ("red", "1"), ("Total", "7")]
    assert re.search(r"(?i)\n\S*email\S* +1 +10 +1 +\$1.00", shown)
    assert not leaks(shown)


def test_a_call_without_usage_makes_the_totals_lower_bounds(tmp_path):
    answered = [say("user", "Hello")], say("assistant", "Hi")
    counted = span(1, chat(*answered, tokens=(10, 1)) | {"gen_ai.usage.cost": 1.0})
    shown = view(save(tmp_path / "a.jsonl", counted, span(2, chat(*answered)), span(3, chat([]), error="no"))).stdout
    assert re.search(r"gpt-5-mini +3 +≥ 10 +≥ 1 +≥ \$1.00\nThe cost leaves out 1 call without usage", shown)
