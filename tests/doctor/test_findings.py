"""Each finding comes where it is true, and only there."""

import json
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from spanform.cli import app
from spanform.otlp.json import to_json
from tests.support.content import CORPUS
from tests.support.spans import CHAT, Sent, answering, asking, dotted, request_of, spans_of, text, usage

MODEL = {"gen_ai.request.model": "gpt-4o", "gen_ai.provider.name": "openai"}
CONTENT = {"gen_ai.input.messages": asking("Hi"), "gen_ai.output.messages": answering("Hello")}
BARE = CHAT | MODEL | usage(12, 3)
HEALTHY = BARE | CONTENT
CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
SDK = "com.anthropic.sdk.python"
PAGE = (Path(__file__).parents[2] / "docs" / "doctor.md").read_text()


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), env={"FORCE_COLOR": None}, catch_exceptions=False)


@pytest.fixture
def save(tmp_path):
    def save(*spans, apart=False):
        """If `apart`, each span has a request of its own."""
        for number, span in enumerate(spans, 1):
            span.id = span.id or number
        requests = [request_of(span) for span in spans] if apart else [request_of(*spans)]
        (path := tmp_path / "spans.jsonl").write_bytes(b"\n".join(map(to_json, requests)))
        return path

    return save


def findings_in(path, *flags):
    result = run("doctor", path, "--format", "json", *flags)
    findings = json.loads(result.stdout)
    assert result.exit_code == bool(findings)
    return findings


def counts(findings):
    return {finding["code"]: finding["count"] for finding in findings}


def configured(path, yaml):
    (config := path.with_name("config.yaml")).write_text(yaml)
    return config


def test_a_healthy_call_has_none(save):
    result = run("doctor", save(Sent(HEALTHY)))
    assert (result.exit_code, result.stdout) == (0, "No findings in 1 span, with 1 model call.\n")


def test_a_finding_has_its_count_example_and_fix(save):
    path = save(
        *(Sent(BARE, "opentelemetry.instrumentation.genai.openai", "1.3b0", start=n, end=n + 1) for n in (0, 5))
    )
    assert run("doctor", path).stdout.splitlines()[:4] == [
        "content_off  2 calls · shop · opentelemetry.instrumentation.genai.openai 1.3b0",
        "  Model calls have neither their prompt nor their answer.",
        f"  Example: span 0000000000000002 in trace {'07' * 16}",
        f"  Fix: Set {CAPTURE}=span_only.",
    ]


def test_a_file_without_spans_says_that_none_arrived(tmp_path):
    (path := tmp_path / "spans.jsonl").touch()
    result = run("doctor", path)
    assert (result.exit_code, "none have reached it" in result.stderr) == (2, True)


def test_a_file_given_twice_counts_once(save):
    path = save(Sent(BARE), Sent(IN_HOUSE["plain"]))
    assert counts(findings_in(path, path)) == {"span_unrecognized": 1, "content_off": 1}


class TestContent:
    @pytest.mark.parametrize(
        ("scope", "version", "code", "fix"),
        [
            ("opentelemetry.instrumentation.google_genai", "1.3b0", "content_off", f"{CAPTURE}=span_only"),
            ("opentelemetry.instrumentation.google_genai", "0.7b2", "logs_missing", "OTEL_LOGS_EXPORTER"),
            ("opentelemetry.util.genai.handler", "0.4b0", "content_off", "OTEL_SEMCONV_STABILITY_OPT_IN"),
            ("opentelemetry.instrumentation.openai.v1", "0.62.4", "content_off", "TRACELOOP_TRACE_CONTENT"),
            (SDK, "2.25.0", "content_off", "ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content"),
            ("airline", "1", "content_off", "gen_ai.input.messages"),
        ],
    )
    def test_the_fix_is_that_of_the_library_and_its_version(self, save, scope, version, code, fix):
        [finding] = findings_in(save(Sent(BARE, scope, version)))
        assert (finding["code"], fix in finding["fix"]) == (code, True)

    def test_a_mask_is_no_content(self, save):
        hidden = {"openinference.span.kind": "LLM", "input.value": "__REDACTED__", "output.value": "__REDACTED__"}
        [finding] = findings_in(save(Sent(BARE | hidden, "openinference.instrumentation.openai")))
        assert "OPENINFERENCE_HIDE_INPUTS" in finding["fix"]

    @pytest.mark.parametrize("emitter", ["otel-openai", "otel-bedrock", "otel-gemini", "semantickernel-openai"])
    def test_spans_without_their_logs(self, tmp_path, emitter):
        lines = (CORPUS / "captures" / f"{emitter}.weather.jsonl").read_text().splitlines()
        (path := tmp_path / "spans.jsonl").write_text("\n".join(line for line in lines if "resourceLogs" not in line))
        assert counts(findings_in(path)) == {"logs_missing": 2}

    def test_records_without_content_show_that_capture_is_off(self, tmp_path):
        def emptied(value):
            if isinstance(value, dict):
                return {key: emptied(inner) for key, inner in value.items()}
            if isinstance(value, list):
                secret = ("content", "arguments")
                return [emptied(item) for item in value if not (isinstance(item, dict) and item.get("key") in secret)]
            return value

        lines = (CORPUS / "captures" / "otel-openai.weather.jsonl").read_text().splitlines()
        (path := tmp_path / "spans.jsonl").write_text("\n".join(json.dumps(emptied(json.loads(n))) for n in lines))
        [finding] = findings_in(path)
        assert (finding["code"], finding["count"], finding["fix"]) == ("content_off", 2, f"Set {CAPTURE}=true.")

    @pytest.mark.parametrize("apart", [False, True])
    @pytest.mark.parametrize("stored", [False, True])
    def test_a_twin_makes_up_for_a_gap(self, save, apart, stored):
        answer = {"gen_ai.response.id": "msg_1"}
        path = save(Sent(BARE | answer, SDK), Sent(CHAT | MODEL | CONTENT | answer, "other"), apart=apart)
        if stored:
            path.write_text(run("normalize", path).stdout)
        [finding] = findings_in(path)
        assert (finding["code"], finding["count"]) == ("traced_twice", 1)
        assert f"Both {SDK} and other" in finding["problem"]

    def test_a_failure_or_an_embedding_needs_none(self, save):
        embedding = {"gen_ai.operation.name": "embeddings", "gen_ai.request.model": "text-embedding-3-small"}
        assert findings_in(save(Sent(CHAT | MODEL, failed=True), Sent(embedding | usage(5, 0), start=9, end=10))) == []

    def test_json_cut_by_a_length_limit(self, save):
        [finding] = findings_in(save(Sent(HEALTHY | {"gen_ai.input.messages": asking("word " * 300)[:1024]})))
        assert (finding["code"], finding["problem"]) == ("content_cut", "Content is cut short, at 1,024 characters.")

    @pytest.mark.parametrize(("length", "found"), [(256, {"content_cut": 1}), (251, {})])
    def test_plain_texts_cut_by_a_length_limit(self, save, length, found):
        messages = [{"role": "user", "content": (word * 99)[:length]} for word in ("tide ", "lock ")]
        assert counts(findings_in(save(Sent(BARE | dotted("gen_ai.prompt", messages))))) == found

    def test_attributes_dropped_by_a_count_limit(self, tmp_path):
        request = request_of(Sent(HEALTHY))
        spans_of(request)[0].dropped_attributes_count = 40
        (path := tmp_path / "spans.jsonl").write_bytes(to_json(request))
        [finding] = findings_in(path)
        assert "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT" in finding["fix"]


IN_HOUSE = {
    "plain": json.loads(re.search(r"```json\n(.+?)```", PAGE, re.DOTALL)[1]),
    "camel case": {"botEngine": "gpt-4o", "botAsked": "Hi", "botSaid": "Hello", "toksIn": 12, "toksOut": 3},
    "messages under any name": {
        "x.deployment": "gpt-4o",
        "x.one": json.dumps([{"role": "user", "content": "Hi"}]),
        "x.two": json.dumps({"role": "assistant", "content": "Hello"}),
        "x.tok.req": "12",
        "x.tok.resp": "3",
        "x.max_output_tokens": 500,
    },
    "whole bodies": {
        "x.one": json.dumps({"model": "gpt-4o", "messages": [{"role": "user", "content": "Hi"}]}),
        "x.two": json.dumps(
            {
                "choices": [{"message": {"role": "assistant", "content": "Hello"}}],
                "usage": {"prompt_tokens": 12, "completion_tokens": 3},
                "model": "gpt-4o",
            }
        ),
    },
    "a model under any name": {"k.which": "gpt-4o", "k.q": "Hi", "k.a": "Hello", "k.tok_in": 12, "k.tok_out": 3},
    "some standard keys": CHAT | MODEL | {"my.q": "Hi", "my.a": "Hello", "my.tok.in": 12, "my.tok.out": 3},
    "keys that need quoting": {
        "${x}: #engine": "gpt-4o",
        "- 'ü' in": "Hi",
        '"{out}"': "Hello",
        "*in tok": 12,
        "&out tok": 3,
    },
}


class TestUnrecognized:
    @pytest.mark.parametrize("attributes", IN_HOUSE.values(), ids=IN_HOUSE)
    def test_the_suggestion_works_when_pasted(self, save, attributes):
        path = save(Sent(attributes))
        shown = run("doctor", path).stdout
        assert shown.startswith("span_unrecognized  1 span")
        config = configured(path, re.search(r"^sources:\n(  .*\n)+", shown, re.MULTILINE)[0])
        [record] = map(json.loads, run("normalize", path, "-c", config, "--format", "io").stdout.splitlines())
        said = [(message["role"], message["parts"][0]["text"]) for message in record["messages"]]
        assert said == [("user", "Hi"), ("assistant", "Hello")]
        assert '"gen_ai.usage.cost","value":{"doubleValue":0.00006}' in run("normalize", path, "-c", config).stdout
        assert findings_in(path, "-c", config) == []

    def test_the_manual_shows_what_is_suggested(self, save):
        assert f"```yaml\n{findings_in(save(Sent(IN_HOUSE['plain'])))[0]['config']}\n```" in PAGE

    def test_counts_alone_are_enough(self, save):
        path = save(Sent({"ml.engine": "gpt-4o", "ml.tok_in": 12, "ml.tok_out": 3}))
        config = configured(path, findings_in(path)[0]["config"])
        assert counts(findings_in(path, "-c", config)) == {"content_off": 1}

    def test_a_conversation_is_enough_whatever_its_keys_are_called(self, save):
        chat = IN_HOUSE["messages under any name"]
        [finding] = findings_in(save(Sent({key: chat[key] for key in ("x.one", "x.two")})))
        assert finding["config"].endswith("input: x.one\n    output: x.two")

    @pytest.mark.parametrize(
        "attributes",
        [
            {"ticket.messages": json.dumps([{"role": "user", "content": "Hi"}]), "ticket.response": "queued"},
            {"customer.name": "Claude", "order.result": "sent"},
            {"car.model": "Corolla", "search.query": "red", "search.result": "3 cars"},
            {"auth.token": "abc", "auth.prompt": "consent", "auth.response": "code"},
            {"http.request.body": json.dumps([{"role": "user", "content": "Hi"}]), "app.model": "gpt-4o"},
            {"bucket.tokens_in": 4, "queue.messages": "7"},
        ],
    )
    def test_other_spans_are_left_alone(self, save, attributes):
        assert findings_in(save(Sent(attributes))) == []

    @pytest.mark.parametrize("apart", [False, True])
    def test_a_span_around_a_traced_call_is_left_alone(self, save, apart):
        assert findings_in(save(Sent(HEALTHY, parent=2), Sent(IN_HOUSE["plain"]), apart=apart)) == []

    def test_explain_says_why_a_span_was_not_normalized(self, save):
        deep = CHAT | {"gen_ai.input.messages": "[" * 5000 + "]" * 5000}
        path = save(
            Sent({"http.route": "/"}, name="GET"),
            Sent(IN_HOUSE["plain"], name="ask"),
            Sent(deep, name="deep"),
            Sent(HEALTHY, name="chat", resource={"service.name": "lab"}),
        )
        config = configured(path, "exclude: {services: [lab]}")
        for command in ("doctor", "view"):
            shown = " ".join(run(command, path, "--explain", "-c", config).stdout.split())
            for reason in ("none of its attributes", "not known: acme.in", "too deeply nested", "include or exclude"):
                assert reason in shown


class TestUsage:
    def test_the_suggested_price_rule_works(self, save):
        path = save(Sent(HEALTHY | {"gen_ai.request.model": "house[v2]: ${x}"}))
        [finding] = findings_in(path)
        assert finding["code"] == "model_unpriced"
        assert findings_in(path, "-c", configured(path, finding["config"])) == []

    def test_a_stream_without_usage(self, save):
        [finding] = findings_in(save(Sent(CHAT | MODEL | CONTENT | {"gen_ai.request.stream": True})))
        assert (finding["code"], "include_usage" in finding["fix"]) == ("usage_missing", True)

    def test_a_rule_that_priced_nothing_is_named(self, save):
        path = save(Sent(HEALTHY))
        rules = "prices: [{model: gpt-4o, input: 1, output: 1}, {model: gpt4o-mini, input: 1, output: 1}]"
        for command in ("doctor", "normalize", "view", "report"):
            said = run(command, path, "-c", configured(path, rules)).stderr
            assert said == "spanform: no call was priced by the rule for gpt4o-mini\n"


def agent_run(*steps):
    """A model call for each step, which is a tool's name and what it returns."""
    history, spans = [text("user", "Fix it")], []
    for number, (tool, result) in enumerate(steps):
        call = {"type": "tool_call", "id": f"c{number}", "name": tool, "arguments": {"path": "a"}}
        answer = {"role": "assistant", "parts": [call]}
        content = {"gen_ai.input.messages": json.dumps(history), "gen_ai.output.messages": json.dumps([answer])}
        spans.append(Sent(CHAT | MODEL | usage(1000, 0) | content, start=number * 3, end=number * 3 + 1))
        history += [
            answer,
            {"role": "tool", "parts": [{"type": "tool_call_response", "id": call["id"], "response": result}]},
        ]
    return spans


def tool_span(result, parent=99, arguments='{"path": "a"}'):
    values = {"gen_ai.tool.call.arguments": arguments, "gen_ai.tool.call.result": result}
    return Sent({"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "read"} | values, parent=parent)


class TestLoops:
    @pytest.mark.parametrize("apart", [False, True])
    def test_a_loop_counts_once_with_what_its_repeats_cost(self, save, apart):
        spans = agent_run(*[("read", f"try {n}") for n in range(5)]) + [tool_span("no") for _ in range(5)]
        [finding] = findings_in(save(*spans, apart=apart))
        assert (finding["code"], finding["count"], finding["cost"]) == ("tool_loop", 1, 3 * 0.0025)
        assert finding["problem"].startswith("read was called with the same arguments up to 5 times")

    def test_taking_turns_is_a_loop_if_nothing_changes(self, save):
        assert counts(findings_in(save(*agent_run(*[("test", "1 failed"), ("edit", "ok")] * 2, ("test", ""))))) == {
            "tool_loop": 1
        }

    def test_progress_is_no_loop(self, save):
        steps = [("test", "3 failed"), ("a", "ok"), ("test", "2 failed"), ("b", "ok"), ("test", "1 failed")]
        assert findings_in(save(*agent_run(*steps))) == []

    def test_one_retry_is_no_loop(self, save):
        assert findings_in(save(*agent_run(("read", "busy"), ("read", "ok")))) == []

    def test_tool_spans_alone_show_it(self, save):
        assert counts(findings_in(save(*[tool_span("no") for _ in range(3)]))) == {"tool_loop": 1}
        assert findings_in(save(*[tool_span("no", parent) for parent in (91, 92, 93)])) == []

    @pytest.mark.parametrize("mask", ["__REDACTED__", "{}"])
    def test_hidden_arguments_are_not_the_same_arguments(self, save, mask):
        assert findings_in(save(*[tool_span(mask, arguments=mask) for _ in range(3)])) == []


MANUAL = "Boats under sail have the right of way. " * 500  # 20,000 characters


def long_calls(system=lambda number: MANUAL, pause=10, read=lambda number: 0, scope="app", model="gpt-4o"):
    def call(number):
        messages = [text("system", system(number)), text("user", f"Question {number}")]
        counted = usage(5000, 10) | ({} if read(number) is None else usage(5000, 10, read=read(number)))
        attributes = HEALTHY | counted | {"gen_ai.input.messages": json.dumps(messages), "gen_ai.request.model": model}
        return Sent(attributes, scope, start=number * pause, end=number * pause + 2)

    return [call(number) for number in range(5)]


class TestCache:
    def test_a_repeated_prefix_without_reads_and_what_it_cost(self, save):
        [finding] = findings_in(save(*long_calls(), apart=True))
        assert (finding["code"], finding["count"]) == ("cache_unused", 3)
        saved = 3 * 5000 * (2.5 - 1.25) / 1e6
        assert 0.9 * saved < finding["cost"] <= saved

    def test_a_busy_service_whose_calls_always_overlap(self, save):
        assert counts(findings_in(save(*long_calls(pause=1)))) == {"cache_unused": 2}

    def test_the_prefix_may_be_the_tools(self, save):
        calls = long_calls(system=lambda number: "")
        tools = [{"type": "function", "name": "sail", "parameters": {"type": "object", "description": MANUAL}}]
        for call in calls:
            call.attributes["gen_ai.tool.definitions"] = json.dumps(tools)
        assert counts(findings_in(save(*calls))) == {"cache_unused": 3}

    @pytest.mark.parametrize(
        "calls",
        [
            long_calls(read=lambda number: 4096 if number % 2 else 0),
            long_calls(system=lambda number: f"It is {number} o'clock. {MANUAL}"),
            long_calls(system=lambda number: MANUAL[:2000]),
            long_calls(pause=400),
            long_calls(pause=0.1),
            long_calls(read=lambda number: None, scope="semantic_kernel"),
            long_calls(model="gpt-4"),
        ],
        ids=["some hits", "no shared prefix", "short", "expired", "at once", "hits not recorded", "no cache"],
    )
    def test_no_saving_is_promised_that_a_cache_would_not_bring(self, save, calls):
        assert findings_in(save(*calls)) == []


@pytest.mark.parametrize(("limit", "found"), [(16, {"answer_cut": 1}), (1, {})])
def test_an_answer_cut_by_the_limit(save, limit, found):
    cut = {"gen_ai.output.messages": answering("Hel", "length"), "gen_ai.request.max_tokens": limit}
    assert counts(findings_in(save(Sent(HEALTHY | cut)))) == found


class TestUsersText:
    def test_it_is_redacted_and_stays_text(self, save):
        model = "ft:\x1b[2Jjane@example.com\n[bold]"
        path = save(Sent(HEALTHY | {"gen_ai.request.model": model}, resource={"service.name": "joe@example.com"}))
        config = configured(path, "redaction: {detectors: [email]}")
        for format in ("text", "json"):
            shown = run("doctor", path, "-c", config, "--explain", "--format", format).stdout
            assert "[bold]" in shown
            assert "example.com" not in shown
            assert "\x1b" not in shown

    def test_a_dropped_name_is_not_shown(self, save):
        path = save(*[tool_span("no") for _ in range(3)])
        [finding] = findings_in(path, "-c", configured(path, "attributes: {drop: [gen_ai.tool.name]}"))
        assert finding["problem"].startswith("A tool was called")

    def test_endless_names_make_a_bounded_list_with_the_right_sum(self, save):
        calls = [
            Sent(HEALTHY | {"gen_ai.request.model": f"m{n}"}, resource={"service.name": f"s{n}"}) for n in range(300)
        ]
        findings = findings_in(save(*calls))
        assert (len(findings), sum(finding["count"] for finding in findings)) == (101, 300)
