"""Writes docs/coverage.md from the captures: `python -m tests.corpus.coverage`."""

import json
from collections import defaultdict
from functools import cache
from typing import Any, NamedTuple

from benchmarks.by_shape import FAMILIES, score_family, table
from spanform.cli._batch import FileRun, Result
from spanform.otlp.json import to_json
from spanform.otlp.signals import REQUEST_TYPES
from spanform.policy import Policy
from spanform.settings import CoreSettings
from tests.corpus import score

CAPTURES = sorted((score.PUBLIC / "captures").glob("*.jsonl"))
PAGE = score.PUBLIC.parents[1] / "docs" / "coverage.md"

APIS = {
    "openai-chat": "OpenAI Chat",
    "openai-responses": "OpenAI Responses",
    "anthropic": "Anthropic",
    "bedrock": "Bedrock",
    "gemini": "Gemini",
}
# These carry or serve the spans, and say nothing of their form.
PLUMBING = (
    "opentelemetry-sdk",
    "opentelemetry-api",
    "opentelemetry-exporter-",
    "@opentelemetry/sdk-",
    "@opentelemetry/api",
)
PLUMBING += ("@opentelemetry/exporter-", "@opentelemetry/resources", "zod")
HEAD = """\
# Coverage

What spanform recovers from real instrumentation libraries. Each row is a library that traced scripted conversations \
against a mock provider, so the truth is known: {captures} captures of {rows} set-ups, in which **{right} of {spans} \
checked spans are right**. The labels that say which span is which call, and what an emitter garbled, are \
model-labelled. spanform was developed on these captures, so this is a regression check. For other libraries, see \
[the last table](#with-the-emitter-switched-off).

`python -m tests.corpus.coverage` writes this page from [the corpus](../tests/corpus/README.md), and a test checks it.

- **Content in** is where the library puts messages. For logs, see [logs.md](logs.md).
- **Recovered** is what comes out as the conversation had it, in every capture that had it. "All" is the system \
prompt, input, answer, reasoning, tool calls, results and definitions, finish reason, token totals, cache counts and \
reasoning count, as far as the API has them.
- **The emitter loses** what is missing or garbled in at least one capture, and so cannot come out.
- **Corrected** lists the [warnings](output.md#warnings) about its tokens and provider.

Haystack, LangWatch, Prompt flow, traceAI and AgentOps' tool spans have no emitter, and are read by shape. \
smolagents rewrites the prompt too much to be scored; a test checks the tokens, finish reasons and tool arguments of \
its capture. Flue, LiveKit, Claude Code, Codex, \
Gemini CLI, OpenRouter Broadcast, vLLM and early Semantic Kernel are read too, but are tested on model-written spans \
only.

| Capture | Packages | API | Content in | Recovered | The emitter loses | Corrected |
|---|---|---|---|---|---|---|
"""
BY_SHAPE = """
## With the emitter switched off

This estimates what a library gets that spanform does not know. `python -m benchmarks.by_shape` gives each family's \
captures another scope name and another prefix on its vendor's keys, so that they are [read by shape](by-shape.md). \
It scores them as above, and looks for the scenarios' texts after `content: none`. `-v` lists each wrong fact.

The rules were developed with these captures in sight, so a new library may do worse. Most of what is wrong is a \
habit that no shape gives away, such as a role that stands for reasoning, or a call that is written as text.

"""


class Forwarded(NamedTuple):
    results: list[Result]
    spans: dict  # by span id, as the scorer reads them


class Fact(NamedTuple):
    span: str
    name: str
    is_right: bool
    found: Any


def sent_on(result):
    return result.spans.forwarded(Policy()).payload


@cache
def forwarded(path):
    batch = FileRun([path], CoreSettings(), progress=False)
    results = [result for result in batch if result.signal == "traces"]
    lines = [to_json(REQUEST_TYPES["traces"].FromString(sent_on(result))).decode() for result in results]
    return Forwarded(results, score.read_spans("\n".join(lines), with_logs=False))


@cache
def judged(capture):
    spans = score.judge_capture(capture, score.PUBLIC, forwarded(capture).spans, with_logs=True)
    return [Fact(span, *fact) for span, facts in spans for fact in facts]


@cache
def by_shape(family):
    return score_family(FAMILIES[family])


def meta_of(capture):
    return json.loads(capture.with_suffix(".meta.json").read_text())


def outcomes(capture):
    """Each thing that a call had, and whether its forwarded span has it."""
    meta = meta_of(capture)
    scenario = json.loads((score.PUBLIC / "scenarios" / f"{meta['scenario']}.json").read_text())
    for call in meta["calls"]:
        step, span = scenario["steps"][call["step"] - 1], forwarded(capture).spans[call["spanId"]]
        asked, answered, attributes = score.parts(span, "input"), score.parts(span, "output"), span["attributes"]
        calls = [part for part in answered if part["type"] == "tool_call"]
        yield "system prompt", any(scenario["system"] in str(part.get("content")) for part in asked)
        yield "input", any(part.get("content") == scenario["user"] for part in asked)
        if step["text"]:
            yield "answer", any(part.get("content") == step["text"] for part in answered)
        if step["reasoning"] and meta["api"] != "openai-chat":  # Chat Completions returns none
            yield "reasoning", any(part["type"] == "reasoning" and part["content"] for part in answered)
        if step["calls"]:
            yield "calls", [c.get("arguments") for c in calls] == [c["arguments"] for c in step["calls"]]
        if earlier := [c for before in scenario["steps"][: call["step"] - 1] for c in before["calls"]]:
            results = [part["response"] for part in asked if part["type"] == "tool_call_response"]
            yield "results", all(any(score.is_result(c, result) for result in results) for c in earlier)
        if scenario["tools"]:
            yield "definitions", "gen_ai.tool.definitions" in attributes
        if not (step["calls"] and meta["api"] in ("gemini", "openai-responses")):  # they have no word for a call
            yield "finish reason", attributes.get("gen_ai.response.finish_reasons") == [step["finish"]]
        counts = {name: attributes.get(f"gen_ai.usage.{key}") for name, key in score.COUNTS.items()}
        exact = {name: figure == step["usage"][name] for name, figure in counts.items()}
        yield "totals", exact["input"] and exact["output"]
        for name in ("cache_read", "cache_write") if meta["api"] in ("anthropic", "bedrock") else ("cache_read",):
            if step["usage"][name]:
                yield "cache counts", exact[name]
        if step["usage"]["reasoning"] and meta["api"] not in ("anthropic", "bedrock"):
            yield "reasoning count", exact["reasoning"]


def row(name, captures):
    metas = [meta_of(capture) for capture in captures]
    kept = {}
    for thing, is_there in (outcome for capture in captures for outcome in outcomes(capture)):
        kept[thing] = kept.get(thing, True) and is_there
    garbled = {thing for meta in metas for thing in meta.get("unrecoverable", []) if thing not in kept}
    recovered = sorted(thing for thing in kept if kept[thing])
    lost = sorted((kept.keys() - set(recovered)) | garbled)
    codes = {
        code for capture in captures for result in forwarded(capture).results for code in result.spans.tally.warnings
    }
    packages = metas[0]["packages"].items()
    cells = (
        name,
        ", ".join(f"`{package}` {version}" for package, version in packages if not package.startswith(PLUMBING)),
        APIS[metas[0]["api"]],
        metas[0]["content_in"],
        "all" if not lost else ", ".join(recovered) if len(recovered) <= len(lost) else "all the rest",
        ", ".join(lost),
        ", ".join(f"`{code}`" for code in sorted(codes) if code.startswith(("usage.", "provider."))),
    )
    return f"| {' | '.join(cells)} |\n"


def page():
    by_emitter = defaultdict(list)
    for capture in CAPTURES:
        by_emitter[meta_of(capture)["emitter"]].append(capture)
    facts = [fact for capture in CAPTURES for fact in judged(capture)]
    spans, wrong = {fact.span for fact in facts}, {fact.span for fact in facts if not fact.is_right}
    head = HEAD.format(captures=len(CAPTURES), rows=len(by_emitter), right=len(spans - wrong), spans=len(spans))
    rows = "".join(row(name, captures) for name, captures in sorted(by_emitter.items()))
    return head + rows + BY_SHAPE + table({family: by_shape(family) for family in FAMILIES})


if __name__ == "__main__":
    PAGE.write_text(page())
