"""What the tests of queues and exporters have in common."""

import json
from pathlib import Path

from spanform.otlp.signals import REQUEST_TYPES
from tests.support.service import Service, request_of, wait_until

LOGS = REQUEST_TYPES["logs"](resource_logs=[{"scope_logs": [{"log_records": [{}, {}]}]}])
QUICK = {"initial_interval": "10ms", "max_interval": "20ms"}

# Written by version 0.1.0, which had delivered one request from it that says "delivered long ago". It holds spans 1
# and 2 of tenant red, a log record, spans 3 to 5 of tenant blue, and a chat with ada@example.com in it as span 6.
FORMAT_1 = Path(__file__).parents[1] / "service" / "delivery" / "queue" / "format-1.sqlite"


def queued(backend, directory, transport="http", consumers=1, top_level=None, **settings):
    """The service with one exporter, `otlp_TRANSPORT/main`, whose queue is in this directory."""
    exporter = {
        "endpoint": getattr(backend, f"{transport}_url"),
        "sending_queue": {"directory": str(directory), "num_consumers": consumers},
        "retry_on_failure": QUICK,
    }
    return Service(config={"exporters": {f"otlp_{transport}/main": exporter | settings}, **(top_level or {})})


def wait_until_empty(service):
    wait_until(lambda: service.metric("spanform_queue_requests") == 0)


def ids_in(*requests):
    resources = (resource for request in requests for resource in request.resource_spans)
    return [int.from_bytes(span.span_id) for r in resources for scope in r.scope_spans for span in scope.spans]


def arrived(backend):
    """The ids of the spans that it has accepted, as often as it has, in rising order."""
    return sorted(ids_in(*backend.requests()))


def on_disk(directory):
    return b"".join(path.read_bytes() for path in directory.iterdir())


def chat_of(*parts, first=1):
    """One model call with these parts as its question. A string is a text part."""
    request = request_of(1, first)
    span = request.resource_spans[0].scope_spans[0].spans[0]
    parts = [{"type": "text", "content": part} if isinstance(part, str) else part for part in parts]
    span.name = "chat"
    span.attributes.add(key="gen_ai.operation.name").value.string_value = "chat"
    span.attributes.add(key="gen_ai.usage.input_tokens").value.int_value = 1200
    span.attributes.add(key="gen_ai.input.messages").value.string_value = json.dumps([{"role": "user", "parts": parts}])
    return request
