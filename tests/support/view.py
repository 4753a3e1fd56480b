"""Spans for the views to show."""

import base64
import json
from functools import cache
from pathlib import Path

from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from spanform.files.requests import read_requests
from spanform.ledger.ledger import Ledger
from spanform.otlp.json import to_json
from spanform.otlp.values import key_values
from spanform.pipeline import NormalizedRequest, read_spans
from spanform.policy import Policy
from spanform.settings import CoreSettings
from spanform.view.reading import span_views
from spanform.view.traces import group_traces
from tests.support.content import CORPUS, traces_of

EXAMPLES = Path(__file__).parents[2] / "examples"
AWKWARD = [CORPUS / "page" / f"awkward-{number}.jsonl" for number in (1, 2)]
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

_EPOCH = 1_790_000_000 * 10**9


def span(number, attributes=None, *, name=None, trace=1, parent=0, start=None, millis=500, error=None):
    """Unless told otherwise, span N starts N seconds into its trace."""
    begins = _EPOCH + trace * 60 * 10**9 + int((number if start is None else start) * 10**9)
    return Span(
        trace_id=trace.to_bytes(16),
        span_id=number.to_bytes(8),
        parent_span_id=parent.to_bytes(8) if parent else b"",
        name=name or f"span {number}",
        start_time_unix_nano=begins,
        end_time_unix_nano=begins + millis * 10**6,
        attributes=key_values(attributes or {}),
        status=None if error is None else Status(code=Status.STATUS_CODE_ERROR, message=error),
    )


def say(role, *parts):
    return {"role": role, "parts": [{"type": "text", "content": p} if isinstance(p, str) else p for p in parts]}


def call(call_id, name, **arguments):
    return {"type": "tool_call", "id": call_id, "name": name, "arguments": arguments}


def result(call_id, response, **fields):
    return say("tool", {"type": "tool_call_response", "id": call_id, "response": response, **fields})


def chat(asked, answer=None, *, model="gpt-5-mini", tokens=None, tools=None):
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.request.model": model}
    attributes["gen_ai.input.messages"] = json.dumps(asked)
    if answer:
        attributes["gen_ai.output.messages"] = json.dumps([answer])
    if tokens:
        attributes["gen_ai.usage.input_tokens"], attributes["gen_ai.usage.output_tokens"] = tokens
    if tools:
        attributes["gen_ai.tool.definitions"] = json.dumps([{"type": "function", **tool} for tool in tools])
    return attributes


def tool_run(call_id, name, arguments, output):
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.call.id": call_id}
    attributes |= {"gen_ai.tool.call.arguments": json.dumps(arguments), "gen_ai.tool.call.result": output}
    return {key: value for key, value in attributes.items() if value is not None}


def long_chat(messages):
    turns = [say(("user", "assistant")[n % 2], f"Turn **{n}**: " + "words " * 8) for n in range(messages - 1)]
    return chat(turns, say("assistant", "The end"))


def hostile_spans(bait):
    """The same markup, links and escapes in every field that a view shows. `bait` is a URL that must not be fetched."""
    text = (
        f"</template></script><script>window.ran = 1</script><img src='{bait}' onerror='window.ran = 1'>"
        f'" onmouseover="window.ran = 1" [bold]markup[/bold] {{{{ 7 * 7 }}}} \x1b[2J\x1b]0;title\x07\x9b2J\r\u202e\n\n'
        f"[click](javascript:window.ran=1) <javascript:window.ran=1> ![remote]({bait}) <{bait}%1b[2J> &#13;\n\n"
        f"<style>@import '{bait}';</style><iframe src='{bait}'></iframe>"
    )
    drawing = f"<svg xmlns='http://www.w3.org/2000/svg' onload='top.ran = 1'><image href='{bait}'/></svg>"
    files = [
        {"type": "uri", "modality": modality, "uri": uri, "filename": text}
        for modality in ("image", "audio", "document")
        for uri in (bait, "javascript:window.ran=1", "data:text/html,<script>window.ran=1</script>")
    ]
    files.append({"type": "blob", "modality": "image", "mime_type": "image/svg+xml", "content": _base64(drawing)})
    files.append({"type": "blob", "modality": "document", "mime_type": "text/html", "content": _base64(text)})
    asked = [say("system", text), say("user", text, *files) | {"name": text}]
    answer = say("assistant", {"type": "reasoning", "content": text}, text, call(text, text, **{text: text}))
    tools = [{"name": text, "description": text, "parameters": {text: text}}]
    attributes = chat(asked, answer | {"finish_reason": text}, model=text, tokens=(1, 1), tools=tools)
    extras = {text: text, f"gen_ai.request.{text}": text, "gen_ai.provider.name": text}
    claimed = {"spanform.source": text, "spanform.warnings": [text], "spanform.duplicate_of": text}
    spans = [
        span(1, attributes | extras, name=text, error=text),
        span(2, tool_run(text, text, {text: text}, text), name=text, parent=1),
        span(3, claimed | {"gen_ai.operation.name": "chat", "spanform.input.extra": text}, name=text, parent=1),
    ]
    spans[0].events.add(name=text, attributes=key_values({text: text}))
    return spans


def traces(*spans, policy=None):
    payload = traces_of(*spans).SerializeToString()
    return group_traces(views_of(payload, policy))


def views_of(payload, policy=None, logs=None, ledger=None):
    read = read_spans(payload, CoreSettings(), logs or {}, reread=True)
    return span_views(NormalizedRequest(read, CoreSettings(), ledger or Ledger()), logs or {}, policy or Policy())


def awkward(file, trace):
    """One trace of tests/corpus/page."""
    return _awkward_file(file)[f"{trace:032x}"]


@cache
def _awkward_file(number):
    payloads = (found.request.SerializeToString() for found in read_requests(AWKWARD[number - 1]))
    spans = (span for payload in payloads for span in views_of(payload))
    return {trace.id: trace for trace in group_traces(spans)}


def save(path, *spans):
    path.write_bytes(to_json(traces_of(*spans)) + b"\n")
    return path


def _base64(text):
    return base64.b64encode(text.encode()).decode()
