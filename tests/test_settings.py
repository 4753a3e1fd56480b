"""The settings of normalization, from a configuration file."""

import pytest

from spanform.config import load_config
from spanform.config.base import ConfigError
from tests.support.spans import CHAT, Sent, asking, enrich, forward, forward_all, request_of, usage

ACME = """
sources:
  - name: acme
    input: acme.question
    output: acme.answer
    model: acme.model
    input_tokens: acme.tokens.in
    output_tokens: acme.tokens.out
    cache_read_tokens: acme.tokens.cached
    input_excludes_cache: true
    mappings: {acme.step: gen_ai.operation.name, acme.tool: gen_ai.tool.name}
    value_mappings: {gen_ai.operation.name: {LLM: chat, TOOL: execute_tool}}
"""


@pytest.fixture
def configured(tmp_path):
    def load(text):
        path = tmp_path / "config.yaml"
        path.write_text(text + "\nexporters: {otlp_http/backend: {endpoint: 'http://localhost:1'}}\n")
        return load_config(path).core_settings()

    return load


def test_an_in_house_model_call(configured):
    given = {"acme.question": asking("Hi"), "acme.answer": "Hello", "acme.model": "gpt-5", "acme.step": "LLM"}
    span = forward(given | {"acme.tokens.in": "90", "acme.tokens.out": 5, "acme.tokens.cached": 10}, configured(ACME))
    assert (span.said("input"), span.said("output")) == ([("user", "Hi")], [("assistant", "Hello")])
    assert [span[f"gen_ai.{key}"] for key in ("operation.name", "provider.name", "request.model")] == [
        "chat",
        "openai",
        "gpt-5",
    ]
    assert (span.counts(), span.warnings) == ({"input": 100, "output": 5, "read": 10}, ["usage.cache_added"])
    assert (span["spanform.source"], span.others()) == ("acme", [])


def test_an_in_house_tool_span(configured):
    span = forward(
        {"acme.step": "TOOL", "acme.tool": "clock", "acme.question": '{"a": 1}', "acme.answer": 12}, configured(ACME)
    )
    assert [span[f"gen_ai.tool.{key}"] for key in ("name", "call.arguments", "call.result")] == ["clock", '{"a":1}', 12]


def test_a_source_names_its_spans_also_without_content(configured):
    assert forward({"acme.model": "gpt-5"}, configured(ACME))["spanform.source"] == "acme"


def test_a_source_leaves_other_spans_alone(configured):
    given = CHAT | usage(90, 5, read=10)
    assert forward(given, configured(ACME)) == forward(given)


@pytest.mark.parametrize(("overwrite", "model", "left"), [("false", "standard", ["llm"]), ("true", "own", [])])
def test_a_rename_replaces_a_standard_key_only_on_request(configured, overwrite, model, left):
    settings = configured(f"sources: [{{name: acme, model: llm, overwrite: {overwrite}}}]")
    span = forward({"llm": "own", "gen_ai.request.model": "standard"}, settings)
    assert (span["gen_ai.request.model"], span.others()) == (model, left)


def test_renamed_keys_are_read_like_any_others(configured):
    settings = configured(
        "sources: [{name: acme, mappings: {history: gen_ai.input.messages, used: llm.token_count.prompt}}]"
    )
    given = {"history": '[{"role": "user", "content": "Hi"}]', "used": 3}
    span = forward(given, settings)
    assert (span.said("input"), span.counts()["input"], span.others()) == ([("user", "Hi")], 3, [])
    assert forward(given, settings, keep=("*",)).others() == list(given)


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ("[{name: acme}]", "at least one attribute"),
        ("[{name: acme, input: a, value_mappings: {b: {c: d}}}]", "nothing is renamed to"),
        ("[{name: acme, input: a}, {name: acme, input: b}]", "two sources are named acme"),
    ],
)
def test_a_source_that_cannot_work_is_refused(configured, sources, message):
    with pytest.raises(ConfigError, match=message):
        configured(f"sources: {sources}")


def test_observing_counts_everything_and_changes_nothing(configured):
    payload = request_of(Sent(CHAT | usage(1, 1, read=5)), Sent({})).SerializeToString()
    forwarded, tally = enrich(payload, configured("mode: observe"))
    assert forwarded is payload
    assert tally == enrich(payload)[1] and tally.warnings == {"usage.cache_added": 1}


@pytest.mark.parametrize(
    ("text", "normalized"),
    [
        ("include: {services: [shop-*]}", ["shop-web", "shop-test"]),
        ("exclude: {services: ['*-test']}", ["shop-web", "search", None]),
        ("include: {services: [shop-*]}\nexclude: {services: ['*-test']}", ["shop-web"]),
    ],
)
def test_services_are_included_and_excluded(configured, text, normalized):
    names = ["shop-web", "shop-test", "search", None]
    spans = forward_all(
        *(Sent(CHAT, resource={"service.name": name} if name else {}) for name in names), settings=configured(text)
    )
    assert [name for name, span in zip(names, spans, strict=True) if span != CHAT] == normalized


def test_usage_prices_and_the_normalized_result(configured):
    settings = configured(
        "usage: {cache_write_name: cache_write, discount_scopes: [proxy.*]}\n"
        "prices: [{model: house-*, input: 1, output: 2}]\n"
        "write_io: true"
    )
    given = CHAT | usage(10, 1, write=4) | {"gen_ai.request.model": "house-7b"}
    span = forward(given, settings)
    assert (span["gen_ai.usage.cache_write.input_tokens"], span["gen_ai.usage.cost"]) == (4, pytest.approx(12e-6))
    assert "spanform.io" in span
    assert forward(given, settings, scope="proxy.llm").warnings == ["usage.discounted"]
