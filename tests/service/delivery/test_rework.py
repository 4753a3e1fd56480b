"""A span that is too large gets smaller in whichever convention it is, and keeps its tokens."""

import base64
import json
import random

import pytest

from spanform.otlp.signals import REQUEST_TYPES
from spanform.otlp.values import attributes, key_values
from spanform.service.delivery.rework import shorten
from spanform.service.encoding import Encoding, decode, encode
from spanform.service.exporters.base import Batch
from spanform.settings import CoreSettings
from tests.support.service import request_of

IMAGE = "data:image/png;base64," + base64.b64encode(random.Random(1).randbytes(150_000)).decode()
STORY = "Once upon a time. " * 10_000
GZIP = Encoding("proto", "gzip")


def chat(content):
    return json.dumps([{"role": "user", "content": content}])


def picture():
    return chat([{"type": "image_url", "image_url": {"url": IMAGE}}])


SPANS = {
    "openinference, image": {
        "openinference.span.kind": "LLM",
        "input.value": picture(),
        "llm.input_messages.0.message.contents.0.message_content.image.image.url": IMAGE,
    },
    "openinference, many messages": {"openinference.span.kind": "LLM"}
    | {f"llm.input_messages.{number}.message.content": STORY[:4000] for number in range(50)},
    "langfuse, image": {"langfuse.observation.type": "generation", "langfuse.observation.input": picture()},
    "langfuse, text": {"langfuse.observation.type": "generation", "langfuse.observation.output": chat(STORY)},
    "mlflow, text": {"mlflow.spanType": '"CHAT_MODEL"', "mlflow.spanInputs": chat(STORY)},
    "genai, tool result": {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.result": STORY},
}


def batch_of(values):
    request = request_of(1)
    request.resource_spans[0].scope_spans[0].spans[0].attributes.extend(key_values(values))
    return Batch("traces", encode("traces", request.SerializeToString(), GZIP), GZIP, 1, {"x-tenant": "red"})


@pytest.mark.parametrize("name", SPANS)
def test_a_few_steps_reach_a_quarter_of_the_size(name):
    batch = batch_of(SPANS[name] | {"gen_ai.usage.input_tokens": 1200})
    limit = len(decode("traces", batch.body, GZIP)) / 4
    for _ in range(4):
        (batch,) = shorten(batch, CoreSettings())
        if len(payload := decode("traces", batch.body, GZIP)) < limit:
            break
    assert len(payload) < limit
    found = attributes(REQUEST_TYPES["traces"].FromString(payload).resource_spans[0].scope_spans[0].spans[0].attributes)
    assert found["spanform.warnings"] == ["content.media_replaced" if "image" in name else "content.truncated"]
    assert (found["gen_ai.usage.input_tokens"], batch.headers) == (1200, {"x-tenant": "red"})


def test_shortening_comes_to_an_end():
    pieces, steps = [batch_of(SPANS["genai, tool result"])], 0
    while pieces and steps < 100:
        pieces, steps = shorten(pieces[0], CoreSettings()), steps + 1
    assert steps < 20
