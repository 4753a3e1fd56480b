"""Trace files, written and read back."""

import json

from spanform.files.requests import BadLine, read_requests
from spanform.otlp.json import to_json


def request(name, indent=None):
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [{"name": name}]}]}]}, indent=indent)


def read_back(folder, content, name="f"):
    """What a file of these bytes, this text or this JSON value gives."""
    content = content if isinstance(content, (bytes, str)) else json.dumps(content)
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_requests(folder / name))


def outline(results):
    """(line, first span's name) for a request, (line, None) for a bad line."""
    return [(item.line, None if isinstance(item, BadLine) else spans_of([item])[0].name) for item in results]


def spans_of(results):
    resources = (resource for item in results for resource in item.request.resource_spans)
    return [span for resource in resources for scope in resource.scope_spans for span in scope.spans]


def as_json(results):
    return [json.loads(to_json(item.request)) for item in results]
